"""Count, mean and standard deviation, in blocks, so that no temporary is as long as the data."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import BLOCK, Bools, Floats, blocks


@dataclass(frozen=True)
class Moments:
    count: int = 0
    mean: float = np.nan
    sd: float = np.nan  # population

    @classmethod
    def of(cls, values: Floats, without: Bools | None = None) -> "Moments":
        """The moments of the finite values."""
        total = cls()
        for block in blocks(len(values)):
            part = values[block]
            wanted = np.isfinite(part) if without is None else np.isfinite(part) & ~without[block]
            part = part if wanted.all() else part[wanted]
            if len(part):
                mean, sd = mean_and_sd(part[None])
                total += cls(len(part), float(mean[0]), float(sd[0]))
        return total

    def __add__(self, other: "Moments") -> "Moments":
        # Adding, never subtracting, keeps the small parts exact beside a huge outlier.
        if not (self.count and other.count):
            return self if self.count else other
        count = self.count + other.count
        mine, theirs = self.count / count, other.count / count
        shift = other.mean - self.mean
        within = np.hypot(self.sd * mine**0.5, other.sd * theirs**0.5)
        return Moments(
            count, self.mean + shift * theirs, float(np.hypot(within, shift * (mine * theirs) ** 0.5))
        )


def mean_and_sd(values: Floats) -> tuple[Floats, Floats]:
    """The mean and population standard deviation of each row of a finite matrix."""
    # In units of the range, squares can't overflow or vanish, and a constant's deviation is exactly zero.
    low, high = values.min(axis=1), values.max(axis=1)
    unit = np.where(high > low, high / 2 - low / 2, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = np.clip(np.nan_to_num(values.mean(axis=1)), low, high)
        squares = np.zeros(len(values))
        for block in blocks(values.shape[1], BLOCK):
            deviations = values[:, block] - mean[:, None]
            deviations /= unit[:, None]
            squares += np.einsum("ij,ij->i", deviations, deviations)
        return mean, unit * np.sqrt(squares / values.shape[1])
