"""The user's verdicts, with undo. Those not yet in a recipe are also kept on disk."""

from farout.errors import InputError
from farout.recipes.journal import Journal
from farout.spec import Verdict
from farout.table import Table
from farout.wording import count

Verdicts = tuple[Verdict, ...]


class Review:
    def __init__(self, table: Table, saved: Verdicts) -> None:
        self._table, self._saved, self._history = table, saved, [saved]
        self._journals = [Journal(table, saved)]
        self.news = ""
        if (unsaved := self._journals[0].read()) not in (None, saved):
            self._history.append(unsaved or ())
            self.news = (
                f"Restored {count(len(self.verdicts), 'unsaved verdict')} from last time; u undoes that."
            )

    @property
    def verdicts(self) -> Verdicts:
        return self._history[-1]

    @property
    def unsaved(self) -> bool:
        return set(self.verdicts) != set(self._saved)

    def change(self, old: Verdict | None, new: Verdict | None) -> None:
        others = tuple(verdict for verdict in self.verdicts if verdict is not old)
        self._history.append((*others, new) if new else others)
        self._keep()

    def undo(self) -> bool:
        if len(self._history) == 1:
            return False
        self._history.pop()
        self._keep()
        return True

    def settled(self) -> None:
        """The verdicts are in a recipe now. The user may come back with that, or as they came."""
        self._saved = self.verdicts
        self._keep()
        self._journals[1:] = [Journal(self._table, self._saved)]

    def discard(self) -> None:
        self._history.append(self._saved)
        self._keep()

    def _keep(self) -> None:
        self.news = ""
        try:
            for journal in self._journals:
                if self.unsaved:
                    journal.write(self.verdicts)
                else:
                    journal.clear()
        except InputError as error:
            self.news = f"Not backed up, so save a recipe with w. {error}"
