"""How much of a table its frozen fences can judge."""

from collections.abc import Iterator

import numpy as np

from farout.arrays import count_codes
from farout.findings import Change
from farout.gate.measuring import measure
from farout.gate.shares import percent
from farout.spec import Spec
from farout.table import Table
from farout.table.columns import label_folding
from farout.table.groups import Groups
from farout.wording import listing

# With no profile, nothing says how sparse a column used to be, so these are wide.
MOSTLY, NEARLY_ALL = 0.5, 0.9


def unfenced_groups(table: Table, spec: Spec) -> tuple[float, str]:
    """The share of the rows whose group has no fences, and a sentence on them."""
    fold = label_folding(spec.reading)
    groups, known = Groups.of(table, spec.by), {tuple(map(fold, fence.group)) for fence in spec.fences}
    sizes = count_codes(groups.codes, groups.count)
    largest = np.argsort(-sizes, kind="stable").tolist()
    unseen = [group for group in largest if tuple(map(fold, groups.labels(group))) not in known]
    share = int(sizes[unseen].sum()) / table.rows
    examples = listing([repr(groups.title(group)) for group in unseen[:3]])
    some = f"such as {examples}" if unseen[3:] else examples
    return share, f"{listing(spec.by)}: {percent(share)} of rows are in groups with no frozen fences, {some}"


def barely_judged(table: Table, spec: Spec) -> Iterator[Change]:
    """What a recipe with fences and no profile can tell of the table as a whole."""
    fenced = measure(table, {fence.column: "numbers" for fence in spec.fences})
    for name, column in fenced.columns.items():
        if (unreadable := len(column.unreadable)) > MOSTLY * (unreadable + column.filled):
            share = percent(unreadable / table.rows)
            yield Change(
                "unreadable", name, True, f"{name}: {share} of cells are not numbers, and go unjudged"
            )
        elif column.blank >= NEARLY_ALL * table.rows:
            share = percent(column.blank / table.rows)
            yield Change("blank", name, True, f"{name}: {share} of cells are blank, and go unjudged")
    if spec.by and (unseen := unfenced_groups(table, spec))[0] >= MOSTLY:
        yield Change("groups", spec.by[0], True, unseen[1])
