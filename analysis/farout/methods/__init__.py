"""The registry. A method is one file here that defines METHOD, and one line below."""

from importlib import import_module
from typing import TYPE_CHECKING

from farout.errors import unknown

if TYPE_CHECKING:
    from farout.scoring.method import Method

NAMES = (
    "scan",
    "auto",
    "zscore",
    "iqr",
    "mad",
    "adjbox",
    "grubbs",
    "esd",
    "hampel",
    "range",
    "joint",
    "mahalanobis",
    "mcd",
    "iforest",
    "lof",
    "knn",
    "squash",
)


def find_method(name: str) -> "Method":
    key = name.strip().casefold()
    if key not in NAMES:
        raise unknown("method", name, NAMES)
    method: Method = import_module(f"{__name__}.{key}").METHOD
    return method
