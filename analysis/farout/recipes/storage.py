"""Recipes: a spec as readable TOML. A recipe is data, and loading one runs nothing."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from farout.errors import InputError
from farout.io.atomic import Inputs, atomic
from farout.io.text import encodings_for
from farout.messages import Option
from farout.methods import find_method
from farout.recipes.masking import has_masks, masked
from farout.recipes.skipping import silenced
from farout.spec import FromRecipe, Profile, Spec

FORMAT = 3
# A recipe is written in the oldest format that can hold it. These are the keys of format 1.
_FIRST_KEYS = {
    *("method", "columns", "by", "threshold", "params"),
    *("label", "order", "reading", "fences", "verdicts"),
}
_FIRST_READING = {
    *("sep", "decimal", "encoding", "header_row", "header_lines", "footer_rows", "sheet", "missing"),
    *("date_order", "plain_numbers", "exact_labels", "keep_empty_rows"),
}
_RANGES = {"scale": (1, math.inf), "decimals": (-99, 99)}  # the profile's other numbers are shares


def recipe_text(spec: Spec) -> str:
    spec = masked(spec)
    # Defaults are written out, so that a later release's defaults can't change what the recipe does.
    method = find_method(spec.method)
    settings = {name: value for name, value in method.settings(spec.params).items() if value is not None}
    threshold = method.threshold.default if spec.threshold is None else spec.threshold
    verdicts = tuple(replace(verdict, columns=()) for verdict in spec.verdicts)
    stored = _plain(replace(spec, params=settings, threshold=threshold, verdicts=verdicts))
    is_first = (
        spec.method != "scan"
        and stored.keys() <= _FIRST_KEYS
        and stored.get("reading", {}).keys() <= _FIRST_READING
        and all(v.action != "correct" and not isinstance(v.value, str) for v in spec.verdicts)
    )
    # Verdicts share their lists of columns, so each list is written once, and a verdict gives its number.
    lists = dict.fromkeys(verdict.columns for verdict in spec.verdicts if verdict.columns)
    if lists:
        numbers = {columns: number for number, columns in enumerate(lists, 1)}
        stored["verdict_columns"] = list(lists)
        for entry, verdict in zip(stored["verdicts"], spec.verdicts, strict=True):
            entry.update({"columns": numbers[verdict.columns]} if verdict.columns else {})
    is_newer = spec.profile and (spec.profile.checks or any(map(has_masks, spec.profile.columns.values())))
    is_third = lists or spec.model or spec.rules or spec.decisions or silenced(spec.skip) or is_newer
    version = 3 if is_third else 1 if is_first else 2
    return _laid_out({"format": version, **stored})


def _laid_out(stored: dict[str, Any]) -> str:
    """TOML with a line for each fence, and for each column of the profile."""
    import tomli_w

    fences, profile = stored.pop("fences", []), stored.pop("profile", {})
    sections = {"profile": profile, "profile.columns": profile.pop("columns", {})}
    text, bracket, tables = tomli_w.dumps(stored).partition("\n[")
    if fences:
        text += "fences = [\n" + "".join(f"    {_inline(fence)},\n" for fence in fences) + "]\n"
    text += bracket + tables
    for title, entries in sections.items():
        if entries:
            text += f"\n[{title}]\n" + "".join(f"{_entry(*entry)}\n" for entry in entries.items())
    return text


def _entry(key: str, value: Any) -> str:
    import tomli_w

    return f"{tomli_w.dumps({key: 0}).rpartition(' = ')[0]} = {_inline(value)}"


def _inline(value: Any) -> str:
    """A value on one line, which tomli_w has no option for."""
    import tomli_w

    if isinstance(value, dict):
        return f"{{ {', '.join(_entry(*entry) for entry in value.items())} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n").removesuffix(".0")


def save_recipe(spec: Spec, path: str | Path, *, force: bool = False, inputs: Inputs = ()) -> None:
    with atomic(path, force=force, inputs=inputs) as file:
        file.write(recipe_text(spec).encode())


def load_recipe(path: str | PathLike[str]) -> Spec:
    try:
        stored = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Can't read the recipe {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a recipe ({error}). Make one with ", Option("save_recipe"), "."
        ) from error
    version = stored.pop("format", None)
    stored.setdefault("method", "auto")  # as format 1 has it, whatever the default of the day
    if version is None:
        raise InputError(
            f"{path} is not a recipe: it has no `format = {FORMAT}`. Make one with ",
            Option("save_recipe"),
            ".",
        )
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has recipe format {version!r}, and this farout reads up to {FORMAT}. Upgrade farout."
        )
    import msgspec

    try:
        columns = _take_verdict_columns(stored)
        spec = msgspec.convert(stored, Spec)
        _check_keys(stored, spec)
        _check(spec)
    except (InputError, msgspec.ValidationError) as error:
        problem = str(error).replace(" - at `$.", ", at `").removesuffix(".")
        raise InputError(f"The recipe {path} is damaged: {problem}.") from error
    table, query = (text and FromRecipe(text) for text in (spec.reading.table, spec.reading.query))
    # 0.2.0 guessed more code pages, and did not store its guess. The recipe's letters show it.
    encoding = spec.reading.encoding or (encodings_for(str(stored)) if version < 3 else None)
    reading = replace(spec.reading, table=table, query=query, encoding=encoding)
    verdicts = tuple(replace(v, columns=own) for v, own in zip(spec.verdicts, columns, strict=True))
    return replace(spec, method=find_method(spec.method).name, reading=reading, verdicts=verdicts)


def _take_verdict_columns(stored: dict[str, Any]) -> list[tuple[str, ...]]:
    """Remove the numbered lists of columns from a stored recipe, and give each verdict's list."""
    import msgspec

    lists = [(), *msgspec.convert(stored.pop("verdict_columns", []), list[tuple[str, ...]])]
    stored["verdicts"] = entries = msgspec.convert(stored.get("verdicts", []), list[dict[str, Any]])
    numbers = msgspec.convert([entry.pop("columns", 0) for entry in entries], list[int])
    if not all(0 <= number < len(lists) for number in numbers):
        raise InputError("a verdict's `columns` must be the number of a list in `verdict_columns`.")
    return [lists[number] for number in numbers]


