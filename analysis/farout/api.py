"""The Python front end."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from os import PathLike
from typing import Any

from farout import gating as gate
from farout.analyzing import analyze
from farout.arguments import naming_arguments
from farout.detection import Detection, is_lazy, snapshot
from farout.errors import InputError
from farout.io.database.addresses import hiding_passwords
from farout.io.opening import read_table
from farout.messages import Option
from farout.spec import ReadOptions, Spec, overrule

Names = Hashable | Iterable[Hashable]


def detect(
    data: Any,
    method: str | None = None,
    columns: Names = None,
    by: Names = None,
    threshold: float | None = None,
    label: Hashable = None,
    *,
    order: Hashable = None,
    model: str | None = None,
    only: Names = None,
    skip: Names = None,
    rules: str | Iterable[str] | None = None,
    missing: Names | Mapping[Hashable, Names] = None,
    recipe: str | PathLike[str] | None = None,
    against: Any = None,
    **params: Any,
) -> Detection:
    """Find the outliers in a DataFrame, Series, array, list or file.

    The arguments are those of `farout analyze`, and the method is `scan` unless a recipe says otherwise.
    `against` is a good table, or a list of them, to freeze a gate on and judge this one by.
    `params` takes the method's parameters (`k=5`) and the reader's options (`sep=";"`).
    """
    given = {"method": method, "columns": columns, "by": by, "threshold": threshold, "label": label}
    given |= {"order": order, "only": only, "skip": skip, "rules": rules, "missing": missing, "model": model}
    with hiding_passwords(data, recipe, against, *given.values(), *params.values()), naming_arguments():
        spec = spec_of(recipe, params, **given)
        spec = spec if against is None else gate.against(_tables(against), spec)
        frame = snapshot(data)
        read = partial(read_table, data if frame is None else frame, spec.reading)
        result = analyze(gate.read_batch(read, spec, data), spec)
    return Detection.of(result, frame, is_lazy=is_lazy(data))


def spec_of(recipe: str | PathLike[str] | None, params: dict[str, Any], **given: Any) -> Spec:
    """The recipe, overruled by the arguments of `detect`. Those that are None were not given."""
    forms: dict[str, Callable[[Any], object]] = {"label": str, "order": str, "model": str, "missing": _codes}
    forms |= dict.fromkeys(["columns", "by", "only", "skip", "rules"], _names)
    given |= {name: form(given[name]) for name, form in forms.items() if given.get(name) is not None}
    given |= {name: params.pop(name) for name in vars(ReadOptions()) if name in params}
    return overrule(_base(recipe), may_refit=False, params=params, **given)


def _base(recipe: str | PathLike[str] | None) -> Spec:
    if recipe is None:
        return Spec()
    from farout.recipes.storage import load_recipe

    return load_recipe(recipe)


def _tables(given: Any) -> list[Any]:
    """A list of paths, frames or arrays is several tables; a list of numbers or rows is one."""
    if not isinstance(given, list | tuple):
        return [given]
    if not given:
        raise InputError(Option("against"), " needs at least one table.")
    is_table = (isinstance(item, str | PathLike) or bool(getattr(item, "shape", ())) for item in given)
    return list(given) if all(is_table) else [given]


def _codes(given: Names | Mapping[Hashable, Names]) -> tuple[str, ...] | None:
    if isinstance(given, Mapping):
        return tuple(f"{column}={code}" for column, codes in given.items() for code in _names(codes) or ())
    return _names(given)


def _names(given: Names) -> tuple[str, ...] | None:
    if given is None:
        return None
    return (
        (str(given),) if isinstance(given, str) or not isinstance(given, Iterable) else tuple(map(str, given))
    )
