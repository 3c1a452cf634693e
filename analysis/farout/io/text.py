"""A text file's encoding. The bytes stay as they are wherever separators and digits are ASCII."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from farout.errors import InputError
from farout.io.storage import Stored, spool
from farout.messages import Option, overrulable

HEAD = 64 << 10
MAX_RECORD = 64 << 20
_UNICODE = "utf-8,utf-8-sig,utf-16,utf-16-le,utf-16-be,utf-32"
# A table has too few words to tell code pages apart: with any other in the list, Western files are misread.
_USUAL = f"{_UNICODE},cp1252"
# In other encodings than these, a quote, a line end or a comma need not be its ASCII byte.
_READ_IN_PLACE = re.compile(r"utf-8|ascii|cp125\d|iso8859-\d+|gb\w+|shift_jis|euc_\w+|cp9(32|49)")
_MARKED = {"utf-16": ("utf-16-le", "utf-16-be"), "utf-32": ("utf-32-le", "utf-32-be")}
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_NON_ASCII_WORD = re.compile(r"[A-Za-z]{0,12}[^\0-\x7f\ufeff](?:\w|[^\0-\x7f]){0,12}")
_MOST_CONTROLS = 0.02  # as a share of the bytes of text


class Text:
    def __init__(self, stored: Stored, encoding: str | None, notes: list[str]) -> None:
        """`encoding` may list several to choose from, with commas between them."""
        self.stored, self.name, self._notes = stored, stored.name, notes
        self._choices = (encoding or _USUAL).split(",")
        codec_names = [_codec_name(choice) for choice in self._choices]
        self._encoding = None if codec_names[1:] else codec_names[0]
        self.original: str | None = None  # the file's encoding, if `stored` is a copy in UTF-8
        self._noticed = b""
        head = stored.read(0, HEAD)
        if b"\0" in head and not self._encoding:
            self._detect(head)
        self.notice(head if len(head) < HEAD else head[: max(head.rfind(b"\n"), 0) or None])
        if not _READ_IN_PLACE.fullmatch(self.encoding):
            # With the byte order spelled out, the mark is a character like any other, and is written back.
            orders = _MARKED.get(self.encoding, (self.encoding,))
            self.original = next((o for o in orders[1:] if head.startswith("\ufeff".encode(o))), orders[0])
            self.stored, self._encoding = spool(self._in_utf8(stored, self.original), self.name), "utf-8"
            head = self.stored.read(0, HEAD)
        if _is_binary(head[:4096]):
            raise InputError(
                f"{self.name} is binary, not a table that farout reads. Save it as CSV, Parquet or xlsx."
            )
        self.start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0

    @property
    def encoding(self) -> str:
        return self._encoding or "utf-8"

    @property
    def is_double_byte(self) -> bool:
        """Whether the second byte of a character may look like a letter or a `|`."""
        return not self.encoding.startswith(("utf", "ascii", "cp125", "iso"))

    @property
    def digest_encoding(self) -> str:
        """The encoding of the digests in recipes of formats 1 and 2, which must never change."""
        for encoding in ("utf-8", "cp1252", "latin-1") if self._noticed else ():
            with suppress(UnicodeError):
                self._noticed.decode(encoding)
                return encoding
        return self.encoding

    def notice(self, data: bytes) -> None:
        """Settle the encoding by the first part of the file that is more than plain ASCII."""
        if not self._encoding and not data.isascii():
            self._noticed = data
            self._detect(data)

    def _detect(self, data: bytes) -> None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data), include_encodings=self._choices, compat_names=False)
        self._encoding = _codec_name(found["encoding"] or "utf-8")  # None is for binary data
        if self._encoding != "utf-8":
            word = _NON_ASCII_WORD.search(self.decode(data))
            sample = f", which gives the word {word[0]!r}" if word else ""
            self._notes.append(overrulable(f"Assumed the encoding {self._encoding}{sample}", "encoding"))

    def decode(self, data: bytes, errors: str = "replace") -> str:
        return data.decode(self.encoding, errors)

    def as_utf8(self, data: bytes) -> bytes:
        return data if self.encoding == "utf-8" or data.isascii() else self.decode(data).encode()

    def in_original_encoding(self, pieces: Iterable[bytes | memoryview]) -> Iterable[bytes | memoryview]:
        if not self.original:
            return pieces
        return codecs.iterencode(codecs.iterdecode(map(bytes, pieces), "utf-8"), self.original, "replace")

    def line_at(self, offset: int) -> int:
        """The number, from 1, of the line that holds this byte."""
        feeds = returns = 0
        for piece in self.stored.pieces(offset):
            feeds, returns = feeds + piece.count(b"\n"), returns + piece.count(b"\r")
        return 1 + (feeds or returns)

    def too_long(self, offset: int) -> InputError:
        limit = f"longer than the limit of {MAX_RECORD >> 20} MB"
        return InputError(f"Line {self.line_at(offset):,} of {self.name} is {limit}. Is it a table?")

    def _in_utf8(self, stored: Stored, encoding: str) -> Iterator[bytes]:
        try:
            yield from (text.encode() for text in codecs.iterdecode(stored.pieces(), encoding))
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {encoding} throughout: it is damaged, or needs another ",
                Option("encoding"),
                ".",
            ) from error


def encodings_for(text: str) -> str | None:
    """The encodings of a file that holds this text, such as a recipe's names. None for the usual ones."""
    letters = "".join(filter(str.isalpha, text))
    for code_page in ("cp1252", "cp1250", "cp1251"):
        with suppress(UnicodeError):
            letters.encode(code_page)
            return None if code_page == "cp1252" else f"{_UNICODE},{code_page}"
    return f"{_UNICODE},gb18030,cp932,cp949"


def _is_binary(start: bytes) -> bool:
    controls = len(_CONTROL.findall(start))
    return controls > max(_MOST_CONTROLS * len(start), 2) or start.startswith(bytes(4))


def _codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(f"No encoding named {encoding!r}. Try utf-8, utf-16 or cp1252.") from error
    return codecs.lookup(encoding).name.removesuffix("-sig")
