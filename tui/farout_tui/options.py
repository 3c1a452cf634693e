"""The options that `farout`, `analyze` and `clean` share, declared once, and their way to and from a spec."""

import inspect
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from farout.addresses import without_password
from farout.errors import InputError
from farout.methods import NAMES
from farout.spec import OPTIONS, FromRecipe, Spec, overrule
from farout.wording import printable
from farout_tui import terminal

if TYPE_CHECKING:
    from farout.result import Result


def _option(*names: str, shown: str | None = None, says: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=shown, help=says, show_default=False, **more)


def _methods(incomplete: str) -> list[str]:
    return [name for name in NAMES if name.startswith(incomplete)]


Text = str | None
Texts = list[str] | None
Whole = int | None


@dataclass
class Options:
    method: Annotated[
        Text,
        _option(
            "-m",
            "--method",
            shown="NAME",
            says="See `farout methods`. Default: scan.",
            autocompletion=_methods,
        ),
    ] = None
    columns: Annotated[
        Texts, _option("-c", "--column", shown="COLUMN", says="Repeatable. Default: every measurement.")
    ] = None
    by: Annotated[
        Texts, _option("--by", shown="COLUMN", says="Judge each row within its group. Repeatable.")
    ] = None
    threshold: Annotated[
        float | None, _option("-t", "--threshold", shown="NUMBER", says="Default: the method's own.")
    ] = None
    params: Annotated[
        Texts, _option("--set", shown="NAME=VALUE", says="A method's parameter, such as k=5.")
    ] = None
    label: Annotated[Text, _option("--label", shown="COLUMN", says="The column of classes, for squash.")] = (
        None
    )
    order: Annotated[Texts, _option("--order", shown="COLUMN", says="The time or sequence of a series.")] = (
        None
    )
    only: Annotated[
        Texts, _option("--only", shown="KIND", says="Look only for this kind of finding. Repeatable.")
    ] = None
    skip: Annotated[Texts, _option("--skip", shown="KIND", says="Don't look for this kind. Repeatable.")] = (
        None
    )
    recipe: Annotated[
        Path | None, _option("--recipe", shown="FILE", says="Replay it; other options win.")
    ] = None
    save_recipe: Annotated[Path | None, _option("--save-recipe", shown="FILE", says="Save this run.")] = None
    freeze: Annotated[bool, _option("--freeze", says="Save the fences and the table's profile too.")] = False
    against: Annotated[
        Texts, _option("--against", shown="FILE", says="Judge by this good file. Repeatable.")
    ] = None
    force: Annotated[bool, _option("--force", says="Replace files that exist.")] = False
    missing: Annotated[
        Texts,
        _option(
            "--missing",
            shown="TEXT",
            says="A code for a missing value, such as -999 or COLUMN=0. Repeatable.",
        ),
    ] = None
    sep: Annotated[Text, _option("--sep", shown="CHAR", says="The separator, or tab, space or none.")] = None
    decimal: Annotated[Text, _option("--decimal", shown="CHAR", says="The decimal mark: . or ,")] = None
    encoding: Annotated[Text, _option("--encoding", shown="NAME", says="Such as utf-8 or cp1252.")] = None
    sheet: Annotated[
        Text, _option("--sheet", shown="NAME", says="A workbook's sheet, by name or number.")
    ] = None
    table: Annotated[Text, _option("--table", shown="NAME", says="A database's table or view.")] = None
    query: Annotated[Text, _option("--query", shown="SQL", says="A SELECT to run, read-only.")] = None
    header_row: Annotated[
        Whole, _option("--header-row", shown="N", says="The line with the column names; 0 for none.")
    ] = None
    header_lines: Annotated[
        Whole, _option("--header-lines", shown="N", says="2 for a second line of names or units.")
    ] = None
    footer_rows: Annotated[
        Whole, _option("--footer-rows", shown="N", says="Rows of totals or notes below the data.")
    ] = None
    date_order: Annotated[Text, _option("--date-order", shown="dmy|mdy", says="Day or month first.")] = None
    plain_numbers: Annotated[
        bool, _option("--plain-numbers", says="Don't read $5, 1,000 or (12) as numbers.")
    ] = False
    exact_labels: Annotated[
        bool, _option("--exact-labels", says="Let case and spaces tell groups apart.")
    ] = False
    keep_empty_rows: Annotated[bool, _option("--keep-empty-rows", says="Count rows of bare separators.")] = (
        False
    )

    def spec(self, *, is_gate: bool = False) -> Spec:
        base = Spec()
        if self.recipe:
            from farout.recipes.storage import load_recipe

            base = load_recipe(self.recipe)
        given = {
            name: tuple(value) if isinstance(value, list) else value for name, value in vars(self).items()
        }
        if len(self.order or ()) > 1:
            raise InputError("--order takes one column. Sort the file by these, or combine them into a date.")
        given["order"] = self.order[0] if self.order else None
        given["params"] = dict(map(_parameter, self.params or ()))
        changed = {name: given[name] for name in OPTIONS if given[name] is not False}
        spec = overrule(base, may_refit=not is_gate, **changed)
        if base.is_frozen and not spec.is_frozen:
            terminal.tell(["These options set the recipe's frozen fences aside, and fit new ones"], "note")
        if self.against:
            from farout.gate import against

            return against(self.against, spec)
        return spec

    def inputs(self, files: list[str]) -> list[str | Path]:
        """The files and folders that these and --against stand for."""
        from farout.formats.opening import inputs_of

        tables = filter(None, [files, *([good] for good in self.against or ())])
        return [path for words in tables for path in inputs_of(words)]

    def check_recipe_path(self, files: list[str], *others: str | Path | None) -> None:
        """Refuse before the work what could not be saved after it."""
        if [*files, *(self.against or ())].count("-") > 1:
            raise InputError("Standard input can be read only once. Give --against a file.")
        if self.freeze and not self.save_recipe:
            raise InputError("--freeze stores the fences in a recipe: add --save-recipe FILE.")
        if self.save_recipe:
            from farout.atomic import check_destination

            check_destination(self.save_recipe, inputs=self.inputs(files), force=self.force)
            if any(other and Path(other).resolve() == self.save_recipe.resolve() for other in others):
                raise InputError(
                    f"{self.save_recipe} is named for two outputs. Give the recipe a name of its own."
                )

    def to_save(self, result: "Result") -> Spec:
        return result.frozen() if self.freeze else result.spec

    def save(self, spec: Spec, result: "Result") -> None:
        if self.save_recipe:
            from farout.recipes.storage import save_recipe

            save_recipe(
                spec, self.save_recipe, force=self.force, inputs=[*result.table.inputs, *self.inputs([])]
            )
            if spec.fences and not result.spec.fences and result.method.on_freezing:
                terminal.tell([result.method.on_freezing], "note")


