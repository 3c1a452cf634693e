"""A result as Python callers get it: it knows the frame that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from farout.analyzing import analyze
from farout.arguments import as_argument, naming_arguments
from farout.result import Result
from farout.spec import Decision

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Detection(Result):
    frame: Any = None  # the caller's pandas or polars data, as it was
    is_lazy: bool = False

    @classmethod
    def of(cls, result: Result, frame: Any, *, is_lazy: bool) -> "Detection":
        known = {field.name: getattr(result, field.name) for field in fields(result)}
        return replace(cls(**known), wording=as_argument, frame=frame, is_lazy=is_lazy)

    @cached_property
    def findings(self) -> "pd.DataFrame":
        """pandas data adds each row's label, as `index`. Several files add `file` and `file_row`."""
        found = super().findings
        if hasattr(self.frame, "iloc"):
            found["index"] = self.frame.index.take(found.row - 1).to_flat_index()
        if self.table.source.file_names:
            origins = [origin for row in found.row if (origin := self.table.source.origin(row - 1))]
            found["file"], found["file_row"] = [o.file for o in origins], [o.file_row for o in origins]
        return found

    def with_decisions(self, decisions: Sequence[Decision]) -> Self:
        """The result under these standing decisions, in place of its own. The method is fitted again."""
        new = analyze(self.original, replace(self.spec, decisions=tuple(decisions)))
        own = ("table", "spec", "_scores", "verdicts", "changes", "_decisions")
        return replace(self, **{name: getattr(new, name) for name in own})

    def clean(self, action: str = "flag", *, explain: bool = False) -> Any:
        """A new frame with the outliers flagged, dropped, extracted, blanked, capped or fixed."""
        from farout.clean.frames import cleaned_frame
        from farout.clean.plan import Plan

        with naming_arguments():
            frame = cleaned_frame(Plan(self, action, explain=explain).cleaned, self.frame)
        return frame.lazy() if self.is_lazy else frame

    def _repr_html_(self) -> str:
        from farout.report.overview import in_notebook
        from farout.report.summary import Summary

        return in_notebook(Summary(self))


def is_lazy(data: Any) -> bool:
    return _is_polars(data) and hasattr(data, "collect")


def snapshot(data: Any) -> Any:
    """A frame that later changes to the caller's leave alone; None if the data is no frame."""
    if _is_polars(data):
        return data.collect() if is_lazy(data) else data.clone()
    if not hasattr(data, "iloc"):
        return None
    import pandas as pd

    return data.copy(deep=pd.__version__.startswith("2."))  # later releases copy on write


def _is_polars(data: Any) -> bool:
    return any(kind.__module__.startswith("polars.") for kind in type(data).__mro__)
