"""What to do, as one frozen value. Options, recipes and the explorer all produce it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal

from farout.errors import InputError, unknown

Params = Mapping[str, int | float | str]
Holds = Literal["numbers", "labels", "dates", "text"]
ColumnLimit = Literal[
    "blank", "unreadable", "takeover", "repeated", "unseen", "scale", "drift", "placeholder"
]
ColumnChange = Literal[ColumnLimit, "missing", "type", "unit", "sign", "category", "date", "key"]
TableLimit = Literal["repeated", "groups"]


class FromRecipe(str):
    """A table or query that a recipe holds, and that the user has not given. Such a query is never run."""


@dataclass(frozen=True)
class ReadOptions:
    """Overrules what the reader works out; None leaves the decision to the reader."""

    sep: str | None = None  # one character, "tab", "space" (aligned text) or "none" (one column)
    decimal: str | None = None  # "." or ","; the other one then separates thousands
    encoding: str | None = None
    header_row: int | None = None  # the line with the column names, from 1; 0 for no header
    header_lines: int | None = None  # lines from there to the data: 2 with a second row of names or units
    footer_rows: int | None = None  # rows of totals or notes below the data; 0 keeps them all
    sheet: str | None = None  # a name, or a number from 1
    missing: tuple[str, ...] = ()  # further codes for a missing value
    date_order: str | None = None  # "dmy" or "mdy"
    plain_numbers: bool = False  # cells with units, thousands separators or (12) are unreadable
    exact_labels: bool = False  # labels that differ in case or spaces are different groups
    keep_empty_rows: bool = False  # rows of bare separators count as rows
    table: str | None = None  # of a database; a lone one needs no naming
    query: str | None = None  # or the SELECT whose rows are the table


@dataclass(frozen=True)
class Fence:
    """Values beyond these bounds are flagged. `group` has a label for each `by` column."""

    column: str
    lower: float
    upper: float
    group: tuple[str, ...] = ()
    follows: bool = False  # it gives way where the column has drifted as a whole, as a series does


@dataclass(frozen=True)
class Verdict:
    """A person's decision on one row or cell. The row is known by its content and not by its place."""

    action: Literal["keep", "drop", "correct"]
    column: str
    value: float | str = field(compare=False)  # the cell of `column`, which narrows the search for the row
    digest: str  # of the row's values in `columns`
    copy: int = 1  # which one, among identical rows
    copies: int = 1
    text: str | None = None  # what a correction puts in the cell of `column`; "" empties it
    columns: tuple[str, ...] = field(default=(), hash=False)  # all that the table had; none before format 3


@dataclass(frozen=True)
class Decision:
    """What to do with the cells of a column wherever a condition holds, in this table and in later ones."""

    column: str
    where: str
    action: Literal["keep", "drop", "blank", "set"]
    to: str | int | float | None = None  # for "set": an expression, such as `weight / 1000`

    def __post_init__(self) -> None:
        if self.action not in ("keep", "drop", "blank", "set"):
            raise unknown("action", self.action, ["keep", "drop", "blank", "set"])
        if (self.action == "set") == (self.to is None):
            raise InputError("A decision to `set` needs a `to`, and no other decision has one.")

    def __str__(self) -> str:
        return f"{self.action} {self.column}{'' if self.to is None else f' to {self.to}'} where {self.where}"


@dataclass(frozen=True)
class ColumnProfile:
    """What a column was like. A fact that is left out is not compared."""

    role: str | None = None  # "identifier", if it is one. Earlier releases wrote every role
    holds: Holds | None = None
    unit: str | None = None
    blank: float | None = None  # a share of the rows
    unreadable: float | None = None  # of the cells that are not blank
    placeholder: float | None = None  # of the rows. Left out, it is 0 to a profile that has `checks`
    commonest: float | None = None  # this and the other shares are of the values
    repeated: float | None = None
    zero: float | None = None
    quantiles: tuple[float, ...] = ()  # of the values other than 0: the middles of equal parts
    decimals: float | None = None
    wanders: bool = False  # it is a series, so that its level and shares differ widely between files
    growth: float | None = None  # by how much its level may move in a day, as a share
    earliest: date | None = None  # of the dates that advance with each delivery
    keys: tuple[str, ...] = ()  # the labels that every delivery had
    sizes: tuple[float, ...] = ()  # for each of the keys, as a multiple of the median key's; 0 if unknown
    labels: Mapping[str, float] = field(default_factory=dict)  # the common ones
    limits: Mapping[ColumnLimit, float] = field(default_factory=dict)  # in place of farout's own
    allow: tuple[ColumnChange, ...] = ()  # these are only reported


