"""Verdicts that are not yet in a recipe, kept on disk so that a dropped connection doesn't lose them."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from farout.errors import InputError
from farout.recipes.storage import load_recipe, save_recipe
from farout.spec import Spec, Verdict
from farout.table import Table


class Journal:
    def __init__(self, table: Table, saved: Sequence[Verdict]) -> None:
        # With the saved verdicts in the key, work on one recipe is never restored over another.
        source = (table.path.resolve() if table.path else table.name, table.names, saved)
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        self._path = state / "farout" / f"{hashlib.sha256(ascii(source).encode()).hexdigest()[:24]}.toml"

    def read(self) -> tuple[Verdict, ...] | None:
        with suppress(InputError):
            return load_recipe(self._path).verdicts
        return None

    def write(self, verdicts: Sequence[Verdict]) -> None:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Can't keep verdicts in {self._path.parent}: {error.strerror}.") from error
        save_recipe(Spec(verdicts=tuple(verdicts)), self._path, force=True)

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()
