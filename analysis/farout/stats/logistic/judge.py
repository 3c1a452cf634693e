"""Each label's chance of being wrong, from the rest of its row."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.stats.logistic.boundary import Blend, Training, choose_boundary
from farout.stats.logistic.margins import class_scores, label_margins
from farout.stats.logistic.mixups import find_mixups
from farout.stats.logistic.newton import ROWS_AT_ONCE
from farout.stats.logistic.noise import (
    EVIDENCE,
    RATES,
    Labelled,
    Noise,
    estimate_noise,
    even_transitions,
    recognised,
    weigh_rates,
)
from farout.stats.logistic.ordinary import surprise
from farout.stats.logistic.softmax import Singles, likelihood, of_labels, softmax
from farout.work import in_parallel

MIXUP_GAIN = 0.2  # the log-likelihood that a mix-up must gain for each label that it calls wrong
SUSPECT = 0.35  # the chance of being wrong from which a label is flagged
FARTHEST = 1e3  # spreads; a value beyond says no more, and would swamp single precision


@dataclass(frozen=True)
class Judgement:
    labels: Ints
    log_chances: Singles  # classes × rows, up to a constant in each row, whatever its label
    aside: Bools  # rows far from the rest, which have their own rate of wrong labels
    transitions: Singles  # for the rows in place, and then for those aside
    recognised: Bools
    curved: bool

    def chances(self, rows: Ints | slice) -> Singles:
        """Of each class, from the other columns alone."""
        return softmax(self.log_chances[:, rows])

    def posterior(self, rows: Ints | slice) -> Singles:
        """Of each class, given the label too."""
        joint = self.chances(rows) * self._routes(rows)
        posterior: Singles = joint / joint.sum(axis=0)
        return posterior

    def rivals(self, rows: Ints | slice) -> Ints:
        """The likeliest class but the label."""
        given = np.equal.outer(np.arange(len(self.recognised)), self.labels[rows])
        rivals: Ints = np.where(given, -np.inf, self.log_chances[:, rows]).argmax(axis=0)
        return rivals

    def scores(self) -> Floats:
        """Minus the log of each label's chance, over what it would be at a SUSPECT chance of being wrong."""

        def of_block(rows: slice) -> Singles:
            labels, logs = self.labels[rows], self.log_chances[:, rows]
            before, after = (label_margins(own, labels) for own in (logs, logs + np.log(self._routes(rows))))
            trust = np.exp(after - before)  # how much the label itself raises its odds
            scores: Singles = surprise(before) / np.log1p(SUSPECT / (1 - SUSPECT) * trust)
            if self.recognised.all():
                return scores
            return np.where(self.recognised[labels], scores, held_under(scores))

        parts = list(blocks(len(self.labels), ROWS_AT_ONCE))
        return np.concatenate(list(in_parallel(of_block, parts, "Judging labels", len(parts))), dtype=float)

    def wrong_share(self) -> float:
        """The expected share of wrong labels, flagged or not."""
        wrong = 0.0
        for rows in blocks(len(self.labels), ROWS_AT_ONCE):
            labels = self.labels[rows]
            wrong += float((1 - of_labels(self.posterior(rows), labels)) @ self.recognised[labels])
        return wrong / len(self.labels)

    def _routes(self, rows: Ints | slice) -> Singles:
        """The chance of each row's label, were the row of each class."""
        classes = len(self.recognised)
        return np.hstack([*self.transitions]).take(self.labels[rows] + classes * self.aside[rows], axis=1)


def held_under(scores: Singles) -> Singles:
    """Scores in the same order that stay below the limit."""
    return scores / (1 + scores)


def judge_labels(
    design: Floats,
    gaps: Bools | None,
    labels: Ints,
    aside: Bools,
    squashed: Floats,
    samples: tuple[Ints, Ints],
    may_curve: bool,
) -> Judgement:
    """Choose a boundary on the first sample, and fit it to the second. The rows aside teach it nothing."""
    classes = int(labels.max()) + 1
    sizes = np.bincount(labels[~aside], minlength=classes)

    def cells(rows: Ints | slice) -> tuple[Singles, Bools | None]:
        columns = design[:-1, rows].astype(np.float32, order="C")
        return columns.clip(-FARTHEST, FARTHEST, out=columns), None if gaps is None else gaps[:, rows]

    def training(rows: Ints, mixups: Floats | float = 0) -> Training:
        own = labels[rows]
        weights = sizes[own] / np.bincount(own)[own] * len(rows) / sizes.sum()
        return Training(*cells(rows), Labelled(own, weights.astype(np.float32), classes, mixups))

    search, taught = (rows[~aside[rows]] for rows in samples)
    start = class_scores(squashed @ design[:, search]).astype(np.float32)

    def attempt(trained: Training) -> tuple[Training, Blend, Noise]:
        blend = choose_boundary(trained, start, may_curve)
        return trained, blend, estimate_noise(blend.held_out, trained.sample, len(labels))

    trained, blend, noise = attempt(training(search))
    if (mixups := find_mixups(blend.held_out, trained.sample)).any():
        other = attempt(training(search, mixups))
        gain = other[2].calibration.log_likelihood - noise.calibration.log_likelihood
        if gain > MIXUP_GAIN * np.sum(np.bincount(labels[search], minlength=classes) @ mixups):
            trained, blend, noise = other
    if len(taught) > len(search):
        blend = blend.refitted(trained := training(taught, trained.sample.mixups))
        noise = estimate_noise(blend.held_out, trained.sample, len(labels))
    transitions, calibration = noise

    log_chances = np.empty((classes, len(labels)), np.float32)

    def score(rows: Ints | slice) -> None:
        log_chances[:, rows] = calibration(blend.scores(*cells(rows)))

    if len(taught) + aside.sum() < len(labels):
        parts = list(blocks(len(labels), ROWS_AT_ONCE))
        list(in_parallel(score, parts, "Judging labels", len(parts)))
    elif aside.any():
        score(np.flatnonzero(aside))
    log_chances[:, taught] = held_out = calibration(blend.held_out)
    far = _transitions_aside(log_chances[:, aside], labels[aside], transitions)
    both = np.array([transitions, far], np.float32)
    return Judgement(labels, log_chances, aside, both, recognised(held_out, trained.sample), blend.curved)


def _transitions_aside(log_chances: Singles, labels: Ints, usual: Floats) -> Floats:
    """Far rows may be wrong much more often, and that must not cast doubt on the rows in place."""
    chances, classes = softmax(log_chances), len(usual)
    fits = [likelihood(labels, even_transitions(rate, classes))(chances)[0].sum() for rate in (0, *RATES)]
    rate, gain = weigh_rates(np.array(fits, float))
    return even_transitions(rate, classes) if gain > EVIDENCE and rate > 1 - usual.diagonal().min() else usual
