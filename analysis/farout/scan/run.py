"""Runs the checks that suit a table, each in the light of those before it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from farout.arrays import Ints
from farout.errors import InputError, unknown
from farout.scan.check import Check
from farout.scan.scan import LIMIT, Scan
from farout.scoring.block import Block
from farout.scoring.column_method import ColumnMethod
from farout.scoring.method import Judge, Method
from farout.scoring.scores import Scorer, Scores
from farout.spec import Spec
from farout.table import Table
from farout.wording import listing
from farout.work import advance, in_parallel


@dataclass(frozen=True, kw_only=True)
class ScanMethod(Method):
    looks_at = "everything"
    uses = ("by", "order", "only", "skip")
    by_column = True

    checks: Callable[[], Sequence[Check]]
    fencing: ColumnMethod  # judges alone when the fences are frozen
    fenced: bool = True

    def resolve(self, table: Table, spec: Spec) -> Spec:
        if not spec.only and not spec.skip:  # a frozen run then never loads the checks
            return super().resolve(table, spec)
        kinds = list(dict.fromkeys(kind for check in self.checks() for kind in check.kinds))
        only, skip = (tuple(kind.strip().casefold() for kind in given) for given in (spec.only, spec.skip))
        for kind in sorted({*only, *skip} - {*kinds}):
            raise unknown("kind of finding", kind, kinds)
        spec = replace(spec, only=only, skip=skip)
        if not any(map(spec.seeks, kinds)):
            raise InputError("--only and --skip leave nothing to look for.")
        return super().resolve(table, spec)

    def run(self, table: Table, spec: Spec) -> Scores:
        if spec.fences:
            scores = self.fencing.run(table, spec)
            return replace(scores, run_notes=[], facts={"checked": ["values beyond the frozen fences"]})
        scan, checks = Scan(table, spec), self.checks()
        found: dict[Check, list[Scorer]] = {}
        for done, check in enumerate(checks):
            advance("Checking", done / len(checks))
            is_wanted = any(map(spec.seeks, check.kinds))
            scorers = list(check.run(scan)) if is_wanted or check.is_needed else []
            for scorer, rows in zip(scorers, _set_aside(scan, check, scorers), strict=True):
                key = check.kinds[0], scorer.column
                scan.flagged[key] = np.concatenate([scan.flagged.get(key, rows[:0]), rows])
            if is_wanted and scorers:
                found[check] = [scorer for scorer in scorers if scorer.column in (*scan.judged, None)]
        for check in filter(lambda check: check.is_general, found):
            for scorer in found[check]:
                scorer.excuse(scan.excused.get(scorer.column or "", np.empty(0, np.intp)))
        scorers = _in_telling_order(found)
        if not scorers and not scan.measures and not (spec.only or spec.skip):
            raise scan.nothing_to_check()
        if not found:
            scan.notes.append("None of the chosen checks applies to this table")
        measured = [name for name in scan.judged if name in scan.measures]
        facts = {"checked": [check.seeks for check in found]}
        return Scores(scan.judged, scorers, scan.groups, measured, scan.notes, facts)

    def learn(self, table: Table, spec: Spec) -> Judge:
        if spec.fences:
            return super().learn(table, spec)
        scan, checks = Scan(table, spec), self.checks()
        sample = Block(table, scan.categories | scan.keys, scan.groups, scan.measures)
        learned = {}
        for check in checks:
            if check.learn and (any(map(spec.seeks, check.kinds)) or check.is_needed):
                learned[check] = check.learn(scan)
                _set_aside(sample, check, list(learned[check](sample)))
        covered = {kind for check in learned for kind in check.kinds if spec.seeks(kind)}
        left_out = dict.fromkeys(k for c in checks for k in c.kinds if spec.seeks(k) and k not in covered)
        measured = [name for name in scan.judged if name in scan.measures]
        if not covered or not measured:
            kinds = listing([kind for check in checks if check.learn for kind in check.kinds])
            raise InputError(
                f"Nothing here judges a row alone: that takes a measurement, and one of {kinds}."
            )
        return Judge(partial(_judge, learned, spec, scan.judged, measured), list(left_out))


def _judge(
    learned: Mapping[Check, Callable[[Block], Iterable[Scorer]]],
    spec: Spec,
    judged: Sequence[str],
    measured: Sequence[str],
    block: Block,
) -> Scores:
    found = {}
    for check, judge in learned.items():
        _set_aside(block, check, scorers := list(judge(block)))
        if any(map(spec.seeks, check.kinds)):
            found[check] = [scorer for scorer in scorers if scorer.column in (*judged, None)]
    return Scores(judged, _in_telling_order(found), block.groups, measured)


def _in_telling_order(found: dict[Check, list[Scorer]]) -> list[Scorer]:
    telling = [c for c in found if not c.is_general] + [c for c in reversed(found) if c.is_general]
    return [scorer for check in telling for scorer in found[check]]


def _set_aside(scan: Scan | Block, check: Check, scorers: Sequence[Scorer]) -> list[Ints]:
    """Gives each scorer's flagged rows."""
    flagged = list(in_parallel(lambda scorer: scorer.above(LIMIT)[0], scorers, "Flagging", len(scorers)))
    for scorer, rows in zip(scorers, flagged, strict=True):
        if scorer.column in scan.measures:
            scan.measures[scorer.column].set_aside(rows, as_codes=check.kinds == ("code",))
    return flagged
