"""Subtotals and totals: rows that look like them, and are the sums of rows above them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, blocks
from farout.io.delimited.records import ALIGNED, Chunk, Dialect, Records, fitted
from farout.io.text import Text
from farout.messages import overrulable
from farout.table.shapes import Kind, kinds_of
from farout.table.source import Row
from farout.wording import count

_SUM_WORDS = (
    *("total", "totals", "totale", "totaal", "totaux", "sum", "suma", "somme"),
    *("summe", "zwischensumme", "gesamt", "gesamtsumme", "insgesamt", "ergebnis", "gesamtergebnis"),
    *("итого", "итог", "всего", "合計", "合计", "总计", "小計", "小计", "합계", "소계"),
)
_SUM = f"(?:grand |sub ?)?(?:{'|'.join(_SUM_WORDS)})"
_LABEL = re.compile(
    rf"\W*(?:(?:.*\W)?(?P<sum>{_SUM})(?:\W.*)?|(?P<all>overall|all)|(?P<mean>average|avg|mean)"
    r"|(?P<other>count|median|min|max|minimum|maximum|sd|std|stdev))\W*",
    re.IGNORECASE,
)
_BARE_SUM = rf"(?i)\W*{_SUM}\W*"
_MOST_LAST_TOTALS = 6
_LABEL_COLUMNS, _LONGEST_LABEL = 8, 60
_ROWS_ABOVE = 20  # these show whether a column is usually filled
_MOST_MISSES = 1000  # when so many suspects have not added up, their label is a category
_FEW_ROWS, _FEW_FOR_A_MEAN = 5, 7  # with no more, one column may add up by chance
_LABELLED_SLACK, _UNLABELLED_SLACK = 2e-3, 1e-5  # the most that rounding may explain, as a share of the sum
_BEYOND_CHANCE = 100  # a sum of so many steps of its last digit is seldom hit by accident
_DECIMALS = re.compile(r"[.,](\d+)\D*$")
_WHOLE_TABLE = 1 << 30  # as a level, above that of any subtotal


class Label(NamedTuple):
    column: int
    text: str
    claim: str  # "sum", "mean", or "other", which is taken only beside one of those
    word: str


class TotalSigns(NamedTuple):
    """What marks a total in one file."""

    words: frozenset[str]
    width: int  # of the table
    last_rows: int  # how many at the end look like totals
    empty_column: int | None  # if the last row has no label: the column where the others have theirs


def total_signs(first_rows: Sequence[Row], last_rows: Sequence[Row], width: int = 0) -> TotalSigns:
    """To seek every word would slow every file, so only "total" and those in these rows are sought."""
    last: list[Label] = []
    while len(last) < min(_MOST_LAST_TOTALS, len(last_rows) - 1) and (
        label := label_of(last_rows[-len(last) - 1])
    ):
        last.append(label)
    if all(label.claim == "other" for label in last):
        last = []
    labels = [*last, *filter(None, sum_labels([*first_rows, *last_rows]))]
    words = frozenset({"total", *(label.word for label in labels if "total" not in label.word.lower())})
    column = _empty_column(last_rows[: len(last_rows) - len(last)])
    return TotalSigns(words, width, len(last) + (column is not None), column)


def _empty_column(rows: Sequence[Row]) -> int | None:
    if len(rows) < 4 or Kind.NUMBER not in kinds_of(rows[-1]):
        return None
    for column in (column for column, cell in enumerate(rows[-1]) if not cell.strip()):
        above = kinds_of([row[column] for row in rows[-_ROWS_ABOVE:-1] if column < len(row)])
        if 3 * above.count(Kind.MISSING) < len(above) and (column == 0 or Kind.NUMBER not in above):
            return column
    return None


def label_of(row: Row) -> Label | None:
    for column, cell in enumerate(row[:_LABEL_COLUMNS]):
        if len(cell) < _LONGEST_LABEL and (found := _LABEL.fullmatch(cell)) and (claim := found.lastgroup):
            return Label(column, cell, "sum" if claim == "all" else claim, found[claim])
    return None


def sum_labels(rows: Sequence[Row]) -> list[Label | None]:
    """Each row's label, if that has a word for a sum."""
    text = " ".join(cell for row in rows for cell in row[:_LABEL_COLUMNS]).lower()
    if not any(word in text for word in _SUM_WORDS):
        return [None] * len(rows)
    return [label if label and re.fullmatch(_BARE_SUM, label.word) else None for label in map(label_of, rows)]


