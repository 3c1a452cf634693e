"""0.2.0 spelled some cells of databases otherwise, so its verdicts on their rows find no row."""

from pathlib import Path

import pytest

from farout import InputError, detect
from tests.sources.test_odd_values import in_duckdb

RECIPE = """format = 2
method = "auto"
columns = ["amount"]

[[verdicts]]
action = "keep"
column = "{column}"
value = {value}
digest = "b8ab514a8deb079d4ceacda0"
copy = 1
copies = 1
"""


def table_with(kind, usual, odd):
    rows = ", ".join(f"({50 + n * 7 % 11}, CAST('{usual}' AS {kind}))" for n in range(60))
    return f"CREATE TABLE t AS SELECT * FROM (VALUES {rows}, (9000, '{odd}')) AS t(amount, x)"


def dropped(address, column, value):
    Path("old.toml").write_text(RECIPE.format(column=column, value=value))
    return 61 - len(detect(address, recipe="old.toml").clean("drop"))


@pytest.mark.parametrize(
    ("kind", "usual", "odd", "column", "value"),
    [
        ("date", "2024-01-01", "infinity", "amount", "9000.0"),
        ("date", "2024-01-01", "infinity", "x", '"5881580-07-11"'),
        ("timetz", "10:00:00+02", "11:00:00+03", "x", '"11:00:00.000000"'),
        ("bit", "0101", "111", "x", r'''"b'\\x05\\xff'"'''),
        ("bignum", "1", "5", "x", r'''"b'\\x80\\x00\\x01\\x05'"'''),
    ],
)
def test_duckdb_does_not_lose_a_kept_row(kind, usual, odd, column, value):
    with pytest.raises(InputError, match="Row 61 may be one that you chose to keep"):
        dropped(in_duckdb(table_with(kind, usual, odd)), column, value)


def test_postgres_does_not_lose_a_kept_row(postgres):
    postgres.run(table_with("date", "2024-01-01", "infinity"))
    with pytest.raises(InputError, match="Row 61 may be one that you chose to keep"):
        dropped(postgres.address, "x", '""')


@pytest.mark.parametrize("kind", ["date", "text"])
def test_a_kept_row_that_is_gone_stops_nothing(postgres, kind):
    postgres.run(sql := table_with(kind, "2024-01-01", "2024-01-02"))
    assert dropped(postgres.address, "x", '"2023-05-05"') == dropped(in_duckdb(sql), "x", '"2023-05-05"') == 1
