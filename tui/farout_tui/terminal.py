"""The edges of a run: messages, progress, signals and a closed pipe."""

import io
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from farout.errors import InputError
from farout.wording import printable
from farout.work import watched

QUIET_SECONDS = 0.5  # work that ends sooner shows no progress
TICK_SECONDS = 0.1
ERASE_LINE = "\r\x1b[K"
_showing_progress = threading.Event()


def prepare_output() -> None:
    """Windows writes redirected output in its ANSI code page, which lacks most of the world's letters."""
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_stderr = stream is sys.stderr  # which nothing flushes at the exit
            stream.reconfigure(encoding=encoding, errors="backslashreplace", write_through=is_stderr)


def width() -> int:
    """Output that is not for a terminal has one width, so that it is the same everywhere."""
    return max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else 80


def needs_ascii() -> bool:
    return "utf" not in sys.stdout.encoding.lower()


def tell(lines: Iterable[str], kind: str = "") -> None:
    """Write to standard error, which is for everything but results. Its reader may leave early too."""
    with suppress(BrokenPipeError):
        for line in lines:
            erase = ERASE_LINE if _showing_progress.is_set() else ""
            print(erase + printable(f"{kind}: {line}" if kind else line), file=sys.stderr)


@contextmanager
def results() -> Iterator[None]:
    """Write results in this block. A reader such as `head` may leave early, and that is no error."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def progress() -> Iterator[None]:
    """On a terminal, a line that says what is being done. Its clock runs even while one step is long."""
    start, latest, done = time.monotonic(), "Working", threading.Event()

    def note(doing: str, fraction: float) -> None:
        nonlocal latest
        latest = f"{doing}: {fraction:.0%}" if 0 < fraction < 1 else "Working" if fraction else doing

    def show() -> None:
        if done.wait(QUIET_SECONDS):
            return
        _showing_progress.set()
        with suppress(OSError):  # the terminal may be gone
            shown = ""
            while not done.is_set():
                if (line := f"{latest} ({time.monotonic() - start:.0f} s)") != shown:
                    print(f"\r{(shown := line)}\x1b[K", end="", file=sys.stderr, flush=True)
                done.wait(TICK_SECONDS)
            print(ERASE_LINE, end="", file=sys.stderr, flush=True)

    if not sys.stderr.isatty():
        yield
        return
    (ticker := threading.Thread(target=show)).start()
    try:
        with watched(note):
            yield
    finally:
        done.set()
        ticker.join()
        _showing_progress.clear()


def unwind_on_signals() -> None:
    """End by an exception when killed or hung up on, so that half-written files are removed."""

    def unwind(number: int, _: object) -> None:
        if number != signal.SIGTERM:
            signal.signal(number, signal.SIG_IGN)  # the shell and the kernel may each send a hang-up
        sys.exit(128 + number)

    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:  # nohup ignores a hang-up
            signal.signal(number, unwind)


def take_keyboard() -> None:
    """After a table was piped in, read keys from the terminal."""
    if sys.stdin.isatty():
        return
    if sys.platform == "win32":
        raise InputError("On Windows the explorer can't read keys after a pipe. Give the table as a file.")
    os.dup2(os.open("/dev/tty", os.O_RDWR), 0)