@dataclass(frozen=True)
class Profile:
    """What a table was like, to tell how another differs."""

    rows: int
    min_rows: int | None = None
    max_rows: int | None = None
    per_file: bool = False  # these numbers of rows are for each file, where a table has several
    repeated: float | None = None  # the share of rows that repeat another
    groups: float | None = None  # the share of rows in groups that have no fences
    growth: float | None = None  # by how much the number of rows may rise in a day, as a share
    checks: tuple[Literal["code", "date"], ...] = ()  # those of scan's that are run on each table
    limits: Mapping[TableLimit, float] = field(default_factory=dict)
    allow: tuple[Literal[ColumnChange, "groups", "rows"], ...] = ()  # in any column
    columns: Mapping[str, ColumnProfile] = field(default_factory=dict)
    needs_masking: bool = False  # its labels came from a table and not from a recipe, so are saved as digests


@dataclass(frozen=True)
class Spec:
    method: str = "scan"
    columns: tuple[str, ...] = ()  # empty means every measurement
    by: tuple[str, ...] = ()
    threshold: float | None = None  # None means the method's default
    params: Params = field(default_factory=dict, hash=False)
    label: str | None = None
    order: str | None = None
    model: str | None = None  # a formula, whose effects are compared with and without the outliers
    only: tuple[str, ...] = ()  # the kinds of finding to look for; empty means all
    skip: tuple[str, ...] = ()  # a kind, or KIND:COLUMN
    rules: tuple[str, ...] = ()  # conditions that must hold
    decisions: tuple[Decision, ...] = ()
    reading: ReadOptions = ReadOptions()
    fences: tuple[Fence, ...] = ()  # when frozen, these are used in place of a fit
    verdicts: tuple[Verdict, ...] = ()
    profile: Profile | None = field(default=None, hash=False)

    @property
    def is_frozen(self) -> bool:
        return bool(self.fences or self.profile)

    def seeks(self, kind: str) -> bool:
        return kind not in self.skip and (kind in self.only or not self.only)


METHOD_OPTIONS = ("label", "order", "only", "skip")  # these only some methods heed
_GENERAL_OPTIONS = ("method", "columns", "by", "threshold", "params", "rules", "model")
OPTIONS = (*_GENERAL_OPTIONS, *METHOD_OPTIONS, *vars(ReadOptions()))


def overrule(spec: Spec, /, *, may_refit: bool = True, **options: Any) -> Spec:
    """The spec with some of the OPTIONS changed. None leaves one as it is; `params` and `rules` add up.

    Another method starts from its own threshold and parameters. Options that call for another fit set
    aside what was frozen, which a gate must refuse: the table under test would become its own measure.
    """
    given = {name: value for name, value in options.items() if value is not None}
    if given.keys() & {"table", "query"}:  # either takes the place of both
        given = {"table": None, "query": None} | given
    reading = replace(spec.reading, **{name: given.pop(name) for name in vars(spec.reading) if name in given})
    implied = "squash" if "label" in given and replace(spec, model=None) == Spec() else spec.method
    method = _folded(str(given.pop("method", implied)))
    base = spec if method == spec.method else replace(spec, method=method, threshold=None, params={})
    params = {**base.params, **given.pop("params", {})}
    rules = tuple(dict.fromkeys((*spec.rules, *given.pop("rules", ()))))
    changed = replace(base, **given, params=params, rules=rules, reading=reading)
    if not spec.is_frozen or fits_alike(spec, changed):
        return changed
    if not may_refit:
        raise InputError(
            "These options would set the frozen recipe aside and fit again on the table under test. "
            "Leave out any other method, threshold, parameter, column or group, or freeze again with it."
        )
    return replace(changed, fences=(), profile=None)


def fits_alike(frozen: Spec, other: Spec) -> bool:
    """Whether the fences of one spec still serve another. Fences belong to the fit that made them."""
    fenced = {fence.column.casefold() for fence in frozen.fences}
    fenced.update(map(_folded, frozen.profile.columns if frozen.profile else ()))
    return (
        (frozen.method, frozen.threshold, frozen.params) == (other.method, other.threshold, other.params)
        and list(map(_folded, frozen.by)) == list(map(_folded, other.by))
        and fenced.issuperset(map(_folded, other.columns))
    )


def _folded(name: str) -> str:
    return name.strip().casefold()
