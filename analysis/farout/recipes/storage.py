"""Recipes: a spec as readable TOML. A recipe is data, and loading one runs nothing."""

import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from farout.atomic import Inputs, atomic
from farout.errors import InputError
from farout.methods import find_method
from farout.spec import Spec

FORMAT = 1


def recipe_text(spec: Spec) -> str:
    import tomli_w

    # Defaults are written out, so that a later release's defaults can't change what the recipe does.
    method = find_method(spec.method)
    settings = {name: value for name, value in method.settings(spec.params).items() if value is not None}
    threshold = method.threshold.default if spec.threshold is None else spec.threshold
    return tomli_w.dumps({"format": FORMAT, **_plain(replace(spec, params=settings, threshold=threshold))})


def save_recipe(spec: Spec, path: str | Path, *, force: bool = False, inputs: Inputs = ()) -> None:
    with atomic(path, force=force, inputs=inputs) as file:
        file.write(recipe_text(spec).encode())


def load_recipe(path: str | PathLike[str]) -> Spec:
    try:
        stored = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Can't read the recipe {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a recipe ({error}). Make one with --save-recipe.") from error
    version = stored.pop("format", None)
    if version is None:
        raise InputError(
            f"{path} is not a recipe: it has no `format = {FORMAT}`. Make one with --save-recipe."
        )
    if version != FORMAT:
        raise InputError(
            f"{path} has recipe format {version!r}, and this farout reads {FORMAT}. Upgrade farout."
        )
    try:
        spec: Spec = _typed(stored, Spec, "")
        _check(spec)
    except InputError as error:
        raise InputError(f"The recipe {path} is damaged: {error}") from error
    return replace(spec, method=find_method(spec.method).name)


def _check(spec: Spec) -> None:
    for fence in spec.fences:
        if len(fence.group) != len(spec.by) or not fence.lower <= fence.upper:
            raise InputError(
                f"a fence of {fence.column!r} needs a label for each `by` column, and lower ≤ upper."
            )
    if any(not 1 <= verdict.copy <= verdict.copies for verdict in spec.verdicts):
        raise InputError("a verdict's `copy` must lie between 1 and `copies`.")


def _plain(value: Any) -> Any:
    """Dataclasses as tables, without what is unset."""
    if is_dataclass(value):
        items = ((name, _plain(item)) for name, item in vars(value).items())
        return {name: item for name, item in items if item not in (None, [], {}) and item is not False}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def _typed(value: Any, wanted: Any, key: str) -> Any:
    """The TOML value as the type that the spec declares."""
    origin, parts = get_origin(wanted), get_args(wanted)
    if is_dataclass(wanted) and isinstance(value, dict):
        hints = _hints(wanted)
        if strangers := value.keys() - hints.keys():
            raise InputError(f"{min(strangers)!r} is not a known key. Choose from: {', '.join(hints)}.")
        given = {name: _typed(item, hints[name], name) for name, item in value.items()}
        for field in fields(wanted):
            if field.name not in given and field.default is field.default_factory is MISSING:
                raise InputError(f"an entry of {key!r} has no {field.name!r}.")
        return wanted(**given)  # type: ignore[operator]
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(item, parts[0], key) for item in value)
    if origin is Mapping and isinstance(value, dict):
        return {name: _typed(item, parts[1], name) for name, item in value.items()}
    if origin is Literal and value in parts:
        return value
    choices = [part for part in parts if part is not NoneType] if origin is UnionType else [wanted]
    if type(value) in choices:
        return value
    if type(value) is int and float in choices and abs(value) < math.ldexp(1, 1000):
        return float(value)
    if origin is not UnionType or len(choices) > 1:
        raise InputError(f"{key!r} can't be {value!r}.")
    return _typed(value, choices[0], key)
