"""How well `squash` names labels changed in place, beside cleanlab."""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

import farout
from tests.benchmarks.label_peer import MODELS, kept_issues
from tests.benchmarks.label_tables import TUNING, UNSEEN, r_tables, shared_tables
from tests.benchmarks.measuring import heading, line
from tests.conftest import SHARED


def measures(wrong, flags, scores):
    return {
        "F1": f1_score(wrong, flags) if wrong.any() else np.nan,
        "AP": average_precision_score(wrong, scores) if wrong.any() else np.nan,
        "good": np.count_nonzero(flags & ~wrong),
    }


def trial(name, share, table, wrong):
    result = farout.detect(table, method="squash", label="label")
    found = {"squash": (result.flagged, np.nan_to_num(result.scores))}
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
    columns = "F1", "Average precision", "Good rows flagged", "Tables with more", "Estimated", "Suggestions"
    heading(f"{title} (squash / cleanlab with {' / with '.join(MODELS)})", "Changed", *columns)
    for share, some in trials.groupby(trials.case.share):
        means = (
            " / ".join(f"{mean:.3f}" for mean in some[key].mean()) if share else "" for key in ("F1", "AP")
        )
        more = some.case.name[some.good.squash > some.good[list(MODELS)].min(axis=1)]
        good = " / ".join(f"{total:,}" for total in some.good.sum())
        suggestions = f"{some.case.rightly.sum()} of {some.case.suggested.sum()}"
        line(f"{share:.0%}", *means, good, ", ".join(more), f"{some.case.estimate.mean():.1%}", suggestions)
    at_five = trials[trials.case.share == 0.05]
    print("\nF1 at 5%:", ", ".join(map("{} {:.2f}".format, at_five.case.name, at_five.F1.squash)))


if __name__ == "__main__":
    if SHARED.is_dir():
        report("../shared/labels", shared_tables())
    report("Other tables that guided the design", r_tables(TUNING))
    report("Unseen tables", r_tables(UNSEEN))
