"""xz files, and zip archives with one table."""

import io
import lzma
import zipfile

import pytest

from farout import InputError

TABLE = b"a,b\n1,2\n3,4\n"


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.csv.xz", lzma.compress(TABLE)),
        ("data", lzma.compress(TABLE[:8]) + lzma.compress(TABLE[8:])),
        ("data.tsv.xz", lzma.compress(TABLE.replace(b",", b"\t"))),
        ("data.zip", zipped({"t.tsv": TABLE.replace(b",", b"\t")})),
        ("data.zip", zipped({"d/": "", "d/t.csv": TABLE, "__MACOSX/d/._t.csv": "x", "d/README.txt": "Hi"})),
        ("data.zip", zipped({"t.jsonl": '{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n'})),
    ],
    ids=range(6),
)
def test_read(read, name, content):
    table = read(content, name)
    assert (table.numbers("b").values.tolist(), table.notes) == ([2, 4], [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lzma.compress(TABLE)[:-20], "cut off"),
        (zipped({"a.csv": TABLE, "b.csv": TABLE}), "zip"),
        (zipped({"a.csv": TABLE * 99})[:40] + bytes(5) + zipped({"a.csv": TABLE * 99})[45:], "damaged"),
    ],
    ids=range(3),
)
def test_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_unpacking_has_a_limit(read, monkeypatch):
    monkeypatch.setattr("farout.io.unpacking.MAX_UNPACKED", 1 << 20)
    with pytest.raises(InputError, match="past the limit"):
        read(lzma.compress(TABLE * 300_000, preset=0))


def test_a_zip_with_a_password_says_so(read):
    data = bytearray(zipped({"a.csv": TABLE}))
    data[data.index(b"PK\1\2") + 8] |= 1  # the flag for encryption, in the zip's directory
    with pytest.raises(InputError, match="password"):
        read(bytes(data))
