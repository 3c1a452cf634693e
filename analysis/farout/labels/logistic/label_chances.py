"""Each label's chance of being wrong, from the rest of its row."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, in_blocks
from farout.labels.logistic.boundary import AveragedBoundary, Training, choose_boundary
from farout.labels.logistic.label_noise import (
    EVIDENCE,
    RATES,
    LabelSample,
    Noise,
    estimate_noise,
    even_transitions,
    find_pair_rates,
    recognised,
    weigh_rates,
)
from farout.labels.logistic.margins import class_scores, label_margins
from farout.labels.logistic.newton import ROWS_AT_ONCE
from farout.labels.logistic.ordinary import surprise
from farout.labels.logistic.softmax import AnyFloats, likelihood, of_labels, one_hot, softmax

PAIR_GAIN = 0.2  # the log-likelihood that a pair's own rate must gain for each label that it calls wrong
UNCHECKED = 0.01  # the highest score of a label that can't be checked
SUSPECT = 0.35  # the chance of being wrong from which a label is flagged
FARTHEST = 1e3  # spreads; a value beyond says no more, and would swamp single precision


@dataclass(frozen=True)
class LabelChances:
    labels: Ints
    log_chances: AnyFloats  # classes × rows, up to a constant in each row, whatever its label
    aside: Bools  # rows far from the rest, which have their own rate of wrong labels
    transitions: AnyFloats  # for the rows in place, and then for those aside
    recognised: Bools  # the classes that the columns tell from the rest
    curved: bool
    ruled_out: float | None  # the least share of wrong labels that would have shown

    def chances(self, rows: Ints | slice) -> AnyFloats:
        """Of each class, from the other columns alone."""
        return softmax(self.log_chances[:, rows])

    def posterior(self, rows: Ints | slice) -> AnyFloats:
        """Of each class, given the label too."""
        joint = self.chances(rows) * self._label_given_class(rows)
        posterior: AnyFloats = joint / joint.sum(axis=0)
        return posterior

    def rivals(self, rows: Ints | slice) -> Ints:
        """The likeliest class but the label."""
        given = one_hot(self.labels[rows], len(self.recognised))
        rivals: Ints = np.where(given, -np.inf, self.log_chances[:, rows]).argmax(axis=0)
        return rivals

    def scores(self) -> Floats:
        """Minus the log of each label's chance, over what it would be at a SUSPECT chance of being wrong."""

        def of_block(rows: slice) -> AnyFloats:
            labels, logs = self.labels[rows], self.log_chances[:, rows]
            before, after = (
                label_margins(own, labels) for own in (logs, logs + np.log(self._label_given_class(rows)))
            )
            trust = np.exp(after - before)  # how much the label itself raises its odds
            scores: AnyFloats = surprise(before) / np.log1p(SUSPECT / (1 - SUSPECT) * trust)
            return np.where(self.recognised[labels], scores, demoted(scores))

        parts = in_blocks(of_block, len(self.labels), ROWS_AT_ONCE, "Judging labels")
        return np.concatenate(list(parts), dtype=float)

    def wrong_share(self) -> float:
        """The expected share of wrong labels, flagged or not."""
        wrong = 0.0
        for rows in blocks(len(self.labels) if self.recognised.any() else 0, ROWS_AT_ONCE):
            labels = self.labels[rows]
            wrong += float((1 - of_labels(self.posterior(rows), labels)) @ self.recognised[labels])
        return wrong / len(self.labels)

    def _label_given_class(self, rows: Ints | slice) -> AnyFloats:
        """The chance of each row's label, were the row of each class."""
        classes = len(self.recognised)
        return np.hstack([*self.transitions]).take(self.labels[rows] + classes * self.aside[rows], axis=1)


def demoted(scores: AnyFloats) -> AnyFloats:
    """Scores in the same order that stay far below the limit."""
    return UNCHECKED * scores / (1 + scores)


def estimate_chances(
    design: Floats,
    gaps: Bools | None,
    labels: Ints,
    aside: Bools,
    squashed: Floats,
    samples: tuple[Ints, Ints],
    may_curve: bool,
) -> LabelChances:
    """Choose a boundary on the first sample, and fit it to the second. The rows aside teach it nothing."""
    classes = int(labels.max()) + 1
    sizes = np.bincount(labels[~aside], minlength=classes)

    def cells(rows: Ints | slice) -> tuple[AnyFloats, Bools | None]:
        columns = design[:-1, rows].astype(np.float32, order="C")
        return columns.clip(-FARTHEST, FARTHEST, out=columns), None if gaps is None else gaps[:, rows]

    def training(rows: Ints, pair_rates: Floats | float = 0) -> Training:
        own = labels[rows]
        weights = sizes[own] / np.bincount(own)[own] * len(rows) / sizes.sum()
        return Training(*cells(rows), LabelSample(own, weights.astype(np.float32), classes, pair_rates))

    search, fitted = (rows[~aside[rows]] for rows in samples)
    start = class_scores(squashed @ design[:, search]).astype(np.float32)

    def attempt(trained: Training) -> tuple[Training, AveragedBoundary, Noise]:
        boundary = choose_boundary(trained, start, may_curve)
        return trained, boundary, estimate_noise(boundary.held_out, trained.sample, len(labels))

    trained, boundary, noise = attempt(training(search))
    if (pair_rates := find_pair_rates(boundary.held_out, trained.sample)).any():
        other = attempt(training(search, pair_rates))
        gain = other[2].calibration.log_likelihood - noise.calibration.log_likelihood
        if gain > PAIR_GAIN * np.sum(np.bincount(labels[search], minlength=classes) @ pair_rates):
            trained, boundary, noise = other
    if len(fitted) > len(search):
        boundary = boundary.refitted(trained := training(fitted, trained.sample.pair_rates))
        noise = estimate_noise(boundary.held_out, trained.sample, len(labels))

    log_chances = np.empty((classes, len(labels)), np.float32)

    def score(rows: Ints | slice) -> None:
        log_chances[:, rows] = noise.calibration(boundary.scores(*cells(rows)))

    if len(fitted) + aside.sum() < len(labels):
        list(in_blocks(score, len(labels), ROWS_AT_ONCE, "Judging labels"))
    elif aside.any():
        score(np.flatnonzero(aside))
    log_chances[:, fitted] = held_out = noise.calibration(boundary.held_out)
    far = _transitions_aside(log_chances[:, aside], labels[aside], noise.transitions)
    both, known = np.array([noise.transitions, far], np.float32), recognised(held_out, trained.sample)
    return LabelChances(labels, log_chances, aside, both, known, boundary.curved, noise.ruled_out)


def _transitions_aside(log_chances: AnyFloats, labels: Ints, usual: Floats) -> Floats:
    """Far rows may be wrong much more often, and that must not cast doubt on the rows in place."""
    chances, classes = softmax(log_chances), len(usual)
    fits = [likelihood(labels, even_transitions(rate, classes))(chances)[0].sum() for rate in (0, *RATES)]
    rate, gain = weigh_rates(np.array(fits, float))
    return even_transitions(rate, classes) if gain > EVIDENCE and rate > 1 - usual.diagonal().min() else usual
