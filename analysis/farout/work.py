"""Long work: spread over threads, watched and cancelled."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Watcher = Callable[[str, float], None]

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 8)
LONG_COLUMN = 1 << 17  # rows. On shorter ones, threads lose more in waiting for the GIL than they gain

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched(watcher: Watcher | None) -> Iterator[None]:
    """Call `watcher(doing, fraction)` as this thread's work advances. It cancels the work by raising."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def advance(doing: str, fraction: float) -> None:
    if watcher := _watcher.get():
        watcher(doing, min(fraction, 1.0))


def in_parallel(
    function: Callable[[Item], Outcome], items: Iterable[Item], doing: str, total: int
) -> Iterator[Outcome]:
    """Map over about `total` items, in order, with few enough under way that memory stays flat."""
    return _counted(_threaded(function, items) if total > 1 else map(function, items), doing, total)


def over_columns(
    function: Callable[[Item], Outcome], columns: Collection[Item], doing: str, rows: int
) -> Iterator[Outcome]:
    """The same, where each item stands for a pass over so many rows."""
    if rows < LONG_COLUMN:
        return _counted(map(function, columns), doing, len(columns))
    return in_parallel(function, columns, doing, len(columns))


def _counted(outcomes: Iterator[Outcome], doing: str, total: int) -> Iterator[Outcome]:
    advance(doing, 0)
    for done, outcome in enumerate(outcomes, 1):
        advance(doing, done / max(total, 1))
        yield outcome


def _threaded(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(THREADS)
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
