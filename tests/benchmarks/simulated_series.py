"""Seeded series with nothing wrong in them, in five families of several kinds each."""

import numpy as np

DAY = 86_400
START = 1_704_067_200  # Monday, 1 January 2024
SHAPES = [(336, 3600), (1000, 3600), (2016, 300), (4000, 600), (400, DAY), (120, DAY)]  # rows, and step


def _wander(rng, rows, memory):
    values = rng.normal(size=rows)
    for row in range(1, rows):
        values[row] = memory * values[row - 1] + np.sqrt(1 - memory**2) * values[row]
    return values


def _cycle(rng, times):
    period = DAY if times[1] - times[0] < DAY else 7 * DAY
    angle = 2 * np.pi * times / period + rng.uniform(0, 7)
    return np.sin(angle) + rng.uniform(0, 0.4) * np.sin(2 * angle)


def seasonal(rng, times):
    cycle, noise = _cycle(rng, times), _wander(rng, len(times), rng.choice([0, 0, 0.7]))
    weekend = (times // DAY + 3) % 7 >= 5
    return [
        50 + rng.uniform(2, 20) * cycle + noise,
        100 * (1.6 + cycle) * np.exp(0.05 * noise),
        (100 + 30 * cycle) * np.where(weekend, 0.6, 1) + 3 * noise,
    ][rng.integers(3)]


def trending(rng, times):
    along, noise = np.linspace(0, 1, len(times)), rng.normal(size=len(times))
    return [
        20 + rng.uniform(-200, 200) * along + noise,
        10 * np.exp(rng.uniform(1, 3) * along + 0.04 * noise),
        (100 + 200 * along) * (1 + 0.2 * _cycle(rng, times)) + 3 * noise,
    ][rng.integers(3)]


def random_walk(rng, times):
    walk = np.cumsum(rng.normal(size=len(times)))
    return [500 + walk, 100 * np.exp(0.01 * walk), 500 + walk + rng.normal(size=len(times))][rng.integers(3)]


def counts(rng, times):
    rate = rng.choice([0.3, 3, 30, 300]) * np.exp(rng.choice([0, 0.5, 1]) * _cycle(rng, times))
    return rng.poisson(rate * (rng.gamma(5, 1 / 5, len(times)) if rng.random() < 0.4 else 1)).astype(float)


def bursty(rng, times):
    rows = len(times)
    rate = max(0.02, 10 / rows)  # fewer bursts than about ten are incidents, not a habit
    onsets = (rng.random(rows) < rate) * rng.exponential(60, rows)
    busy = np.convolve(rng.random(rows) < rate, np.ones(rng.integers(4, 12)))[:rows] > 0
    return [
        10 * np.exp(rng.uniform(0.4, 1) * _wander(rng, rows, 0.8)),
        rng.poisson(5 + np.convolve(onsets, 0.7 ** np.arange(20))[:rows]).astype(float),
        rng.gamma(4, 1, rows) * np.where(busy, 10, 1),
        busy * rng.exponential(2, rows).round(1),  # rain
    ][rng.integers(4)]


FAMILIES = (seasonal, trending, random_walk, counts, bursty)


def simulate(family, seed):
    """Times in seconds, and values."""
    rows, step = SHAPES[seed % len(SHAPES)]
    times = START + step * np.arange(rows, dtype=float)
    return times, family(np.random.default_rng([seed, FAMILIES.index(family)]), times).round(3)
