"""What a cell holds, judged by its shape: the text with 9 for each digit, as in `$9,999.99`.

A column has few shapes, so each is examined once, in Python, however long the column is.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from farout.arrays import Ints
from farout.table import buffers
from farout.table.date_forms import MONTH, date_form
from farout.table.missing import is_missing

MINUS = "-−–"
FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%")

_LONGEST = 400  # the largest float, written in full
_SIGNS = "$¢£¥₠-₿￥￡"
CURRENCY = re.compile(
    rf"[A-Z]{{0,2}}[{_SIGNS}]|USD|EUR|GBP|CHF|JPY|CNY|INR|[CA]AD|AUD|NZD|[SND][EOK]K|PLN|BRL|MXN|ZAR|(?:kr|Rs|Rp|Fr)\.?"
)
_NUMERAL = re.compile(
    rf"""\s*(?P<open>\()?\s*(?P<sign>[{MINUS}+])?\s*
    (?:(?P<prefix>{CURRENCY.pattern})\s*(?P<inner_open>\()?(?P<inner_sign>[{MINUS}+])?)?
    (?P<digits>[09]+(?:[.,'’ \xa0\u202f\u2009][09]+)*(?P<even>[.,][-–](?![09]))?\.?|[.,][09]+)
    (?P<exponent>[eE][+\-−]?[09]+)?
    (?P<trailing>[\-−])?(?P<inner_close>\))?\s*
    (?P<suffix>(?:°\s?|[^\W\d_]|[{_SIGNS}%‰℃℉㎀-㏟/])(?:[^\W\d_]|[°%./·^{_SIGNS}]|(?<=[ms^])9){{0,11}})?
    (?P<last>[\-−])?\s*(?P<close>\))?[\s\0]*""",
    re.VERBOSE,
)
_NO_UNIT = re.compile(rf"st|nd|rd|th|e|[ap]\.?m\.?|{MONTH}\.?", re.IGNORECASE)
_INFINITY = re.compile(r"\s*([+\-−]?)(?:inf|infinity|∞)\s*", re.IGNORECASE)
_GROUPED = re.compile(r"9[09]{0,2}(?:(\D)[09]{3}(?:\1[09]{3})*|(?:,[09]{2})+,[09]{3})")  # or in lakhs
DURATION = re.compile(
    r" *(?P<minus>-)?(?:(?P<days>\d{1,6}) days?,? \+?)?"
    r"(?P<hours>\d{1,9}):(?P<minutes>\d\d):(?P<seconds>\d\d)(?:[.,](?P<fraction>\d{1,9}))? *",
    re.ASCII,
)


class Kind(Enum):
    MISSING = "missing"
    NUMBER = "number"
    DATE = "date"
    WORD = "word"
    OTHER = "other"  # such as <0.5 and #DIV/0!


VALUES = frozenset({Kind.NUMBER, Kind.DATE})


class Numeral(NamedTuple):
    """A shape that is a number under at least one decimal mark."""

    start: int  # of the digits
    digits: str  # with their separators
    exponent: str
    minus: str  # "" for a positive number; else "-", "−", "(" or "trailing"
    unit: str
    is_glued: bool  # whether letters touch the digits, as in 5A and 1Story, and so may be no unit

    def fits(self, decimal: str) -> bool:
        whole, _, fraction = self.digits.partition(decimal)
        return not fraction.strip("09") and (not whole.strip("09") or bool(_GROUPED.fullmatch(whole)))

    def places(self, decimal: str) -> int:
        return len(self.digits.partition(decimal)[2])

    def thousands(self, decimal: str) -> str:
        return self.digits.partition(decimal)[0].strip("09")[:1]

    @property
    def ambiguous(self) -> bool:
        """Whether it is one number with a decimal point, and another with a decimal comma."""
        return self.fits(".") and self.fits(",") and ("." in self.digits or "," in self.digits)


@lru_cache(4096)
def numeral(shape: str) -> Numeral | None:
    found = _NUMERAL.fullmatch(shape) if len(shape) <= _LONGEST else None
    if not found or _NO_UNIT.fullmatch(found["suffix"] or ""):
        return None
    is_word = (found["suffix"] or " ")[0].isalpha() and not CURRENCY.fullmatch(found["suffix"])
    if is_word and (found["trailing"] or found["digits"].endswith(".")):  # names, such as 6-MP and 3.NL
        return None
    opened = bool(found["open"]) + bool(found["inner_open"])
    signs = [sign for sign in (found["sign"], found["inner_sign"]) if sign]
    signs += ["trailing"] * (bool(found["trailing"]) + bool(found["last"])) + ["("] * opened
    if len(signs) > 1 or opened != bool(found["close"]) + bool(found["inner_close"]):
        return None
    digits = found["digits"].rstrip(MINUS)  # 12,- is a round sum
    unit = (found["prefix"] or "") + (found["suffix"] or "")
    minus, is_glued = "".join(signs).strip("+"), is_word and not shape[found.start("suffix") - 1].isspace()
    parsed = Numeral(found.start("digits"), digits, found["exponent"] or "", minus, unit, is_glued)
    return parsed if parsed.fits(".") or parsed.fits(",") else None


def infinity(shape: str) -> float | None:
    found = _INFINITY.fullmatch(shape)
    return found and (np.inf if found[1] in "+" else -np.inf)


@lru_cache(4096)
def kind(shape: str) -> Kind:
    text = shape.strip()
    if is_missing(text):
        return Kind.MISSING
    if numeral(shape) or infinity(shape):
        return Kind.NUMBER
    if len(text) <= _LONGEST and (date_form(text) or DURATION.fullmatch(text)):
        return Kind.DATE
    is_entry = re.match(r"[<>≤≥~]|#[A-Z/09]{3,}[!?]|#+$", text)
    return Kind.WORD if not is_entry and any(map(str.isalpha, text)) else Kind.OTHER


def narrowed(cells: pa.Array) -> pa.Array:
    """The cells with full-width digits made ordinary."""
    data = buffers.parts(cells)[1]
    if data.max(initial=0) < 0xEF or b"\xef\xbc" not in data.tobytes():
        return cells
    return buffers.strings([cell.translate(FULL_WIDTH) for cell in cells.to_pylist()])


def shaped(cells: pa.Array) -> pa.Array:
    """Each cell's shape. A leading zero stays, as it tells 0,123 from a number of thousands."""
    offsets, data = buffers.parts(cells)
    is_digit = (data - 48) < 10
    continues = np.zeros(len(data) + 1, bool)
    continues[1:] = is_digit | (data == ord(".")) | (data == ord(","))
    continues[offsets] = False
    is_digit &= continues[:-1] | (data != 48)
    return buffers.from_parts(offsets, data + is_digit * (57 - data))


def rows_by_shape(cells: pa.Array) -> Iterator[tuple[str, Ints]]:
    encoded = buffers.encoded(shaped(cells))
    codes = buffers.view(encoded.indices, np.int32)
    is_few = len(encoded.dictionary) < 1 << 16  # then the sort is a radix sort
    order = np.argsort(codes.astype(np.uint16) if is_few else codes, kind="stable")
    ends = [0, *np.cumsum(np.bincount(codes)).tolist()]
    for code, shape in enumerate(encoded.dictionary.to_pylist()):
        yield shape, order[ends[code] : ends[code + 1]]


def shapes_of(cells: Sequence[str]) -> list[str]:
    return list(shaped(narrowed(buffers.strings(cells))).to_pylist())


def kinds_of(cells: Sequence[str]) -> list[Kind]:
    return [kind(shape) for shape in shapes_of(cells)]
