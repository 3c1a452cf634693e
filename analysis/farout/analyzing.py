"""From a table and a spec to a result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from farout.errors import InputError
from farout.findings import Change
from farout.methods import find_method
from farout.recipes.decisions import Decided
from farout.recipes.skipping import checked_pairs, silenced, whole_kinds
from farout.recipes.upgrading import upgraded
from farout.result import Result
from farout.scoring.scores import Scores
from farout.scoring.suspects import Suspects
from farout.spec import Spec
from farout.table import Table
from farout.table.columns import fold_label


def analyze(table: Table, spec: Spec, *, to_freeze: bool = False) -> Result:
    """Decisions apply first. The method and the rules judge what they leave, and verdicts overrule all."""
    spec, changes = upgraded(table, spec), list[Change]()
    decisions = Decided(table)
    if spec.decisions:  # sqlglot and DuckDB are loaded only for a run with conditions
        from farout.recipes.deciding import decide

        decisions = decide(table, spec.decisions, changes if spec.is_frozen else None)
    judged, scorers = decisions.table, decisions.scorers()
    if spec.rules:
        from farout.recipes.rules import prepare_rules

        prepare_rules(judged, spec.rules, is_gate=spec.is_frozen)
    pairs = checked_pairs(spec.skip, None if spec.is_frozen else table)
    has_purpose = to_freeze or bool(spec.rules or spec.decisions or spec.model)
    spec, scores, found = _scored(judged, replace(spec, skip=whole_kinds(spec.skip)), has_purpose=has_purpose)
    if spec.rules:
        from farout.recipes.rules import check_rules

        breaks = check_rules(judged, spec.rules, decisions.remaining, is_gate=spec.is_frozen)
        scorers += [
            own for own in breaks.scorers if ("rule", fold_label(own.column or "")) not in silenced(pairs)
        ]
        changes += breaks.changes
    # A column that is gone, or holds another type, is told once: by the profile, if that has it.
    told = {fold_label(own.column or "") for own in found if own.kind in ("missing", "type")}
    changes = [own for own in changes if fold_label(own.column or "") not in told]
    spec = replace(spec, skip=(*spec.skip, *pairs))
    result = Result(
        judged, spec, with_scorers(scores, scorers), changes=[*found, *changes], _decisions=decisions
    ).decided(spec.verdicts)
    _ = result.comparison  # a bad model must stop the run before anything is written
    return result


analyze_to_freeze = partial(analyze, to_freeze=True)


def resolved(table: Table, spec: Spec) -> Spec:
    """The spec with its names checked, and spelled as the table spells them."""
    own = find_method(spec.method).resolve(table, replace(spec, skip=whole_kinds(spec.skip)))
    return replace(own, skip=(*own.skip, *checked_pairs(spec.skip, table)))


def _scored(table: Table, spec: Spec, *, has_purpose: bool) -> tuple[Spec, Scores, Sequence[Change]]:
    """A table may give the default method nothing to judge, and still have a profile or rules."""
    if spec.is_frozen:
        from farout.gate.replaying import replay

        return replay(table, spec)
    method = find_method(spec.method)
    spec = method.resolve(table, spec)
    try:
        scores = method.run(table, spec)
    except InputError:
        if not has_purpose or not table.rows or spec.method != Spec().method:
            raise
        if any(name in spec.columns or not spec.columns for name in table.measurements()):
            raise
        from farout.gate.replaying import no_scores

        return spec, no_scores(table), ()
    assert spec.threshold is not None
    return spec, scores.with_placeholders(method.threshold.as_score(spec.threshold)), ()


def with_scorers(scores: Scores, scorers: Sequence[Suspects]) -> Scores:
    """They come first, so that they word a cell that the method flags too."""
    if not scorers:
        return scores
    columns = dict.fromkeys([*scores.columns, *filter(None, (own.column for own in scorers))])
    return replace(scores, columns=list(columns), scorers=[*scorers, *scores.scorers])
