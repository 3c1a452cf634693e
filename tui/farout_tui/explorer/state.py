"""All that the user has set, as one frozen value. It is what comes back after a dropped connection."""

from dataclasses import dataclass, replace

from farout.spec import Spec, Verdict
from farout.views.chart.view import View
from farout.views.listing import Sorting
from farout.views.queue import Cursor
from farout_tui.explorer.settings import Settings


@dataclass(frozen=True)
class Step:
    """One decision, on any number of rows, and where the user was."""

    added: tuple[Verdict, ...]
    replaced: tuple[Verdict, ...]
    cursor: Cursor | None
    view: View


@dataclass(frozen=True)
class State:
    settings: Settings
    verdicts: tuple[Verdict, ...]
    cursor: Cursor | None = None  # None is the top of the queue
    view: View = View("")  # noqa: RUF009 (it is frozen)
    search: str = ""
    sorting: Sorting | None = None
    flagged_only: bool = False
    done: tuple[Step, ...] = ()
    undone: tuple[Step, ...] = ()

    @property
    def spec(self) -> Spec:
        """All that is needed to repeat what is on screen."""
        return replace(self.settings.spec, verdicts=self.verdicts)

    def review_under(self, settings: Settings) -> "State":
        """The verdicts and their history, with other settings and a fresh view."""
        return State(settings, self.verdicts, done=self.done, undone=self.undone)
