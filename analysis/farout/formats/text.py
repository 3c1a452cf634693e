"""A text file's encoding. The bytes stay as they are wherever separators and digits are ASCII."""

import codecs
import re
from collections.abc import Iterator, Sequence

from farout.errors import InputError
from farout.formats.storage import Stored, spool

HEAD = 64 << 10
_NARROW = ("utf_8", "cp1252", "latin_1")  # in order of preference
_WIDE = ("utf_16", "utf_16_le", "utf_16_be", "utf_32")
_ASCII_SAFE = re.compile(r"utf-8|ascii|cp125\d|iso8859-\d+")
_MARKED = {"utf-16": ("utf-16-le", "utf-16-be"), "utf-32": ("utf-32-le", "utf-32-be")}
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")


class Text:
    def __init__(self, stored: Stored, encoding: str | None, notes: list[str]) -> None:
        self.stored, self.name, self._notes = stored, stored.name, notes
        self._encoding = encoding and _known(encoding)
        self.original: str | None = None  # the file's encoding, if `stored` is a copy in UTF-8
        head = stored.read(0, HEAD)
        self.notice(_whole_characters(head), _WIDE if b"\0" in head else ())
        if not _ASCII_SAFE.fullmatch(self.encoding):
            # With the byte order spelled out, the mark is a character like any other, and is written back.
            orders = _MARKED.get(self.encoding, (self.encoding,))
            self.original = next((o for o in orders[1:] if head.startswith("\ufeff".encode(o))), orders[0])
            self.stored, self._encoding = spool(self._in_utf8(stored, self.original), self.name), "utf-8"
            head = self.stored.read(0, HEAD)
        if len(_CONTROL.findall(head[:4096])) > max(len(head[:4096]) / 50, 2) or head[:4] == bytes(4):
            raise InputError(
                f"{self.name} is binary, not a table that farout reads. Save it as CSV, Parquet or xlsx."
            )
        self.start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0

    @property
    def encoding(self) -> str:
        return self._encoding or "utf-8"

    def notice(self, data: bytes, wide: Sequence[str] = ()) -> None:
        """Settle the encoding by the first part of the file that is more than plain ASCII."""
        if self._encoding or (data.isascii() and not wide):
            return
        from charset_normalizer import from_bytes

        # The ranking can't be trusted on a few accents in a table of numbers, so it only
        # decides for or against the wide encodings.
        matches = from_bytes(data, cp_isolation=[*_NARROW, *wide], threshold=100, preemptive_behaviour=False)
        best = matches.best()
        possible = {name for match in matches for name in match.could_be_from_charset}
        if best and best.encoding in wide and (best.bom or re.search("[\r\n]", str(best))):
            self._encoding = _known(best.encoding)
        else:
            self._encoding = _known(next((name for name in _NARROW if name in possible), "utf_8"))
        if self._encoding != "utf-8":
            self._notes.append(f"Read the text as {self._encoding} (--encoding overrules)")

    def decode(self, data: bytes, errors: str = "replace") -> str:
        return data.decode(self.encoding, errors)

    def line_at(self, offset: int) -> int:
        """The number, from 1, of the line that holds this byte."""
        feeds = returns = 0
        for piece in self.stored.pieces(offset):
            feeds, returns = feeds + piece.count(b"\n"), returns + piece.count(b"\r")
        return 1 + (feeds or returns)

    def _in_utf8(self, stored: Stored, encoding: str) -> Iterator[bytes]:
        try:
            yield from (text.encode() for text in codecs.iterdecode(stored.pieces(), encoding))
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {encoding} throughout: it is damaged, or needs another --encoding."
            ) from error


def _whole_characters(head: bytes) -> bytes:
    """The head, cut where no encoding is in the middle of a character."""
    cuts = range(HEAD - 4, 0, -4) if len(head) == HEAD else ()
    return head[: next((cut for cut in cuts if head[cut : cut + 2].isascii()), None)]


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(f"No encoding named {encoding!r}. Try utf-8, utf-16 or cp1252.") from error
    return codecs.lookup(encoding).name.removesuffix("-sig")
