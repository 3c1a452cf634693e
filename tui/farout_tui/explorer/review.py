"""The user's verdicts, with undo. Those not yet in a recipe are also kept on disk."""

from farout.errors import InputError
from farout.reading import Table
from farout.spec import Verdict
from farout.wording import count
from farout.writing.journal import Journal

Verdicts = tuple[Verdict, ...]


class Review:
    def __init__(self, table: Table, saved: Verdicts) -> None:
        self._journal, self._saved, self._history = Journal(table, saved), saved, [saved]
        self.news = ""
        if (unsaved := self._journal.read()) not in (None, saved):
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

    def settled(self, verdicts: Verdicts) -> None:
        """These verdicts are in a recipe now, or the user has let them go."""
        self._saved = verdicts
        self._keep()

    def _keep(self) -> None:
        self.news = ""
        try:
            if self.unsaved:
                self._journal.write(self.verdicts)
            else:
                self._journal.clear()
        except InputError as error:
            self.news = f"Not backed up, so save a recipe with w. {error}"
