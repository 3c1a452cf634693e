"""How quiet and how keen `auto` is: `python -m tests.benchmarks.auto_quality`."""

import numpy as np

import farout
from farout.methods.auto import METHOD
from tests.conftest import SHARED

SIZES = (200, 1000, 20_000)


def two_modes(rng, size, share):
    return rng.normal(size=size) + 12 * (rng.random(size) < share)


SHAPES = {
    "normal": lambda rng, size: rng.normal(50, 5, size),
    "exponential": lambda rng, size: rng.exponential(size=size),
    "gamma, shape 0.5": lambda rng, size: rng.gamma(0.5, size=size),
    "log-normal, σ 0.5": lambda rng, size: rng.lognormal(0, 0.5, size),
    "log-normal, σ 1": lambda rng, size: rng.lognormal(0, 1, size),
    "log-normal, σ 1.5": lambda rng, size: rng.lognormal(0, 1.5, size),
    "Laplace": lambda rng, size: rng.laplace(size=size),
    "t, 5 df": lambda rng, size: rng.standard_t(5, size),
    "t, 3 df": lambda rng, size: rng.standard_t(3, size),
    "Pareto, index 2.5": lambda rng, size: rng.pareto(2.5, size),
    "uniform": lambda rng, size: rng.random(size),
    "beta(0.5, 0.5)": lambda rng, size: rng.beta(0.5, 0.5, size),
    "normal, clipped": lambda rng, size: rng.normal(90, 10, size).clip(0, 100),
    "Poisson, mean 0.1": lambda rng, size: rng.poisson(0.1, size),
    "Poisson, mean 3": lambda rng, size: rng.poisson(3, size),
    "negative binomial": lambda rng, size: rng.negative_binomial(0.5, 0.2, size),
    "ratings 1 to 5": lambda rng, size: rng.choice(5, size, p=[0.02, 0.03, 0.1, 0.25, 0.6]) + 1,
    "normal, rounded to 1 sd": lambda rng, size: rng.normal(size=size).round(),
    "log-normal, rounded": lambda rng, size: rng.lognormal(1, 0.8, size).round(),
    "sales with 10% refunds": lambda rng, size: rng.exponential(size=size) * rng.choice([1] * 9 + [-3], size),
    "70% zero, log-normal": lambda rng, size: rng.lognormal(3, 1, size) * (rng.random(size) < 0.3),
    "90% zero, exponential": lambda rng, size: rng.exponential(9, size) * (rng.random(size) < 0.1),
    "95% zero, normal": lambda rng, size: rng.normal(100, 10, size) * (rng.random(size) < 0.05),
    "two modes, 50:50": lambda rng, size: two_modes(rng, size, 0.5),
    "two modes, 75:25": lambda rng, size: two_modes(rng, size, 0.25),
}

# Tails so heavy or so short that a clean value is often several times as far out as the next.
WILD_SHAPES = {
    "t, 3 df, rounded": lambda rng, size: rng.standard_t(3, size).round(),
    "99% zero, log-normal": lambda rng, size: rng.lognormal(3, 1, size) * (rng.random(size) < 0.01),
    "t, 2 df": lambda rng, size: rng.standard_t(2, size),
    "log-normal, σ 2": lambda rng, size: rng.lognormal(0, 2, size),
    "Pareto, index 1.5": lambda rng, size: rng.pareto(1.5, size),
    "Cauchy": lambda rng, size: rng.standard_cauchy(size),
}


def flags(columns, samples=1):
    """The verdict on each value of each row of a matrix, every row being a column of its own."""
    columns = np.asarray(columns, float)
    fit = METHOD.fit(np.sort(columns), {"samples": samples})
    scores = fit.score(columns.ravel(), np.arange(len(columns)).repeat(columns.shape[1]))
    return scores.reshape(columns.shape) > METHOD.threshold.default


def false_alarms(clean, samples=1):
    return flags(clean, samples).any(axis=1).mean()


def found(clean, errors):
    """The share found of errors planted above the median, from six times the largest clean deviation up."""
    median = np.median(clean, axis=1, keepdims=True)
    largest = np.abs(clean - median).max(axis=1, keepdims=True)
    planted = median + largest * (6 + np.arange(errors))
    return flags(np.hstack([planted, clean]))[:, :errors].mean()


def seven_sd_found(rng, columns):
    values = rng.normal(size=(columns, 1000))
    values[:, 0] = 7
    return flags(values)[:, 0].mean()


def print_table(header, rows):
    print(
        "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]), end="\n\n"
    )


def shape_row(name, draw, rng):
    alarms, single, several = [], [], []
    for size in SIZES:
        clean = draw(rng, (2000 if size <= 1000 else 400, size))
        alarms.append(false_alarms(clean))
        single.append(found(clean, 1))
        several.append(found(clean, 5))
    return [name, *(f"{share:.1%}" for share in [*alarms, min(single), min(several)])]


def real_row(name):
    result = farout.detect(SHARED / "real" / name)
    first = "".join(
        f"row {top.row}: {top.column} = {top.value:g}" for top in result.findings[:1].itertuples()
    )
    return [name, f"{len(result.flagged):,}", f"{result.flagged.sum():,}", first]


def main():
    rng = np.random.default_rng(0)
    header = ["Shape", *(f"False alarms, n = {size:,}" for size in SIZES), "1 error found", "5 errors found"]
    for shapes in (SHAPES, WILD_SHAPES):
        print_table(header, [shape_row(name, draw, rng) for name, draw in shapes.items()])
    print(f"A 7 sd value among 1,000 normal ones is found {seven_sd_found(rng, 5000):.1%} of the time.\n")
    if not (SHARED / "real").is_dir():
        print("The real tables need ../shared/real, which is absent.")
        return
    names = ("weather.csv", "diamonds.csv", "flights.csv.gz", "Davis.csv", "penguins.csv")
    print_table(["Table", "Rows", "Flagged", "First finding"], [real_row(name) for name in names])


if __name__ == "__main__":
    main()
