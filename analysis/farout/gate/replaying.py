"""A frozen spec, applied to another table."""

from dataclasses import replace

from farout.findings import Change
from farout.gate.comparing import compare
from farout.gate.coverage import barely_judged
from farout.gate.following import followed
from farout.methods import find_method
from farout.scoring.scores import Scores
from farout.spec import Spec
from farout.table import Table
from farout.table.columns import fold_label
from farout.table.groups import Groups
from farout.wording import listing


def replay(table: Table, spec: Spec) -> tuple[Spec, Scores, list[Change]]:
    """The spec as the table spells it, the scores by its fences, and how the table has changed."""
    method = find_method(spec.method)
    if not spec.profile:
        spec = method.resolve(table, spec)
        return spec, method.run(table, spec), list(barely_judged(table, spec))
    changes, usable, lost = compare(table, spec)
    usable = method.resolve(table, usable)
    scores = method.run(table, usable) if usable.fences else no_scores(table)
    broken = {fold_label(change.column or "") for change in changes if change.breaking}
    following = {f.column for f in usable.fences if f.follows and fold_label(f.column) not in broken}
    if following and (fences := followed(table, usable, scores, following)) != usable.fences:
        moved = sorted({fence.column for fence in set(fences) - set(usable.fences)})
        scores = method.run(table, replace(usable, fences=fences))
        note = f"The fences of {listing(moved)} gave way to drift, as `follows` in the recipe allows"
        scores = replace(scores, run_notes=[*scores.run_notes, note])
    # What this table lacks stays in the spec, which may be saved again.
    by = usable.by or spec.by
    return replace(usable, columns=spec.columns, by=by, fences=(*usable.fences, *lost)), scores, changes


def no_scores(table: Table) -> Scores:
    return Scores([], [], Groups.of(table, ()), [], facts={"checked": ["changes in the table as a whole"]})
