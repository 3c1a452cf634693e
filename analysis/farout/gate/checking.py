"""The checks of `scan` that need no reference: codes for a missing value, and impossible dates."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farout.arrays import Ints, blocks, no_rows
from farout.gate.profile import rounded
from farout.scan import code
from farout.scan.columns import ScanColumns
from farout.scan.dates import check as dates
from farout.scan.dates.calendar import on_calendar
from farout.scan.dates.far_days import PLACEHOLDERS
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.block import Block
from farout.scoring.suspects import Suspects
from farout.spec import Profile, Spec
from farout.table import Table
from farout.table.groups import Groups
from farout.table.times import DAY


class Placeholders(NamedTuple):
    cells: int
    example: str


def with_checks(profile: Profile, tables: Sequence[Table]) -> Profile:
    """The profile with the checks switched on, and with the placeholders that good tables have too."""
    profile = replace(profile, checks=("code", "date"))
    columns = dict(profile.columns)
    for table in tables:
        for name, found in checked(table, profile, list(columns))[1].items():
            share = max(rounded(found.cells / table.rows), columns[name].placeholder or 0)
            columns[name] = replace(columns[name], placeholder=share)
    return replace(profile, columns=columns)


def checked(
    table: Table, profile: Profile, names: Sequence[str], skip: Collection[str] = ()
) -> tuple[list[Suspects], dict[str, Placeholders]]:
    """The suspect cells of these columns of the profile, and the placeholders in each."""
    kinds = [kind for kind in profile.checks if kind not in skip]
    if not kinds or not table.rows:
        return [], {}
    own = {table.find(name): name for name in names}
    measures = [name for name in own if profile.columns[own[name]].quantiles]
    days = [name for name in own if profile.columns[own[name]].holds == "dates"]
    columns = ScanColumns(measures, [], [], [], [], days, [*measures, *days], [*measures, *days])
    scan = Scan.of(Block(table, Groups.of(table, ())), Spec(), columns)
    found = [*code.fit(scan)(scan), *dates.find(scan)]
    suspects, rows = [], {name: _wrong_dates(table, name, kinds) for name in days}
    for each in found:
        if not isinstance(each, Suspects) or not each.column or each.kind not in kinds:
            continue
        was = profile.columns[own[each.column]]
        if each.kind == "code":
            cells = np.union1d(each.rows, each.explained)
            if was.zero and len(cells) and table.numbers(each.column).values[cells[0]] == 0:
                continue  # the good tables had zeros too, and `takeover` watches their share
            rows[each.column] = np.union1d(rows.get(each.column, no_rows()), cells)
        # A placeholder that good tables have is how the column says "unknown". Only its share is watched.
        if len(each.above(THRESHOLD)[0]) and not (each.kind == "code" and was.placeholder):
            suspects.append(each)
    return suspects, {
        own[name]: Placeholders(len(cells), table.cells([int(cells[0])])[0][table.place(name)].strip())
        for name, cells in rows.items()
        if len(cells)
    }


def _wrong_dates(table: Table, name: str, kinds: Collection[str]) -> Ints:
    """The rows of impossible or placeholder dates, however many. `scan` would take a flood for normal."""
    if not (read := on_calendar(table, name)):
        return no_rows()
    found = [np.array([row for row, _ in read.unreadable.items()] if "date" in kinds else [], np.intp)]
    for block in blocks(table.rows) if "code" in kinds else ():
        found.append(block.start + np.flatnonzero(np.isin(np.floor(read.values[block] / DAY), PLACEHOLDERS)))
    return np.sort(np.concatenate(found))