def _parameter(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, such as k=5, not {setting!r}.")
    return name.strip().casefold(), value


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the shared options in place of a command's `options` parameter, and gather them into it."""
    own = [
        parameter
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name != "options"
    ]
    shared = inspect.signature(Options).parameters
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

    @wraps(command)
    def gathered(**given: Any) -> None:
        command(options=Options(**{name: given.pop(name) for name in shared}), **given)

    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def command_line(inputs: str | list[str], spec: Spec, recipe: str | None = None) -> str:
    """The `analyze` command that does what the spec says, quoted for a shell."""
    files = map(without_password, [inputs] if isinstance(inputs, str) else inputs)
    words = ["farout", "analyze", *(f"./{file}" if re.match("-.", file) else file for file in files)]
    if recipe:
        sql = spec.reading.query  # a recipe's own is never run
        query = ["--query", sql] if sql and not isinstance(sql, FromRecipe) else []
        return " ".join(map(_quoted, [*words, *query, "--recipe", recipe]))
    given: dict[str, Any] = {"-m": spec.method, "-c": spec.columns, "--by": spec.by, "-t": spec.threshold}
    given["--set"] = tuple(f"{name}={value}" for name, value in spec.params.items())
    given |= {"--label": spec.label, "--order": spec.order, "--only": spec.only, "--skip": spec.skip}
    given |= {f"--{name.replace('_', '-')}": value for name, value in vars(spec.reading).items()}
    for flag, values in given.items():
        for value in values if isinstance(values, tuple) else [values]:
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                words += [flag, repr(value).removesuffix(".0") if isinstance(value, float) else str(value)]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if printable(word) == word:
        return shlex.quote(word)
    raw = word.encode(errors="surrogateescape")
    return "$'" + re.sub(rb"[^\w .]", lambda byte: b"\\%03o" % ord(byte[0]), raw).decode() + "'"