def says_total(row: Row) -> bool:
    """Whether the label is a word for a sum and no more."""
    return bool((label := label_of(row)) and re.fullmatch(_BARE_SUM, label.text))


def places_of(word: bytes, data: bytes) -> Ints:
    """Where the word starts, in either case. Several times as quick as `re`, and other threads can run."""
    if word[1:2].lower() not in data and word[1:2].upper() not in data:
        return np.empty(0, int)
    letters, text = np.frombuffer(word, np.uint8) | 32, np.frombuffer(data, np.uint8)
    reach, found = min(len(word) - 1, 2), [np.empty(0, int)]
    for block in blocks(len(text), 1 << 18):  # small blocks stay in the processor's cache
        lowered = text[block.start : block.stop + reach] | 32
        if (hits := (lowered[:-reach] == letters[0]) & (lowered[reach:] == letters[reach])).any():
            found.append(block.start + np.flatnonzero(hits))
    places = np.concatenate(found)
    for step, letter in enumerate(letters):
        places = places[text.take(places + step, mode="clip") | 32 == letter]
    return places


class Suspect(NamedTuple):
    """A row that looks like a total."""

    row: int  # in its chunk
    offset: int  # in the file
    cells: Row
    label: Label | None

    @property
    def name(self) -> str:
        return self.label.text if self.label else ""

    @property
    def is_statistic(self) -> bool:
        return self.label is not None and self.label.claim != "sum"


class _Agreement(NamedTuple):
    """How a suspect's numbers compare with a group of rows."""

    rows: float
    numbers: int
    sums: int  # how many of the numbers are their column's sum
    means: int
    is_beyond_chance: bool

    def fits(self, label: Label | None) -> bool:
        if not label or (self.rows == 1 and label.claim == "sum"):
            return 0 < self.sums == self.numbers
        if label.claim == "mean":  # a row named Average may well be near the mean, so it takes more
            return 0 < self.means == self.numbers and (self.means > 1 or self.rows > _FEW_FOR_A_MEAN)
        # Some columns, such as shares and prices, have no sum.
        is_enough = self.is_beyond_chance or 2 * (self.sums + self.means) >= self.numbers
        return label.claim == "sum" and self.sums > 0 and is_enough

    def is_firm(self, suspect: Suspect, is_last: bool) -> bool:
        """Whether the fit proves a total with no other beside it. A product's name may have "Total" in it."""
        if self.sums + self.means < self.numbers:
            return self.rows > 2 and (is_last or says_total(suspect.cells))
        is_plain = self.rows > 2 and says_total(suspect.cells)
        return is_last or is_plain or self.is_beyond_chance or self.rows > _FEW_ROWS


class _Match(NamedTuple):
    depth: int  # of the group, among those that are open
    agreement: _Agreement
    is_without_misses: bool  # whether it takes leaving out the suspects that did not add up


def find_suspects(
    chunk: Chunk,
    text: Text,
    dialect: Dialect,
    signs: TotalSigns,
    rows: Records | None = None,
    is_wanted: Callable[[int], bool] | None = None,
) -> Iterator[Suspect]:
    """The chunk's suspects, of those whose offsets are wanted by the time that their turn comes."""
    data, empty = chunk.data, signs.empty_column
    places = [places_of(word.encode(text.encoding, "replace"), data) for word in signs.words]
    if empty is None and not any(map(len, places)):
        return
    rows = rows or dialect.rows(data, chunk.quotes)
    found = np.searchsorted(rows.starts, np.concatenate(places), "right") - 1
    if empty is not None and dialect.sep == ALIGNED:
        found = np.arange(len(rows.starts))
    elif empty is not None:
        full = np.flatnonzero(dialect.field_counts(data, rows) > empty)
        starts, stops = dialect.field_spans(data, rows.where(full), np.full(len(full), empty))
        found = np.append(found, full[stops - starts <= len('""')])
    for row in sorted(set(found.tolist()) - {-1}):
        start = int(rows.starts[row])
        if is_wanted and not is_wanted(chunk.offset + start):
            continue
        cells = fitted(dialect.cells(text.decode(data[start : rows.stops[row]])), signs.width)
        if (label := label_of(cells)) or (empty is not None and not cells[empty].strip()):
            yield Suspect(row, chunk.offset + start, cells, label)