def _check_keys(stored: Any, value: Any) -> None:
    """msgspec passes over the keys that a dataclass lacks, and a misspelt one must not be ignored."""
    if isinstance(value, tuple):
        for entry, item in zip(stored, value, strict=True):
            _check_keys(entry, item)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            _check_keys(stored[key], item)
    elif is_dataclass(value):
        for key, entry in stored.items():
            if key not in vars(value):
                raise InputError(f"{key!r} is not a known key. Choose from: {', '.join(vars(value))}.")
            _check_keys(entry, getattr(value, key))


def _check(spec: Spec) -> None:
    if spec.profile:
        _check_profile(spec.profile)
    for fence in spec.fences:
        if len(fence.group) != len(spec.by) or not fence.lower <= fence.upper:
            raise InputError(
                f"a fence of {fence.column!r} needs a label for each `by` column, and lower ≤ upper."
            )
    if any((verdict.action == "correct") == (verdict.text is None) for verdict in spec.verdicts):
        raise InputError("a correction needs a `text`, and no other verdict has one.")
    if any(not 1 <= verdict.copy <= verdict.copies for verdict in spec.verdicts):
        raise InputError("a verdict's `copy` must lie between 1 and `copies`.")


def _check_profile(profile: Profile) -> None:
    if profile.rows < 1:
        raise InputError("the profile's `rows` must be 1 or more.")
    keys = [len(own.keys) for own in profile.columns.values() if own.keys]
    if keys and any(len(own.sizes) not in (0, keys[0]) for own in profile.columns.values()):
        raise InputError("`sizes` must have a number for each of the `keys`.")
    parts: dict[str, Any] = {"the profile": profile} | {repr(n): own for n, own in profile.columns.items()}
    for name, part in parts.items():
        for key, value in (*vars(part).items(), *part.limits.items()):
            least, most = _RANGES.get(key, (0, 1))
            if isinstance(value, float) and not least <= value <= most:
                raise InputError(f"`{key}` of {name} must lie between {least} and {most}, not {value:g}.")
        if not all(0 <= share <= 1 for share in getattr(part, "labels", {}).values()):
            raise InputError(f"the `labels` of {name} must have shares between 0 and 1.")
        if not all(0 <= size < math.inf for size in getattr(part, "sizes", ())):
            raise InputError(f"the `sizes` of {name} must be finite, and 0 or more.")
        quantiles = list(getattr(part, "quantiles", ()))
        if quantiles != sorted(quantiles) or not all(q and math.isfinite(q) for q in quantiles):
            raise InputError(f"the `quantiles` of {name} must be in order, finite and other than 0.")


def _plain(value: Any) -> Any:
    """Dataclasses as tables, without what is unset."""
    if is_dataclass(value):
        items = ((name, _plain(item)) for name, item in vars(value).items())
        return {name: item for name, item in items if item not in (None, [], {}) and item is not False}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
