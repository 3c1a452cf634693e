"""The state on disk, for as long as the explorer has not been left on purpose."""

from dataclasses import replace

from farout.recipes.journal import Journal
from farout.recipes.upgrading import upgraded_verdicts
from farout.spec import Verdict
from farout.table import Table
from farout_tui.explorer.state import State


class Backup:
    def __init__(self, table: Table, start: State) -> None:
        self._table, self._start, self._written = table, start, start
        self._journals = [Journal(table, start.verdicts)]

    def restored(self) -> State | None:
        """Options given anew win over the old ones, but no verdict is lost."""
        if not (state := self._journals[0].read(State)):
            return None
        if state.settings.start != self._start.settings.start:
            state = state.review_under(self._start.settings)
        state = replace(state, verdicts=upgraded_verdicts(self._table, state.verdicts))
        return None if state == self._start else state

    def write(self, state: State) -> None:
        if state is not self._written:
            self._written = state
            for journal in self._journals:
                journal.write(state)

    def also_for(self, saved: tuple[Verdict, ...]) -> None:
        """These verdicts are in a recipe now. The user may come back with that, or as they came."""
        self._journals[1:] = [Journal(self._table, saved)]

    def clear(self) -> None:
        for journal in self._journals:
            journal.clear()
        self._journals.clear()
