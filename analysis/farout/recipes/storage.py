"""Recipes: a spec as readable TOML. A recipe is data, and loading one runs nothing."""

import tomllib
from dataclasses import is_dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from farout.atomic import Inputs, atomic
from farout.errors import InputError
from farout.methods import find_method
from farout.spec import FromRecipe, Spec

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
    stored.setdefault("method", "auto")  # as format 1 has it, whatever the default of the day
    if version is None:
        raise InputError(
            f"{path} is not a recipe: it has no `format = {FORMAT}`. Make one with --save-recipe."
        )
    if version != FORMAT:
        raise InputError(
            f"{path} has recipe format {version!r}, and this farout reads {FORMAT}. Upgrade farout."
        )
    import msgspec

    try:
        spec = msgspec.convert(stored, Spec)
        _check_keys(stored, spec)
        _check(spec)
    except (InputError, msgspec.ValidationError) as error:
        problem = str(error).replace(" - at `$.", ", at `").removesuffix(".")
        raise InputError(f"The recipe {path} is damaged: {problem}.") from error
    table, query = (text and FromRecipe(text) for text in (spec.reading.table, spec.reading.query))
    reading = replace(spec.reading, table=table, query=query)
    return replace(spec, method=find_method(spec.method).name, reading=reading)


def _check_keys(stored: Any, value: Any) -> None:
    """msgspec passes over the keys that a dataclass lacks, and a misspelt one must not be ignored."""
    if isinstance(value, tuple):
        for entry, item in zip(stored, value, strict=True):
            _check_keys(entry, item)
    elif is_dataclass(value):
        for key, entry in stored.items():
            if key not in vars(value):
                raise InputError(f"{key!r} is not a known key. Choose from: {', '.join(vars(value))}.")
            _check_keys(entry, getattr(value, key))


def _check(spec: Spec) -> None:
    for fence in spec.fences:
        if len(fence.group) != len(spec.by) or not fence.lower <= fence.upper:
            raise InputError(
                f"a fence of {fence.column!r} needs a label for each `by` column, and lower ≤ upper."
            )
    if any((verdict.action == "correct") == (verdict.text is None) for verdict in spec.verdicts):
        raise InputError("a correction needs a `text`, and no other verdict has one.")
    if any(not 1 <= verdict.copy <= verdict.copies for verdict in spec.verdicts):
        raise InputError("a verdict's `copy` must lie between 1 and `copies`.")


def _plain(value: Any) -> Any:
    """Dataclasses as tables, without what is unset."""
    if is_dataclass(value):
        items = ((name, _plain(item)) for name, item in vars(value).items())
        return {name: item for name, item in items if item not in (None, [], {}) and item is not False}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
