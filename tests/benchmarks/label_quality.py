"""How well and how fast `squash` names labels changed in place, beside cleanlab.

It takes the held-out tables with 5% changed. `--all` adds other shares and the other tables.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

import farout
from tests.benchmarks.label_peer import MODELS, kept_issues, timed
from tests.benchmarks.label_tables import SHARES, r_tables, shared_tables, spoiled
from tests.benchmarks.measuring import heading, line
from tests.conftest import SHARED


def measures(wrong, flags, scores, seconds):
    return {
        "F1": f1_score(wrong, flags) if wrong.any() else np.nan,
        "AP": average_precision_score(wrong, scores) if wrong.any() else np.nan,
        "good": np.count_nonzero(flags & ~wrong),
        "seconds": seconds,
    }


def squash(table):
    result = farout.detect(table, method="squash", label="label")
    return result.flagged, np.nan_to_num(result.scores), result


def trial(name, share, table, wrong):
    flags, scores, result, seconds = timed(squash, table)
    found = {"squash": (flags, scores, seconds)}
    found |= {model: kept_issues(table, model) for model in MODELS}
    suggested = [wrong[finding.row - 1] for finding in result.top() if finding.suggested]
    return {
        **{(key, who): value for who in found for key, value in measures(wrong, *found[who]).items()},
        ("case", "name"): name,
        ("case", "share"): share,
        ("case", "estimate"): result.facts["wrong_share"],
        ("case", "suggested"): len(suggested),
        ("case", "rightly"): sum(suggested),
    }


def report(title, cases):
    trials = pd.DataFrame([trial(*case) for case in cases])
    trials.columns = pd.MultiIndex.from_tuples(trials.columns)
    columns = "F1", "Average precision", "Good rows flagged", "CPU, s", "Estimated", "Suggestions"
    heading(f"{title} (squash / cleanlab with {' / with '.join(MODELS)})", "Changed", *columns)
    for share, some in trials.groupby(trials.case.share):
        means = (
            " / ".join(f"{mean:.3f}" for mean in some[key].mean()) if share else "" for key in ("F1", "AP")
        )
        seconds = " / ".join(f"{total:.1f}" for total in some.seconds.sum())
        good = " / ".join(f"{total:,}" for total in some.good.sum())
        suggestions = f"{some.case.rightly.sum()} of {some.case.suggested.sum()}"
        line(f"{share:.0%}", *means, good, seconds, f"{some.case.estimate.mean():.1%}", suggestions)
    at_five = trials[trials.case.share == 0.05]
    ahead = {
        key: (at_five[key].squash >= at_five[key][list(MODELS)].max(axis=1)).sum() for key in ("F1", "AP")
    }
    print(
        f"\nAt 5%, squash matches or beats both in F1 on {ahead['F1']} of {len(at_five)} tables, and in "
        f"average precision on {ahead['AP']}. It names no changed label on {(at_five.F1.squash == 0).sum()}."
    )


def cases(tables, shares):
    return (case for name, table in tables.items() for case in spoiled(name, table) if case[1] in shares)


if __name__ == "__main__":
    everything = "--all" in sys.argv
    squash(next(iter(r_tables(held_out=True).values())))  # imports are not timed
    report("Held-out tables", cases(r_tables(held_out=True), SHARES if everything else [0.05]))
    if everything:
        report("Tables that guided the design", cases(r_tables(held_out=False), SHARES))
        if SHARED.is_dir():
            report("../shared/labels, which did too", shared_tables())
