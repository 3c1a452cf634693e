"""Column names are read as whole words, and only as a hint."""

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.table.names import Hint, suggests


@pytest.mark.parametrize(
    ("hint", "names", "others"),
    [
        (
            Hint.IDENTIFIER,
            "order_id schoolid CustomerID id_cliente Order#",
            "aphid orchid lipid squid key_rate",
        ),
        (Hint.CODE, "zip zipcode postal_code Phone", "unzip decode zip_size lines_of_code"),
        (Hint.RUNNING_TOTAL, "cum_cases totalKm odometer", "circumference cucumbers subtotality encounters"),
        (Hint.PLANNED, "due_date plannedEnd ETA", "transplant_date residue_date plant_date subdued_at"),
        (Hint.TEMPERATURE, "temp_c AirTemp °F", "attempts tempo contemporary degradation"),
        (Hint.CALENDAR, "year Año JAHR day_of_week fiscal_year", "visits_per_day yearning payday"),
        (Hint.SECRET, "password user_pwd apiKey Passwort", "passenger compass pinch tokenizer"),
        (Hint.LATITUDE, "lat pickupLat LATITUDE", "late platelets latency"),
    ],
)
def test_only_whole_words_count(hint, names, others):
    assert [name for name in f"{names} {others}".split() if suggests(name, hint)] == names.split()


@pytest.mark.parametrize("name", ["aphid", "orchid", "squid"])
def test_a_count_whose_name_ends_in_id_is_judged(name):
    counts = np.random.default_rng(0).poisson(30, 80)
    counts[7] = 3000
    assert [finding.row for finding in detect({"plot": ["a", "b"] * 40, name: counts}).top()] == [8]


@pytest.mark.parametrize("name", ["circumference", "cucumbers"])
def test_a_growing_measurement_may_shrink_a_little(name):
    rng = np.random.default_rng(0)
    steps = rng.uniform(0.5, 1.5, 200)
    steps[[50, 120]] = -0.1
    table = {"date": pd.date_range("2024-01-01", periods=200), name: (100 + steps.cumsum()).round(1)}
    assert not list(detect(table).top())


@pytest.mark.parametrize("name", ["transplant_date", "implant_date", "residue_date"])
def test_a_date_that_only_sounds_like_a_plan_may_not_come_first(name):
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 200), "D")
    waits = rng.integers(1, 300, 200)
    waits[30] = -20
    found = detect({"listed": start, name: start + pd.to_timedelta(waits, "D")}).top()
    assert [(finding.row, finding.kind) for finding in found] == [(31, "date")]


@pytest.mark.parametrize("names", [("año", "mes"), ("Jahr", "Monat"), ("vuosi", "kuukausi"), ("年", "月")])
@pytest.mark.parametrize("shuffled", [False, True])
def test_the_language_of_a_dates_parts_changes_nothing(names, shuffled):
    rng, months = np.random.default_rng(0), np.arange(240)
    sales = 100 + months + 30 * np.sin(months * np.pi / 6) + rng.normal(size=240)
    sales[100] += 45
    table = pd.DataFrame({"year": 2000 + months // 12, "month": months % 12 + 1, "sales": sales.round(1)})
    table = table.sample(frac=1, random_state=0) if shuffled else table
    english, other = (
        [(f.row, f.column, f.kind, f.score) for f in detect(own.reset_index(drop=True)).top()]
        for own in (table, table.set_axis([*names, "sales"], axis=1))
    )
    assert [kind for _, _, kind, _ in english] == ["spike"]
    assert other == english
