"""The method and its options. Each outlives a visit to a method that has no use for it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from farout.methods import find_method
from farout.spec import METHOD_OPTIONS, Params, Spec, fits_alike


@dataclass(frozen=True)
class Settings:
    start: Spec
    method: str
    thresholds: Mapping[str, float | None]  # by method
    params: Mapping[str, Params]
    apart: tuple[str, ...]  # the columns for a method that judges them apart; empty for all
    together: tuple[str, ...]  # the columns for the other methods
    by: tuple[str, ...]
    label: str | None
    order: str | None
    only: tuple[str, ...]
    skip: tuple[str, ...]
    among: int = 1  # all the columns, which `auto` goes on allowing for when it judges some of them

    @classmethod
    def of(cls, spec: Spec) -> "Settings":
        is_apart, several = find_method(spec.method).by_column, spec.columns if spec.columns[1:] else ()
        return cls(
            start=replace(spec, verdicts=()),
            method=spec.method,
            thresholds={spec.method: spec.threshold},
            params={spec.method: spec.params},
            apart=spec.columns if is_apart else (),
            together=several if is_apart else spec.columns,
            by=spec.by,
            label=spec.label,
            order=spec.order,
            only=spec.only,
            skip=spec.skip,
        )

    @property
    def is_apart(self) -> bool:
        return find_method(self.method).by_column

    @cached_property
    def spec(self) -> Spec:
        method, threshold = find_method(self.method), self.thresholds.get(self.method)
        spec = replace(
            self.start,
            method=self.method,
            columns=self.apart if self.is_apart else self.together,
            threshold=method.threshold.default if threshold is None else threshold,
            params=self.params.get(self.method, {}),
            fences=(),
            profile=None,
            **{
                name: getattr(self if name in method.uses else Spec(), name)
                for name in ("by", *METHOD_OPTIONS)
            },
        )
        if self.start.is_frozen and fits_alike(self.start, spec):
            return replace(spec, fences=self.start.fences, profile=self.start.profile)
        if self.apart and self.among > 1 and "among" in method.settings({}):
            return replace(spec, params={"among": self.among, **spec.params})
        return spec

    def with_method(self, name: str) -> "Settings":
        return replace(self, method=name)

    def with_threshold(self, threshold: float) -> "Settings":
        return replace(self, thresholds={**self.thresholds, self.method: threshold})

    def with_param(self, name: str, value: int | float | str | None) -> "Settings":
        """None goes back to the default."""
        merged = {**self.params.get(self.method, {}), name: value}
        params = {name: value for name, value in merged.items() if value is not None}
        return replace(self, params={**self.params, self.method: params})

    def with_columns(self, columns: tuple[str, ...]) -> "Settings":
        return replace(self, apart=columns) if self.is_apart else replace(self, together=columns)
