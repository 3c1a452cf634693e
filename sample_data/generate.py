"""Writes the synthetic samples beside this file: `python sample_data/generate.py`."""

from pathlib import Path

import numpy as np
import pandas as pd


def sensor(rng: np.random.Generator) -> pd.DataFrame:
    times = pd.date_range("2026-05-04", periods=14 * 48, freq="30min")
    daylight = np.sin((np.arange(len(times)) / 48 - 0.35) * 2 * np.pi)
    weather = np.convolve(rng.normal(0, 0.25, len(times)), np.hanning(96), "same")
    temperature = 21 + 5 * daylight + weather + rng.normal(0, 0.25, len(times))
    humidity = 62 - 2.2 * (temperature - 21) + rng.normal(0, 1.2, len(times))
    co2 = 520 - 70 * daylight + rng.normal(0, 12, len(times))
    table = pd.DataFrame(
        {"time": times, "temperature": temperature, "humidity": humidity, "co2": co2}, index=_rows(times)
    )
    table.loc[140, "temperature"] *= 10
    table.loc[[301, 302, 303], "humidity"] = -999
    table.loc[438, "temperature"] += 7
    table.loc[555, "co2"] = 1890
    table.loc[[88, 89], "co2"] = np.nan
    table.loc[201:224, "humidity"] = table.loc[200, "humidity"]
    table.loc[361:370, "co2"] += 130
    table.loc[601:, "humidity"] += 12
    table.loc[649:, "temperature"] = table.loc[649:, "temperature"] * 1.8 + 32
    table["water_total"] = np.cumsum(rng.poisson(12 * daylight.clip(0))) + 4000
    table.loc[262, "water_total"] -= 900
    table.loc[481:, "time"] += pd.Timedelta(days=1)
    table.loc[60, "time"] = table.loc[59, "time"]
    return table.round({"temperature": 1, "humidity": 1, "co2": 0}).astype({"co2": "Int64"})


def sales(rng: np.random.Generator) -> pd.DataFrame:
    prices = {"notebook": 4.5, "backpack": 39.0, "headphones": 120.0, "monitor": 310.0}
    product = rng.choice(list(prices), 600)
    table = pd.DataFrame(
        {
            "order_id": np.arange(10_001, 10_601),
            "date": pd.Timestamp("2026-01-05") + pd.to_timedelta(np.sort(rng.integers(0, 90, 600)), "D"),
            "region": rng.choice(["north", "south", "east", "west"], 600),
            "product": product,
            "quantity": 1 + rng.poisson(2.5, 600),
            "unit_price": np.array([prices[name] for name in product]) * rng.lognormal(0, 0.06, 600),
        },
        index=_rows(product),
    )
    table.loc[57, ["product", "unit_price"]] = "notebook", 44.9
    table.loc[212, ["product", "unit_price"]] = "monitor", 30.5
    table.loc[390, "quantity"] = 300
    table.loc[481, ["product", "unit_price"]] = "headphones", -118.0
    return table.round({"unit_price": 2})


def loans(rng: np.random.Generator) -> pd.DataFrame:
    income, debt = rng.normal(58, 14, 500).clip(15), rng.normal(32, 10, 500).clip(2)
    repaid = rng.random(500) < 1 / (1 + np.exp(-(0.14 * (income - 58) - 0.2 * (debt - 32) + 0.6)))
    table = pd.DataFrame(
        {
            "loan_id": np.arange(5001, 5501),
            "income": income,
            "debt_ratio": debt,
            "repaid": np.where(repaid, "yes", "no"),
        },
        index=_rows(income),
    )
    planted = {
        45: (365, 12, "no"),
        170: (410, 20, "no"),
        260: (330, 6, "no"),
        333: (385, 9, "no"),
        412: (21, 178, "yes"),
    }
    for row, cells in planted.items():
        table.loc[row, ["income", "debt_ratio", "repaid"]] = cells
    return table.round(1)


def patients(rng: np.random.Generator) -> pd.DataFrame:
    sex, age = rng.choice(["F", "M"], 1000), rng.integers(18, 86, 1000)
    height = rng.normal(np.where(sex == "M", 178, 165), 7)
    weight = (height / 100) ** 2 * rng.lognormal(np.log(25), 0.12, 1000)
    table = pd.DataFrame(
        {
            "patient_id": np.arange(20_001, 21_001),
            "clinic": rng.choice(["Bristol", "Cardiff", "Glasgow", "Sheffield"], 1000),
            "sex": sex,
            "age": age,
            "height": height.round().astype(int),
            "weight": weight.round(1),
            "glucose": rng.lognormal(np.log(5.4), 0.12, 1000).round(1),
            "pressure": (70 + 0.45 * age + 0.4 * weight + rng.normal(0, 9, 1000)).round().astype(int),
        },
        index=_rows(sex),
    )
    in_grams, unmeasured, misspelt = np.split(rng.choice(table.index, 102, replace=False), [60, 100])
    table.loc[in_grams, "weight"] = (table.loc[in_grams, "weight"] * 1000).round()
    table.loc[unmeasured, "glucose"] = -999
    table.loc[misspelt, "clinic"] = "Sheffeild"
    table.loc[318, ["height", "weight"]] = 68, 175
    table.loc[[140, 655, 902], "age"] = 212, 160, 347
    table.loc[501] = table.loc[500]
    return table


def _rows(column: np.ndarray | pd.Index) -> range:
    return range(1, len(column) + 1)  # as farout numbers them


if __name__ == "__main__":
    for seed, make in enumerate((sensor, sales, loans, patients)):
        make(np.random.default_rng(seed)).to_csv(
            Path(__file__).with_name(f"{make.__name__}.csv"), index=False
        )
