"""The commands. Anything heavy is imported inside the command that needs it."""

import sys
from contextlib import nullcontext
from enum import StrEnum
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from farout import __version__
from farout.errors import InputError, unknown
from farout.methods import NAMES
from farout.wording import printable
from farout_tui import terminal
from farout_tui.cli.options import Command, Options, TableCommand, output_option, with_options, without_bool

if TYPE_CHECKING:
    from farout.result import Result

# Each command's help tells of its argument, since Typer's own panel would show a Python type.
FILE = typer.Argument(metavar="FILE", hidden=True)
Files = Annotated[list[str], FILE]
Ascii = Annotated[bool, output_option("--ascii", "Draw with ASCII characters only.")]
Statement = Annotated[bool, output_option("--statement", "Print a methods paragraph for a paper.")]
Format = StrEnum("Format", ["table", "json", "csv", "html"])
WRITERS = {"json": "data:write_json", "csv": "data:write_csv", "html": "page:write_html"}
Action = StrEnum("Action", ["flag", "drop", "extract", "blank", "cap", "fix", "decided"])


class ExploreByDefault(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return without_bool(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own = {*self.commands, *(name for parameter in self.get_params(ctx) for name in parameter.opts)}
        if ctx.resilient_parsing and not args:  # the shell is completing a command's name
            return super().parse_args(ctx, args)
        if len(args) > 1 and args[0] not in own and args[0].isalpha() and not Path(args[0]).exists():
            if args[0] in NAMES:
                raise InputError(f"{args[0]} is a method. Run: farout analyze FILE -m {args[0]}")
            raise unknown("command or file", args[0], list(self.commands))
        return super().parse_args(ctx, args if args and args[0] in own else ["explore", *args])


app = typer.Typer(
    cls=ExploreByDefault,
    rich_markup_mode="rich",
    pretty_exceptions_enable=False,
    subcommand_metavar="[FILE | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"farout {__version__}")
        raise typer.Exit


@app.callback()
def about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find, understand and clean the outliers in a table.

    Examples:
      farout                             try it on a sample
      farout data.csv                    explore a file
      farout analyze data.csv            list its problems
      farout clean data.csv -o out.csv   copy it, with the outliers marked

    Each command has its own --help.
    """


@app.command(cls=TableCommand)
@with_options
def explore(
    options: Options,
    files: Annotated[list[str] | None, FILE] = None,
    ascii_only: Ascii = False,
) -> None:
    """See the outliers and decide on them (the default).

    FILE is one or more files, a pattern, a folder, a postgresql:// address,
    - for standard input, or a sample such as sample:patients.

    Examples:
      farout data.csv                       ? lists the keys, and q quits
      farout data.csv -c price --by shop    one column, within each group
      farout data.csv --recipe saved.toml   go on from saved decisions
    """
    from farout_tui.explorer.launch import launch

    launch(files, options, ascii_only or terminal.needs_ascii())


@app.command(cls=TableCommand)
@with_options
def analyze(
    options: Options,
    files: Files,
    form: Annotated[
        Format,
        output_option("--format FORMAT", "table (the default), json, csv or html.", case_sensitive=False),
    ] = Format.table,
    top: Annotated[
        int | None, output_option("--top N", "List the N most unusual findings, one by one.", min=0)
    ] = None,
    key: Annotated[str | None, output_option("--key COLUMN", "Name each row by this column.")] = None,
    chart: Annotated[bool, output_option("--chart", "Draw the top finding too.")] = False,
    fail_above: Annotated[
        str | None,
        output_option(
            "--fail-above N",
            "Exit with 1 if over N rows (or N%) are flagged, or a gate finds a breaking change.",
        ),
    ] = None,
    statement: Statement = False,
    ascii_only: Ascii = False,
) -> None:
    """Report the problems, with a reason for each.

    FILE is one or more files, a pattern, a folder, a postgresql:// address,
    - for standard input, or a sample such as sample:patients.

    Examples:
      farout analyze data.csv
      farout analyze data.csv -c price --by shop --chart
      farout analyze data.csv --format html > report.html

    To gate a nightly file, freeze on good days and then judge each new one:
      farout analyze good/*.csv --freeze --save-recipe gate.toml
      farout analyze today.csv --recipe gate.toml --fail-above 1%

    The exit status is 1 if --fail-above stops the table, and 2 for bad input.
    """
    from farout.gating import Allowance, failures, passed, require_judged
    from farout.report.summary import Summary
    from farout_tui.cli.printing import print_chart, print_lines, report_lines

    allowance = None if fail_above is None else Allowance.parse(fail_above)
    options.check_recipe_path(files)
    with terminal.progress():
        result = _run(files, options, is_gate=bool(allowance))
        if allowance or not options.freeze:
            require_judged(result)
        summary = Summary(result, key and result.table.find(key))
        options.save(options.to_save(result), result)
        lines = report_lines(summary, top, statement=statement) if form is Format.table else []
    ascii_only = ascii_only or terminal.needs_ascii()
    with terminal.results():
        if form is Format.table:
            print_lines(lines, ascii_only)
        else:
            # Another program may be writing to the terminal, unless the report goes to a file.
            with terminal.progress() if sys.stdout.seekable() and not sys.stdout.isatty() else nullcontext():
                resolve_name(f"farout.report.{WRITERS[form]}")(summary, top, sys.stdout)
        if chart and result.columns:
            print_chart(result, ascii_only, sys.stdout if form is Format.table else sys.stderr)
    terminal.tell(result.notes, "note")
    if allowance and (why := failures(result, allowance)):
        terminal.tell(why, "farout")
        raise typer.Exit(1)
    if allowance and result.spec.profile:
        terminal.tell([passed(result, allowance)], "farout")


@app.command(cls=TableCommand)
@with_options
def clean(
    options: Options,
    files: Files,
    output: Annotated[
        str, output_option("-o --output FILE", "Its ending sets the format; - is standard output.")
    ],
    action: Annotated[
        Action,
        output_option(
            "--action ACTION",
            "flag (the default) adds a column. drop removes the flagged rows, and extract keeps only them. "
            "blank empties the flagged cells, and cap moves them to their fences. "
            "fix makes the suggested corrections, and empties the codes for a missing value. "
            "decided does only what the recipe's decisions and verdicts say.",
            case_sensitive=False,
        ),
    ] = Action.flag,
    explain: Annotated[bool, output_option("--explain", "Add each row's score and reason.")] = False,
    log: Annotated[Path | None, output_option("--log FILE", "List each change, as CSV.")] = None,
    statement: Statement = False,
) -> None:
    """Write a copy with the outliers marked, fixed or removed.

    FILE is one or more files, a pattern, a folder, a postgresql:// address,
    - for standard input, or a sample such as sample:patients.

    Examples:
      farout clean data.csv -o marked.xlsx --explain
      farout clean data.csv -o kept.parquet --action drop
      farout clean data.csv -o fixed.csv --action fix --log changes.csv

    For a paper, with a log, a methods paragraph and a recipe; and to repeat it:
      farout clean data.csv -o clean.csv --action blank --log changes.csv \\
        --statement --save-recipe paper.toml
      farout clean data.csv -o again.csv --action blank --recipe paper.toml
    """
    from farout.clean import output as cleaning
    from farout.gating import require_cleanable
    from farout.io.atomic import check_destination
    from farout.io.opening import is_several

    options.check_recipe_path(files, output, log)
    inputs = [*options.inputs(files), options.recipe]
    cleaning.check_output(output, is_several=is_several(files), inputs=inputs, force=options.force)
    if log:
        check_destination(log, inputs=inputs, force=options.force)
    with terminal.results():
        with terminal.progress():
            result = _run(files, options)
            require_cleanable(result)
            recipe = options.to_save(result)
            changes = cleaning.clean(
                result, output, action.value, explain=explain, log=log, force=options.force
            )
            options.save(recipe, result)
        terminal.tell([change.reason for change in result.changes if change.breaking], "breaking")
        terminal.tell([*result.notes, *changes.notes], "note")
        terminal.tell([changes.summary])
        if result.comparison and not statement:
            terminal.tell([result.comparison.conclusion])
        if statement:
            from farout.report.summary import Summary

            paragraph = printable(Summary(result).paragraph(changes.summary))
            print(paragraph, file=sys.stderr if output == "-" else sys.stdout)


@app.command(cls=Command)
def methods() -> None:
    """List what each method is for, its threshold and its source."""
    from farout_tui.cli.printing import print_methods

    with terminal.results():
        print_methods()


@app.command(cls=Command)
def sql(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", hidden=True)],
    dialect: Annotated[
        str, typer.Option(metavar="NAME", help="duckdb, postgres, spark or sqlite.")
    ] = "duckdb",
    without_verdicts: Annotated[
        bool, typer.Option("--without-verdicts", help="Leave out the verdicts on single rows.")
    ] = False,
) -> None:
    """Print a recipe's frozen fences and rules as a WHERE condition.

    RECIPE is one that was saved with --freeze or --rule.
    """
    from farout.recipes.sql import left_out, where_condition
    from farout.recipes.storage import load_recipe

    with terminal.results():
        print(where_condition(spec := load_recipe(recipe), dialect, without_verdicts=without_verdicts))
    terminal.tell(left_out(spec), "note")


def _run(files: list[str], options: Options, *, is_gate: bool = False) -> "Result":
    from farout.analyzing import analyze, analyze_to_freeze
    from farout.gating import read_batch
    from farout.io.opening import read_given

    spec = options.spec(is_gate=is_gate)
    read = partial(read_given, files, spec.reading)
    table = read_batch(read, spec, files[0]) if is_gate else read()
    return (analyze_to_freeze if options.freeze else analyze)(table, spec)
