"""Find, understand and clean the outliers in a table."""

from importlib import import_module
from typing import TYPE_CHECKING

from farout.errors import InputError as InputError
from farout.version import VERSION

if TYPE_CHECKING:
    from farout.api import detect as detect
    from farout.labels.estimator import SquashedLogisticRegression as SquashedLogisticRegression
    from farout.labels.margins import margin_sum as margin_sum
    from farout.labels.margins import squashed_sum as squashed_sum
    from farout.result import Result as Result
    from farout.spec import Decision as Decision

__version__ = VERSION

# Loaded on first use, so that `farout --help` imports no numeric library.
_HOMES = {
    "Decision": "farout.spec",
    "Result": "farout.result",
    "SquashedLogisticRegression": "farout.labels.estimator",
    "detect": "farout.api",
    "margin_sum": "farout.labels.margins",
    "squashed_sum": "farout.labels.margins",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'farout' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return ["InputError", *_HOMES]