class Ledger:
    """Running sums of the numeric columns, against which each suspect is checked in the order of the file."""

    def __init__(self, columns: Sequence[int], value_columns: Collection[int], last_totals: int) -> None:
        """`last_totals` is the offset of the last rows that look like totals."""
        self._columns, self._value_columns, self._last_totals = columns, value_columns, last_totals
        # A suspect that does not add up is a miss: a row, or a wrong total. The sums are kept both ways.
        self._sums = np.zeros((2, *_summary(np.empty((len(columns), 0))).shape))
        self._starts = [(_WHOLE_TABLE, self._sums)]  # where the open group of each level began
        self._after_miss = self._sums
        self._row_above = np.full(len(columns), np.nan)
        self._run: list[Suspect] = []  # the suspects directly above
        self._spans: dict[int, float] = {}  # for each total's offset, how many rows it sums up; inf for all
        self._suspects: list[Suspect] = []
        self._doubtful: set[int] = set()  # the offsets of labelled rows that may add up by chance

    def wants(self, offset: int) -> bool:
        """After too many misses, only the last rows are still checked."""
        return len(self._suspects) <= _MOST_MISSES + 2 * len(self._spans) or offset >= self._last_totals

    def add(self, values: Floats, suspects: Iterable[Suspect]) -> None:
        """Take the next chunk, whose `values` have a line for each column."""
        done = 0
        for suspect in suspects:
            self._add_rows(values[:, done : suspect.row])
            self._check(suspect, values[:, suspect.row])
            done = suspect.row + 1
        self._add_rows(values[:, done:])

    def _add_rows(self, values: Floats) -> None:
        if values.shape[1]:
            with np.errstate(all="ignore"):
                self._sums, self._row_above, self._run = self._sums + _summary(values), values[:, -1], []

    def _check(self, suspect: Suspect, values: Floats) -> None:
        is_last = suspect.offset >= self._last_totals
        above = self._spans.get(self._run[-1].offset) if self._run else None
        is_appended = above and (suspect.is_statistic or above == np.inf)  # a count, or the total with tax
        if found := self._group_summed(suspect, values):
            depth, agreement, is_without_misses = found
            rows = agreement.rows
            level = self._starts[depth + 1][0] + 1 if depth + 1 < len(self._starts) else 0
            self._starts = [*(start for start in self._starts if start[0] > level), (level, self._sums)]
            self._after_miss = self._sums
            if not suspect.label and rows <= _FEW_ROWS and np.isfinite(values).sum() < 2:
                rows = 1  # it proves as little as a row that equals the one above
            self._spans[suspect.offset] = np.inf if is_last and depth == 0 and rows > 1 else rows
            if suspect.label and not agreement.is_firm(suspect, is_last):
                self._doubtful.add(suspect.offset)
            if is_without_misses:  # such as a count above the last sum
                self._spans |= {o.offset: rows for o in self._run if is_last and o.is_statistic}
        elif is_appended or self._stands_for_a_value(suspect):
            self._spans[suspect.offset] = 2
        else:
            summary = _summary(values[:, None])
            with np.errstate(all="ignore"):
                self._sums = self._after_miss = self._sums + np.stack([summary, np.zeros_like(summary)])
        self._run.append(suspect)
        self._suspects.append(suspect)

    def _group_summed(self, suspect: Suspect, values: Floats) -> _Match | None:
        """The innermost open group that the suspect sums up."""
        starts = [(depth, sums) for depth, (_, sums) in enumerate(self._starts)][::-1]
        starts.append((len(self._starts) - 1, self._after_miss))
        cells = [suspect.cells[column] for column in self._columns]
        for is_without_misses in (False, True):
            for depth, start in starts:
                with np.errstate(all="ignore"):
                    summary = (self._sums - start)[int(is_without_misses)]
                agreement = _agreement(suspect.label, cells, values, summary, self._row_above)
                if agreement.fits(suspect.label):
                    return _Match(depth, agreement, is_without_misses)
        return None

    def _stands_for_a_value(self, suspect: Suspect) -> bool:
        """Whether the row starts with `Total` where the others have a number or a date."""
        label = suspect.label
        if not label or label.column not in self._value_columns:
            return False
        return says_total(suspect.cells) and not "".join(suspect.cells[: label.column]).strip()

    def totals(self) -> tuple[list[int], list[str]]:
        """The offsets of the totals, and notes."""
        times = Counter(suspect.name for suspect in self._suspects)
        proved = [suspect for suspect in self._suspects if suspect.offset in self._spans]
        proofs = Counter(suspect.name for suspect in proved)

        def is_sure(suspect: Suspect) -> bool:
            """A label that mostly doesn't add up is a category, and does so only by chance."""
            is_grand = self._spans[suspect.offset] == np.inf and not suspect.is_statistic
            return is_grand or 2 * proofs[suspect.name] > times[suspect.name]

        offsets = [suspect.offset for suspect in proved if is_sure(suspect)]
        # A row may well equal the one above. One that may add up by chance needs another total beside it.
        of_several = [offset for offset in offsets if self._spans[offset] > 1]
        if len(of_several) < 2 and self._doubtful.issuperset(of_several):
            offsets = []
        notes: list[str] = [overrulable(f"Left out {count(len(offsets), 'row')} of totals", "footer_rows", 0)]
        notes = notes if offsets else []
        for last in self._run[-1:]:
            if says_total(last.cells) and last.offset not in offsets[-1:] and times[last.name] == 1:
                doubt = "The last row is labelled as a total but is not the sum of the others"
                notes.append(overrulable(f"{doubt}, so it is data", "footer_rows", 1))
        return offsets, notes


