"""Keeping the linear algebra library's own threads out of the way."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from farout.arrays import Floats

SMALL = 20_000  # values; the library gives products of fewer to one thread anyway


def one_blas_thread(matrix: Floats) -> AbstractContextManager[object]:
    """On narrow products its threads gain nothing, and spin on the cores that ours need."""
    return nullcontext() if matrix.size < SMALL else _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
