"""A row is called a repeat only if its cells are those of an earlier row."""

import numpy as np
import pandas as pd
import pytest

import farout
from farout.scan import duplicate
from farout.stats.repeats import text_hashes
from farout.table import buffers


def repeated_rows(data):
    findings = farout.detect(data, only=["duplicate"]).top()
    return [finding.row for finding in findings if finding.reason.startswith("repeats row")]


def with_twins(column, twins):
    """A table whose last rows are alike in all but this column, where they have these cells."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(4, 1, (len(column), 3)).round(2), columns=["price", "weight", "km"])
    frame = frame.iloc[[*range(len(column) - 1), *[-1] * len(twins)]].reset_index(drop=True)
    return frame.assign(cell=[*column[:-1], *twins])


def test_long_addresses_that_differ_are_kept(shared):
    assert not repeated_rows(shared / "cases" / "long-urls.csv")


def test_rows_whose_hashes_collide_are_told_apart(monkeypatch):
    monkeypatch.setattr(duplicate, "text_hashes", lambda offsets, _: np.diff(offsets).astype(np.uint64))
    notes = [f"parcel {number} was left with a neighbour" for number in range(100, 400)]
    assert not repeated_rows(with_twins(notes, ["left at the front door", "left at the other door"]))
    assert repeated_rows(with_twins(notes, ["left at the front door"] * 2)) == [301]


def test_times_that_no_float_tells_apart():
    times = list(pd.date_range("2026-01-01", periods=300, freq="37s", unit="ns"))
    assert not repeated_rows(with_twins(times, [times[-1], times[-1] + pd.Timedelta(1, "ns")]))
    assert repeated_rows(with_twins(times, [times[-1]] * 2)) == [301]


def test_a_copy_may_be_spelled_otherwise():
    assert repeated_rows(with_twins(["north", "south"] * 150, ["south", "South "])) == [301]


@pytest.mark.parametrize(
    "form", ["https://example.com/catalogue/item{}", "11111111{}", "{}", "x" * 300 + "{}" + "y" * 300]
)
def test_texts_have_equal_hashes_just_where_they_are_equal(form):
    texts = [*(form.format(number) for number in range(20_000)), ""]
    hashes = text_hashes(*buffers.parts(buffers.strings([*texts, *texts[::-1]])))
    assert len(set(hashes.tolist())) == len(texts)
    assert (hashes == hashes[::-1]).all()
