"""The registry. A method is one file that defines METHOD, and one line below."""

from importlib import import_module
from typing import TYPE_CHECKING

from farout.errors import unknown

if TYPE_CHECKING:
    from farout.scoring.method import Method

_MODULES = {
    "scan": "farout.scan.method",
    "auto": "farout.methods.auto.method",
    "zscore": "farout.methods.zscore",
    "iqr": "farout.methods.iqr",
    "mad": "farout.methods.mad",
    "adjbox": "farout.methods.adjbox",
    "grubbs": "farout.methods.grubbs",
    "esd": "farout.methods.esd",
    "hampel": "farout.methods.hampel",
    "range": "farout.methods.range",
    "joint": "farout.methods.rowwise.joint",
    "mahalanobis": "farout.methods.rowwise.mahalanobis",
    "mcd": "farout.methods.rowwise.mcd",
    "iforest": "farout.methods.rowwise.iforest",
    "lof": "farout.methods.rowwise.lof",
    "knn": "farout.methods.rowwise.knn",
    "squash": "farout.labels.squash",
}
NAMES = tuple(_MODULES)


def find_method(name: str) -> "Method":
    key = name.strip().casefold()
    if key not in NAMES:
        raise unknown("method", name, NAMES)
    method: Method = import_module(_MODULES[key]).METHOD
    return method
