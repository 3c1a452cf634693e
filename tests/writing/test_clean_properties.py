"""Random tables in random dialects: the right values are read, and only the right bytes change."""

import contextlib
import random
from typing import NamedTuple

import numpy as np
import pytest

from farout import InputError
from farout.analyzing import analyze
from farout.clean.output import clean
from farout.clean.plan import ACTIONS
from farout.io.opening import read_table
from farout.spec import Spec

LIMITS = Spec("range", ("v",), params={"max": 5000})
WORDS = ["plain", "Köln", "a, b", "x;y|z", "two\nlines", "cr\r\nlf\n", 'say "hi"', '"', "tab\there", "NA", ""]
STRAY = ['5" pipe', '"Big" Joe', '"unclosed', 'a "b" c']  # written with no quotes around them


class Sample(NamedTuple):
    top: str
    rows: list[list[str]]  # fields, as written
    after: list[str]  # each row's line end
    fillers: list[str]  # blank lines below each row
    sep: str
    encoding: str
    values: list[float]
    words: list[str]

    def text(self, change=lambda row, fields, end: (fields, end)):
        lines = (change(row, *pair) for row, pair in enumerate(zip(self.rows, self.after, strict=True)))
        body = "".join(
            self.sep.join(fields) + end + filler
            for (fields, end), filler in zip(lines, self.fillers, strict=True)
        )
        return (self.top + body).encode(self.encoding)


def make_sample(seed, length=None):
    chance = random.Random(seed)
    sep, end = chance.choice(",;\t|"), chance.choice(["\n", "\r\n", "\r"])
    decimal, thousands = chance.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")])
    pattern, quote_all = chance.choice(["{}", "{}", "${}", "{} kg"]), chance.random() < 0.2

    def field(cell):
        needs = quote_all or any(mark in cell for mark in (sep, '"', "\n", "\r"))
        return '"' + cell.replace('"', '""') + '"' if needs else cell

    rows, values, words = [], [], []
    for row in range(length or chance.randint(4, 120)):
        value = chance.randint(-99_999, 620_000) / 100 if row < 3 or chance.random() > 0.1 else np.nan
        typed = f"{value:,.2f}".translate({ord(","): thousands, ord("."): decimal})
        word = chance.choice(STRAY if seed % 2 and chance.random() < 0.2 else WORDS)
        written = word if word in STRAY else field(word)
        rows.append(
            [field(f"r{row}"), written, field("" if np.isnan(value) else pattern.format(typed)), field("end")]
        )
        values.append(value)
        words.append(word)
    top = (
        chance.choice(["", f"Monthly report{end}{end}", f"sep={sep}{end}"])
        + sep.join(["key", "word", "v", "last"])
        + end
    )
    fillers = [chance.choice(["", "", "", "", "", end, sep * 3 + end, f" {end}"]) for _ in rows]
    after = [end] * len(rows)
    if chance.random() < 0.3:
        after[-1] = fillers[-1] = ""
    encoding = chance.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])
    return Sample(top, rows, after, fillers, sep, encoding, values, words)


@pytest.mark.parametrize(
    ("seed", "length"), [*((seed, None) for seed in range(150)), (150, 4000), (151, 4000)]
)
def test_random_tables(tmp_path, monkeypatch, seed, length):
    if not length:  # so that chunks end at every kind of place
        monkeypatch.setattr("farout.io.delimited.text_table.CHUNK", 64 + seed)
        monkeypatch.setattr("farout.io.delimited.text_table.CHUNK_PER_COLUMN", 0)
    sample = make_sample(seed, length)
    (path := tmp_path / "in.csv").write_bytes(sample.text())
    table = read_table(path)
    np.testing.assert_array_equal(table.numbers("v").values, sample.values)
    assert [row[1] for row in table.cells(range(table.rows))] == sample.words
    labels = table.labels("word")
    assert [labels.names[code] for code in labels.codes] == [word.strip() for word in sample.words]

    def written(action):
        clean(result, output := tmp_path / f"{action}.csv", action)
        return output.read_bytes()

    result, far = analyze(table, LIMITS), [value > 5000 for value in sample.values]
    assert written("drop") == sample.text(lambda row, fields, end: ([], "") if far[row] else (fields, end))
    assert written("blank") == sample.text(
        lambda row, f, end: ([*f[:2], "" if far[row] else f[2], f[3]], end)
    )
    flagged = sample._replace(top=sample.top.replace("last", f"last{sample.sep}outlier"))
    assert written("flag") == flagged.text(lambda row, fields, end: ([*fields, str(far[row]).lower()], end))
    written("cap")
    np.testing.assert_array_equal(
        read_table(tmp_path / "cap.csv").numbers("v").values, np.minimum(sample.values, 5000)
    )


@pytest.mark.parametrize("seed", range(300))
def test_random_damage_gives_a_result_or_a_clear_error(tmp_path, seed):
    chance = random.Random(seed)
    data = bytearray(make_sample(seed, chance.randint(1, 15)).text())
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(data) + 1)
        junk = chance.choice([b"", b'"', b"\n", b"\r", b",", b";", b" ", b"\0", chance.randbytes(3)])
        data[start : start + chance.choice([0, 1, 1, 9, 999])] = junk
    (path := tmp_path / "in.csv").write_bytes(data)
    with contextlib.suppress(InputError):
        table = read_table(path)
        result = analyze(table, Spec("iqr"))
        assert len(table.cells(range(table.rows))) == len(result.flagged)
        clean(
            result, tmp_path / "out.csv", chance.choice(ACTIONS), explain=seed % 2, log=tmp_path / "log.csv"
        )
    assert path.read_bytes() == data
