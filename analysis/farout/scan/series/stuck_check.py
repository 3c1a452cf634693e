"""Readings that freeze, in a series that otherwise varies."""

from collections import defaultdict
from collections.abc import Iterable

from farout.findings import Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import Scan
from farout.scan.series.episodes import LEAST, Episodes, Span, Stretch, batches, points, varying_columns
from farout.scan.series.stuck import FEWEST_CHANGES, stuck_runs
from farout.scoring.scores import Scorer
from farout.table.times import YEAR


def find(scan: Scan) -> Iterable[Scorer]:
    timeline = scan.timeline
    # Yearly figures come from no instrument: one that holds still is a policy, an index or an estimate.
    if not timeline or timeline.clock.is_yearly or (timeline.seconds or 0) > YEAR / 2:
        return
    spans: dict[str, list[Span]] = {name: [] for name in varying_columns(scan)}
    together: defaultdict[tuple[int, int], list[tuple[str, Span]]] = defaultdict(list)
    for name in spans:
        for batch in batches(scan, name, FEWEST_CHANGES):
            for series, start, stop, strength in stuck_runs(batch.values, LEAST):
                # The first of the run is the last true reading.
                rows, value = batch.rows[series, start + 1 : stop], float(batch.values[series, start])
                reason = f"stuck at {scan.measures[name].show(value)} for {stop - start:,} readings"
                whose = timeline.groups.suffix(int(rows[0])).replace("for", "of", 1)
                why = Finding.of(name, value, reason + whose, "stuck")
                spans[name].append(Span(rows, float(points(strength)), why))
                together[int(rows[0]), int(rows[-1])].append((reason, spans[name][-1]))
    stretches = defaultdict(list)
    for (first, last), same in together.items():
        (reason, span), *others = sorted(same, key=lambda each: -each[1].score)
        stretch = Stretch("stuck", first, last, span.score, reason)
        stretches[span.why.column].append(stretch.along_with([other.why.column for _, other in others]))
    for name, own in spans.items():
        yield Episodes.of(scan.measures[name], timeline, own, stretches[name])


CHECK = Check(kinds=("stuck",), seeks="stuck readings", fit=needs_no_fit(find))