def _summary(values: Floats) -> Floats:
    """For each column: its sum, how many numbers it has, and how many of those are not 0."""
    is_finite = np.isfinite(values)
    finite = np.where(is_finite, values, 0)
    return np.array([finite.sum(axis=1), is_finite.sum(axis=1), np.count_nonzero(finite, axis=1)])


def _agreement(
    label: Label | None, cells: Row, values: Floats, summary: Floats, row_above: Floats
) -> _Agreement:
    claims = sums = means = 0
    is_beyond_chance = False
    for cell, claimed, above, (total, amount, nonzero) in zip(
        cells, values.tolist(), row_above.tolist(), summary.T.tolist(), strict=True
    ):
        if not np.isfinite(claimed):
            continue
        # The total is rounded as it is shown, and may be the sum of values that were rounded too.
        decimals = _DECIMALS.search(cell)
        step = 10.0 ** -min(len(decimals[1]), 15) if decimals else 1.0
        most = abs(total) * (_LABELLED_SLACK if label else _UNLABELLED_SLACK)
        slack = abs(total) * 1e-9 + min(step * amount**0.5, most)
        is_sum = total != 0 and abs(claimed - total) <= slack and (label is not None or nonzero > 2)
        is_mean = amount > 1 and abs(claimed - total / amount) <= step * 0.51
        if is_sum or claimed != above or (label and label.claim == "mean"):  # a repeat may be a key
            claims, sums, means = claims + 1, sums + is_sum, means + is_mean
        is_beyond_chance |= is_sum and nonzero > 2 and abs(total) > _BEYOND_CHANCE * step
    return _Agreement(summary[1].max(initial=0), claims, sums, means, is_beyond_chance)
