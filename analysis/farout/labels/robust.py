"""The whole method: the squashed fit, the labels that look wrong, and the refit without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.errors import InputError
from farout.labels.binomial import fit_penalised, standard_ridge
from farout.labels.far_rows import find_far_rows
from farout.labels.margins import as_signs
from farout.labels.multinomial import fit_multinomial
from farout.labels.noise import LabelOdds, NoiseModel, judge_labels
from farout.labels.scaling import Scaling

MOST_PREDICTORS = 1000
SLIGHT_SHRINKAGE = 0.05  # a ridge that shrinks no coefficient by more than this share is not needed
SEARCH_ROWS = 5000  # enough to find the right peak
FIT_ROWS = 20_000  # enough for the noise model
RARE_ROWS = 100  # of each class, at least, in each sample, unless the classes are many


@dataclass(frozen=True)
class RobustFit:
    scaling: Scaling
    design: Floats
    labels: Ints
    squashed: Floats  # a line, or with more than two classes a line for each
    kept: Bools  # the rows of the refit
    noise: NoiseModel
    odds: LabelOdds
    scores: Floats  # above 1 for a suspect
    sample: Ints

    @cached_property
    def refit(self) -> Floats:
        """Shaped as `squashed` is. With many classes it takes long, and not every caller needs it."""
        labels, classes = self.labels, len(self.noise.recognised)
        if classes == 2:
            return _refit(self.design, as_signs(labels), self.kept, self.sample)
        return fit_multinomial(self.design.compress(self.kept, axis=1), labels[self.kept], self.squashed)


def require_size(predictors: int) -> None:
    if predictors > MOST_PREDICTORS:
        raise InputError(
            f"{predictors:,} predictors, counting each level of a category, are more than the "
            f"{MOST_PREDICTORS:,} that the squashed fit takes. Choose fewer columns."
        )


def fit_robust(
    values: Floats,
    labels: Ints,
    *,
    gaps: Bools | None = None,
    modelled: Bools | None = None,
    keys: Sequence[Floats] = (),
    with_trees: bool = False,
) -> RobustFit:
    """Fit finite values, rows × columns, to labels of every class from 0 up.

    `gaps`, columns × rows, marks the values that are mere stand-ins. The squashed fit takes only the
    `modelled` rows, if they are given, and every row is judged. The `keys` serve only to judge labels.
    """
    require_size(values.shape[1])
    search, sample = _samples(labels)
    if modelled is not None:
        search = np.flatnonzero(modelled)[_samples(labels[modelled])[0]]
    scaling = Scaling.of(values[search])
    design = scaling.design(values)
    far = find_far_rows(design, labels, search, may_curve=with_trees)
    terms = design[:-1] if gaps is None else np.where(gaps, np.nan, design[:-1])
    terms = np.vstack([terms, *keys]) if keys else terms
    noise, odds = judge_labels(terms, labels, sample, far, with_trees=with_trees)
    scores = odds.scores()

    kept = (scores <= 1) & ~far.remote & ~far.contradicted
    return RobustFit(scaling, design, labels, far.squashed, kept, noise, odds, scores, sample)


def _samples(labels: Ints) -> tuple[Ints, Ints]:
    """The rows to search on and the rows to fit to; all the rows, of a small table."""
    rng, sizes = np.random.default_rng(0), np.bincount(labels)
    drawn = rng.choice(len(labels), min(FIT_ROWS, len(labels)), replace=False)
    search, fewest = drawn[:SEARCH_ROWS], min(RARE_ROWS, SEARCH_ROWS // len(sizes) + 1)
    for label in np.flatnonzero(np.bincount(labels[search], minlength=len(sizes)) < sizes.clip(0, fewest)):
        search = np.append(search, rng.permutation(np.flatnonzero(labels == label))[:fewest])
    return np.unique(search), np.union1d(drawn, search)


def _refit(design: Floats, signs: Floats, kept: Bools, sample: Ints) -> Floats:
    """The likelihood fit, with the usual ridge only where the rows leave a coefficient in doubt."""
    rows = sample[kept[sample]]
    some = design.take(rows, axis=1)
    ridge = standard_ridge(some)
    top = fit_penalised(some, signs[rows], np.ones(len(rows)), ridge=ridge)
    if np.max((np.diag(top.covariance()) * ridge)[:-1]) < SLIGHT_SHRINKAGE:
        ridge[:] = 0
    # From this near, the last step needs no pass over the rows to check it.
    top = fit_penalised(design, signs, kept, top.line, ridge, tolerance=0.5)
    return top.line + top.step()
