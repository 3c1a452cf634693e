"""Work that is not yet in a recipe, kept on disk so that a dropped connection doesn't lose it."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from farout.errors import InputError
from farout.io.atomic import atomic
from farout.spec import Decision, Verdict
from farout.table import Table

Work = TypeVar("Work")


class Journal:
    def __init__(self, table: Table, saved: Sequence[Verdict | Decision]) -> None:
        # With the saved verdicts and decisions in the key, work on one recipe is never restored over another.
        source = (table.path.resolve() if table.path else table.source.sample[:3], table.names, saved)
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        self._path = state / "farout" / f"{hashlib.sha256(ascii(source).encode()).hexdigest()[:24]}.msgpack"

    def read(self, kind: type[Work]) -> Work | None:
        with suppress(OSError, ValueError):
            stored = self._path.read_bytes()
            import msgspec

            with suppress(msgspec.DecodeError):  # another release wrote it
                return msgspec.msgpack.decode(stored, type=kind)
        return None

    def write(self, work: object) -> None:
        import msgspec

        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            stored = msgspec.msgpack.encode(work, enc_hook=str)  # for subclasses of str
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(f"Can't keep your work in {self._path.parent}: {reason}.") from error
        with atomic(self._path, force=True) as file:
            file.write(stored)

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()
