"""The default method. It runs the checks that suit a table, and merges what they find."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from farout.errors import InputError, unknown
from farout.messages import Message, Option
from farout.methods.auto import method as auto
from farout.scan.check import Check, Finder
from farout.scan.checks import all_checks
from farout.scan.columns import ScanColumns, read_columns
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Flagged, Scan
from farout.scoring.block import Block
from farout.scoring.columns import ScoredColumn
from farout.scoring.method import Fitted, Method
from farout.scoring.scores import Scorer, Scores
from farout.scoring.suspects import Suspects
from farout.scoring.threshold import Threshold
from farout.spec import Spec
from farout.table import Table
from farout.table.groups import Groups
from farout.wording import listing
from farout.work import advance, over_columns

Found = dict[Check, list[Scorer]]


@dataclass(frozen=True, kw_only=True)
class ScanMethod(Method):
    looks_at = "everything"
    uses = ("by", "order", "only", "skip")
    by_column = True

    def resolve(self, table: Table, spec: Spec) -> Spec:
        if not spec.only and not spec.skip:  # a frozen run then never loads the checks
            return super().resolve(table, spec)
        kinds = list(dict.fromkeys(kind for check in all_checks() for kind in check.kinds))
        only, skip = (tuple(kind.strip().casefold() for kind in given) for given in (spec.only, spec.skip))
        for kind in sorted({*only, *skip} - {*kinds}):
            raise unknown("kind of finding", kind, kinds)
        spec = replace(spec, only=only, skip=skip)
        if not any(map(spec.seeks, kinds)):
            raise InputError(Option("only"), " and ", Option("skip"), " leave nothing to look for.")
        return super().resolve(table, spec)

    def run(self, table: Table, spec: Spec) -> Scores:
        if spec.fences:
            return replace(
                auto.METHOD.run(table, spec), facts={"checked": ["values beyond the frozen fences"]}
            )
        scan = _read(table, spec, by_row=False)
        found = _run_checks(scan, _needed(spec), lambda check, now: check.fit(now))
        if not any(found.values()) and not scan.measures and not (spec.only or spec.skip):
            raise _nothing_to_check(scan)
        return _merged(scan, found)

    def fit_sample(self, table: Table, spec: Spec) -> Fitted:
        if spec.fences:
            return auto.METHOD.fit_sample(table, spec)
        scan, checks = _read(table, spec, by_row=True), [check for check in _needed(spec) if check.by_row]
        covered = {kind for check in checks for kind in check.kinds if spec.seeks(kind)}
        if not covered or not any(name in scan.measures for name in scan.judged):
            kinds = listing([kind for check in all_checks() if check.by_row for kind in check.kinds])
            raise InputError(
                f"Nothing here judges a row alone: that takes a measurement, and one of {kinds}."
            )
        finders: dict[Check, Finder] = {}
        _run_checks(scan, checks, lambda check, now: finders.setdefault(check, check.fit(now)))
        sought = dict.fromkeys(kind for check in all_checks() for kind in check.kinds if spec.seeks(kind))
        return Fitted(partial(_score, finders, spec, scan.columns), [k for k in sought if k not in covered])


def _read(table: Table, spec: Spec, *, by_row: bool) -> Scan:
    columns = read_columns(table, spec)
    return Scan.of(Block(table, Groups.of(table, spec.by)), spec, columns, by_row=by_row)


def _needed(spec: Spec) -> list[Check]:
    return [check for check in all_checks() if check.is_needed or any(map(spec.seeks, check.kinds))]


def _score(finders: Mapping[Check, Finder], spec: Spec, columns: ScanColumns, block: Block) -> Scores:
    scan = Scan.of(block, spec, columns, by_row=True)
    return _merged(scan, _run_checks(scan, list(finders), lambda check, now: finders[check]))


def _run_checks(scan: Scan, checks: Sequence[Check], finder: Callable[[Check, Scan], Finder]) -> Found:
    """Each in turn, on what the earlier ones have not flagged. Gives the scorers of those that applied."""
    found = {}
    for done, check in enumerate(checks):
        advance("Checking", done / len(checks))
        scan = scan.with_measures(check.derives(scan)) if check.derives else scan
        scorers = list(finder(check, scan)(scan))
        rows = over_columns(lambda scorer: scorer.above(THRESHOLD)[0], scorers, "Flagging", scan.table.rows)
        scan = scan.after(
            Flagged(s.kind or check.kinds[0], s.column, own, check.voids, s.partner(s.column or ""))
            for s, own in zip(scorers, rows, strict=True)
        )
        if scorers and any(map(scan.spec.seeks, check.kinds)):
            found[check] = [scorer for scorer in scorers if _is_wanted(scan, scorer)]
    return found


def _is_wanted(scan: Scan, scorer: Scorer) -> bool:
    return scorer.column in (*scan.columns.named, None) and (not scorer.kind or scan.spec.seeks(scorer.kind))


def _merged(scan: Scan, found: Found) -> Scores:
    """The particular checks come first, so they word a cell that a general one flags too.

    A general check's finding is dropped where a particular one explains the cell.
    """
    particular = [scorer for check in found if not check.is_general for scorer in found[check]]
    general = [scorer for check in reversed(found) if check.is_general for scorer in found[check]]
    # A check may have drawn a column's fences anew, and the last ones hold.
    fenced = {scorer.column: scorer for scorer in reversed(general) if isinstance(scorer, ScoredColumn)}
    general = [s for s in general if not isinstance(s, ScoredColumn) or s is fenced[s.column]]
    for own in [*particular, *general]:
        if isinstance(own, Suspects) and own.column and len(own.explained):
            general = [s.excusing(own.explained) if s.column == own.column else s for s in general]
    measured = [name for name in scan.judged if name in scan.measures]
    notes = [] if found else ["None of the chosen checks applies to this table"]
    facts = {"checked": list(dict.fromkeys(check.seeks for check in found))}
    # An identifier is among the examined columns only if something is odd in it.
    scorers = [
        s for s in (*particular, *general) if s.column in (*scan.judged, None) or len(s.above(LOWEST_KEPT)[0])
    ]
    columns = list(dict.fromkeys([*scan.judged, *(scorer.column for scorer in scorers if scorer.column)]))
    keys = dict.fromkeys(scan.columns.numbered, "looks like an identifier")
    return Scores(columns, scorers, scan.groups, measured, notes, facts, keys)


def _nothing_to_check(scan: Scan) -> InputError:
    columns = listing([f"{name!r} ({scan.table.why_skipped(name)})" for name in scan.judged], 3)
    if scan.spec.columns:
        advice = Message("Choose others with ", Option("columns"))
    else:
        advice = Message("Check ", Option("sep"), " and ", Option("header_row"))
    lack = "has no numeric measurement, nor enough dates or labels to check"
    return InputError(f"{scan.table.name} {lack}: {columns}. ", advice, ".")


METHOD = ScanMethod(
    name="scan",
    purpose="whatever a careful person would find",
    source="farout's own checks",
    statement="cells that scored above {threshold} in a scan for {checked}",
    on_freezing="A frozen scan checks fences, rules, codes and dates. Its other checks don't run",
    all_clear="No outliers in {columns}. Looked for {checked}.",
    threshold=Threshold(THRESHOLD, "oddness, where 5 is the most that an honest value should have"),
    params=auto.METHOD.params,
    fenced=True,
)
