"""The options that `farout`, `analyze` and `clean` share, declared once, and their way to and from a spec."""

import inspect
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from farout.errors import InputError
from farout.io.database.addresses import without_password
from farout.methods import NAMES
from farout.spec import OPTIONS, FromRecipe, Spec, overrule
from farout.wording import printable
from farout_tui import terminal

if TYPE_CHECKING:
    from farout.result import Result


def _option(group: str, names: str, says: str, **more: Any) -> Any:
    """`names` is as the help shows it: "-m --method NAME". The help has a panel for each group."""
    words = names.split()
    metavar = None if words[-1].startswith("-") else words.pop()
    return typer.Option(*words, metavar=metavar, help=says, rich_help_panel=group, show_default=False, **more)


output_option = partial(_option, "Output")
_finding = partial(_option, "What to look for")
_repeating = partial(_option, "Recipes and gates")
_reading = partial(_option, "Reading (worked out from the file unless given)")


def _methods(incomplete: str) -> list[str]:
    return [name for name in NAMES if name.startswith(incomplete)]


Text = str | None
Texts = list[str] | None
Whole = int | None
File = Path | None


@dataclass
class Options:
    method: Annotated[
        Text, _finding("-m --method NAME", "Default: scan. See `farout methods`.", autocompletion=_methods)
    ] = None
    columns: Annotated[Texts, _finding("-c --column COLUMN", "Examine only this. Repeatable.")] = None
    by: Annotated[Texts, _finding("--by COLUMN", "Judge rows within their group. Repeatable.")] = None
    threshold: Annotated[
        float | None, _finding("-t --threshold NUMBER", "The limit for a score. Default: 5 for scan.")
    ] = None
    only: Annotated[Texts, _finding("--only KIND", "Such as extreme or spelling. Repeatable.")] = None
    skip: Annotated[Texts, _finding("--skip KIND", "Silence a kind, or KIND:COLUMN. Repeatable.")] = None
    rules: Annotated[Texts, _finding("--rule TEXT", 'What must hold, as "age >= 0". Repeatable.')] = None
    order: Annotated[Texts, _finding("--order COLUMN", "The time or sequence of a series.")] = None
    label: Annotated[Text, _finding("--label COLUMN", "Look for wrong labels in this column.")] = None
    model: Annotated[Text, _finding("--model FORMULA", 'Refit "y ~ x + g" without the outliers.')] = None
    params: Annotated[Texts, _finding("--set NAME=VALUE", "A method's parameter, such as k=5.")] = None

    save_recipe: Annotated[
        File, _repeating("--save-recipe FILE", "Save the options, rules and decisions.")
    ] = None
    recipe: Annotated[File, _repeating("--recipe FILE", "Use a saved one; other options win.")] = None
    freeze: Annotated[bool, _repeating("--freeze", "Save a gate: this good table's limits and shape.")] = (
        False
    )
    against: Annotated[Texts, _repeating("--against FILE", "Judge by this good table. Repeatable.")] = None
    force: Annotated[bool, output_option("--force", "Replace files that exist.")] = False

    missing: Annotated[Texts, _reading("--missing TEXT", "A gap, such as -999 or depth=0. Repeatable.")] = (
        None
    )
    sheet: Annotated[Text, _reading("--sheet NAME", "A workbook's sheet, by name or number.")] = None
    table: Annotated[Text, _reading("--table NAME", "A database's table or view.")] = None
    query: Annotated[Text, _reading("--query SQL", "A SELECT to run, read-only.")] = None
    sep: Annotated[Text, _reading("--sep CHAR", "The separator, or tab, space or none.")] = None
    decimal: Annotated[Text, _reading("--decimal CHAR", "The decimal mark: . or ,")] = None
    encoding: Annotated[Text, _reading("--encoding NAME", "Such as utf-8 or cp1252.")] = None
    date_order: Annotated[Text, _reading("--date-order ORDER", "dmy, mdy or ymd: what comes first.")] = None
    header_row: Annotated[Whole, _reading("--header-row N", "The line with the names; 0 for none.")] = None
    header_lines: Annotated[Whole, _reading("--header-lines N", "2 for a second line of names or units.")] = (
        None
    )
    footer_rows: Annotated[Whole, _reading("--footer-rows N", "Rows of totals or notes below the data.")] = (
        None
    )
    plain_numbers: Annotated[
        bool, _reading("--plain-numbers", "Don't read $5, 1,000 or (12) as numbers.")
    ] = False
    exact_labels: Annotated[bool, _reading("--exact-labels", "Let case and spaces tell groups apart.")] = (
        False
    )
    keep_empty_rows: Annotated[bool, _reading("--keep-empty-rows", "Count rows of bare separators.")] = False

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
            from farout.gating import against

            return against(self.against, spec)
        return spec

    def inputs(self, files: list[str]) -> list[str | Path]:
        """The files and folders that these and --against stand for."""
        from farout.io.opening import inputs_of

        tables = filter(None, [files, *([good] for good in self.against or ())])
        return [path for words in tables for path in inputs_of(words)]

    def check_recipe_path(self, files: list[str], *others: str | Path | None) -> None:
        """Refuse before the work what could not be saved after it."""
        if [*files, *(self.against or ())].count("-") > 1:
            raise InputError("Standard input can be read only once. Give --against a file.")
        if self.freeze and not self.save_recipe:
            raise InputError("--freeze stores the fences in a recipe: add --save-recipe FILE.")
        if self.save_recipe:
            from farout.io.atomic import check_destination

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


def without_bool(parameters: list[Any]) -> list[Any]:
    """Typer shows a flag as if it took a <bool>, and its own flags, such as --help, can't be told not to."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return without_bool(super().get_params(ctx))


class TableCommand(Command):
    """A shell turns `--against good/*.csv` into one good file, and others that would be judged with FILE."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        beyond = [word for option, word in zip(args, args[2:], strict=False) if option == "--against"]
        rest = super().parse_args(ctx, args)
        files = ctx.params.get("files") or ()
        if len(files) > 1 and set(beyond) & set(files) and not ctx.resilient_parsing:
            raise InputError(
                "--against is followed by several files, and takes one. Quote a pattern, as in "
                "--against 'good/*.csv', and name the files to judge before it."
            )
        return rest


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
    given |= {"--rule": spec.rules, "--model": spec.model}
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
