"""Work in the background that can be cancelled, and whose answer is never that of an earlier question."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from farout.errors import InputError
from farout.work import watched

Value = TypeVar("Value")
PATIENCE = 0.04  # seconds to wait for quick work, so that no progress bar flickers by


class _CancelledError(Exception):
    pass


class _Run(Generic[Value]):
    def __init__(self, work: Callable[[], Value], wake: Callable[[], object]) -> None:
        self.value: Value | None = None
        self.problem, self.progress, self.done, self.cancelled = "", ("Working", 0.0), False, False
        self.fault: Exception | None = None
        self._wake, self._woken = wake, time.monotonic()
        self.thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self.thread.start()

    def _run(self, work: Callable[[], Value]) -> None:
        try:
            with watched(self._advance):
                self.value = work()
        except _CancelledError:
            pass
        except (InputError, OSError, MemoryError) as error:
            self.problem = str(error) or "There is not enough memory."
        except Exception as error:  # a bug: raised again where the app can report it
            self.fault = error
        self.done = True
        self._wake()

    def _advance(self, doing: str, fraction: float) -> None:
        if self.cancelled:
            raise _CancelledError
        self.progress = doing, fraction
        if time.monotonic() > self._woken + 0.15:
            self._woken = time.monotonic()
            self._wake()


class Job(Generic[Value]):
    """One question at a time. `wake` is called from another thread when there is news to `collect`."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self.value: Value | None = None
        self.problem = ""
        self._wake = wake
        self._question: object = None
        self._run: _Run[Value] | None = None

    @property
    def progress(self) -> tuple[str, float] | None:
        return self._run.progress if self._run else None

    def ask(self, question: object, work: Callable[[], Value]) -> None:
        """Start the work, unless this question is the one already asked."""
        if question != self._question:
            self.cancel()
            self._question, self._run = question, _Run(work, self._wake)
            self._run.thread.join(PATIENCE)
        self.collect()

    def collect(self) -> None:
        """Take the answer if it has come. Nothing else changes it, so no drawing sees two states."""
        if (run := self._run) and run.done:
            if run.fault:
                raise run.fault
            self.value, self.problem, self._run = run.value, run.problem, None

    def cancel(self, *, wait: bool = False) -> None:
        """Stop the work. Asking the same question again doesn't restart it until it is forgotten."""
        if run := self._run:
            run.cancelled = True
            run.thread.join(None if wait else 0)
        self.value, self.problem, self._run = None, "", None

    def forget(self) -> None:
        self.cancel()
        self._question = None
