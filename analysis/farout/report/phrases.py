"""Settings, scores and figures, as every report and the explorer write them."""

import math

import numpy as np

from farout.findings import Finding
from farout.result import Impact, Result
from farout.scoring.scores import Hits
from farout.spec import Spec
from farout.wording import figure, listing, number, numbers_apart, share


def setting(spec: Spec, threshold: float) -> str:
    text = f"{spec.method} {threshold:.12g}" + (" frozen" if spec.is_frozen else "")
    return f"{text} by {listing(spec.by)}" if spec.by else text


def flagged(rows: int, of: int) -> str:
    return f"{rows:,} flagged ({share(rows, of)})" if rows else "0 flagged"


def score(value: float) -> str:
    """Past a thousand, a higher score tells the reader nothing more."""
    return "-" if math.isnan(value) else f"{value:.2f}" if value < 1000 else ">999"


def change(before: float, after: float) -> str:
    return figure(before) if figure(before) == figure(after) else f"{figure(before)} → {figure(after)}"


def impact(of: Impact) -> str:
    return f"mean {change(of.mean, of.mean_without)}, sd {change(of.sd, of.sd_without)}"


def span(lower: float, upper: float) -> str:
    return " to ".join(numbers_apart(lower, upper))


def code(finding: Finding) -> str:
    """A code for a missing value, as it would be typed."""
    return f"{finding.value:.12g}" if isinstance(finding.value, float) else str(finding.value)


def distinct_values(result: Result, hits: Hits) -> str:
    """The different values of some findings. A check scores equal values alike, so few need wording."""
    _, firsts = np.unique(hits.scores + 1j * hits.scorers, return_index=True)
    values = dict.fromkeys(finding.value for finding in result.explain(hits[np.sort(firsts)]))
    return listing([number(value, 10) if isinstance(value, float) else str(value) for value in values])
