"""Sums, differences and products that hold to the rounding. A product is a sum of logarithms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.relations.rule import Rule
from farout.wording import number

FEWEST = 20  # rows
FEWEST_RESULTS = 4  # if whole: two answers of no, yes or unknown often agree, and by no law
TRIED = 256  # rows in which formulas are looked for, unless the table is wide
TIGHT = 0.1  # of a column's spread: the most that a formula may leave unexplained
MOSTLY = 0.9  # a formula that so many rows obey is worth checking in all of them
COPY_BROKEN = 0.01
FEW_BROKEN, GROSS = 0.03, 0.1  # of the rows; more must usually miss by this share of a result
ROUNDED_AMOUNT = 1000
NEARLY = 0.5  # and one that so many do is worth mending by a term
MARGIN = 2  # times the rounding: a smaller miss is no break
SLIGHT = 1e-4  # of a value that is not a count: a smaller miss does no harm
MOST_DECIMALS = 6
ROUNDED = 0.98  # the share of a column that shows its decimals
KEPT = 0.95  # of the rows, in each round of leaving out those that may break a formula
PRECISION = 1e-6  # of numbers that were once single floats


@dataclass(frozen=True)
class Formula(Rule):
    """The weighted columns, or their logarithms, add up to the constant."""

    columns: Ints  # the last is the one that the others give
    weights: Floats  # the last is 1
    constant: float
    is_product: bool
    rounding: Floats  # half of each column's last digit; 0 for a count
    is_whole: bool  # whether all its columns are whole numbers
    size: float  # of a usual result

    @property
    def most_broken(self) -> float:
        """Two columns that are often equal, such as a plan and its outcome, need not always be."""
        return COPY_BROKEN if len(self.columns) == 2 and not self.constant else 1 - MOSTLY

    @property
    def _is_shares(self) -> bool:
        return bool(self.constant) and not self.is_product and bool((self.weights == 1).all())

    def told(self, row: Floats) -> str | None:
        if not self._is_shares:
            return None
        total, whole = number(row[self.columns].sum(), 6), number(self.constant, 7)
        return f"the {len(self.columns)} parts add up to {total}, not {whole}"

    def excess(self, values: Floats) -> Floats:
        residuals, slack = self._residuals(values)
        largest = np.abs(values[self.columns]).max(axis=0)
        if self.is_product or not self.is_whole:
            slack = slack + MARGIN * SLIGHT * (1 if self.is_product else largest)
        else:  # sums of counts are exact however large, but amounts may have been rounded to whole numbers
            slack = slack + (largest > ROUNDED_AMOUNT)
        return np.abs(residuals - self.constant) - slack

    def is_sharp(self, excess: Floats, rows: int) -> bool:
        """Many slight misses show that the formula is only roughly right."""
        return len(excess) <= max(FEW_BROKEN * rows, 4) or bool(np.median(excess) > GROSS * self.size)

    def implied(self, values: Floats) -> Floats:
        change = (self.constant - self._residuals(values)[0]) / self.weights[:, None]
        return values[self.columns] * np.exp(change) if self.is_product else values[self.columns] + change

    def worded(self, names: Sequence[str]) -> str:
        if self._is_shares:
            parts = " + ".join(names[column] for column in self.columns.tolist())
            return f"{parts} = {number(self.constant, 7)}"
        powers = dict(zip(self.columns.tolist(), (-self.weights).tolist(), strict=True))
        result, constant = int(self.columns[-1]), self.constant
        plus = [column for column, power in powers.items() if power > 0]
        # `whole = part + part` reads better than `part = whole − part`.
        if len(plus) == 1 and powers[plus[0]] == 1 and len(powers) > 2:
            result, powers, constant = plus[0], {c: -power for c, power in powers.items()}, -constant
        terms = [(names[c] + ("²" if abs(p) == 2 else ""), p > 0) for c, p in powers.items() if c != result]
        if constant:
            terms.append(
                (number(np.exp(abs(constant)) if self.is_product else abs(constant), 7), constant > 0)
            )
        (first, is_plus), *rest = sorted(terms, key=lambda term: not term[1])
        more, less, start = (" × ", " ÷ ", "1 ÷ ") if self.is_product else (" + ", " − ", "−")
        text = "".join((more if is_more else less) + name for name, is_more in rest)
        return f"{names[result]} = {'' if is_plus else start}{first}{text}"

    def _residuals(self, values: Floats) -> tuple[Floats, Floats]:
        own = values[self.columns]
        slack = self.rounding[:, None] + (0 if self.is_whole else PRECISION) * np.abs(own) + 1e-12
        if self.is_product:
            own, slack = _logs(own), slack / own
        return self.weights @ own, MARGIN * np.abs(self.weights) @ slack


def find_formulas(values: Floats) -> Iterator[Formula]:
    """Each column that earlier ones give, in rows drawn at random, which have a line for each column."""
    some = values[:, : max(TRIED, 8 * len(values))]
    rounding, given = np.array([_half_digit(line) for line in some]), set()
    for is_product in (False, True):
        columns, rows = _whole_part(_logs(some) if is_product else some)
        if len(columns) < 2:
            continue
        gram = _gram_without_breaks(rows)
        unexplained = np.linalg.cholesky(_ridged(gram)).diagonal() ** 2 / gram.diagonal()
        basis = list(range(len(columns)))
        for last in np.flatnonzero(unexplained < TIGHT**2).tolist():
            earlier = [place for place in basis if place < last]
            fitted = np.linalg.solve(_ridged(gram[np.ix_(earlier, earlier)]), gram[earlier, last])
            weights = np.zeros(len(values))
            weights[columns[earlier]] = -np.rint(fitted)
            weights[np.abs(weights) > 1 + is_product] = 0
            formula = _confirmed(values, int(columns[last]), weights, is_product, rounding)
            if formula and not (is_product and _is_rather_a_sum(some[formula.columns])):
                basis.remove(last)
                if (key := frozenset(formula.columns.tolist())) not in given:  # a = b is a product too
                    given.add(key)
                    yield formula


def _ridged(gram: Floats) -> Floats:
    """Exact relations make the matrix singular."""
    return gram + 1e-10 * np.diag(gram.diagonal())


def _is_rather_a_sum(factors: Floats) -> bool:
    """Columns that vary little and obey a weighted sum, such as a mean, nearly obey a product too."""
    rows = factors[:, (factors > 0).all(axis=0)]
    if len(rows) < 3 or rows.shape[1] < FEWEST or not np.ptp(rows, axis=1).all():
        return False
    grams = _gram_without_breaks(rows), _gram_without_breaks(np.log(rows))
    as_sum, as_product = (1 / (np.linalg.inv(gram)[-1, -1] * gram[-1, -1]) for gram in grams)
    return bool(as_sum < TIGHT * as_product)


def _logs(values: Floats) -> Floats:
    logs: Floats = np.log(np.where(values > 0, values, np.nan))
    return logs


def _half_digit(values: Floats) -> float:
    """Half of the last decimal place that nearly all values are written to; 0 if they are not rounded."""
    known = values[~np.isnan(values)]
    for decimals in range(MOST_DECIMALS + 1):
        shifted = known * 10.0**decimals
        is_whole = np.abs(shifted - np.rint(shifted)) <= np.minimum(PRECISION * np.abs(shifted), 0.01)
        if np.count_nonzero(is_whole) >= ROUNDED * len(known):
            return 0.5 * 10.0**-decimals
    return 0


def _whole_part(values: Floats) -> tuple[Ints, Floats]:
    """Columns that vary, and their rows with no gap. The gappiest go until enough rows are left."""
    gaps = np.isnan(values)
    by_gaps = np.argsort(gaps.sum(axis=1), kind="stable")
    whole = np.cumsum(gaps[by_gaps], axis=0) == 0
    is_enough = whole.sum(axis=1) >= np.maximum(FEWEST, 2 * np.arange(len(values)) + 10)
    columns = np.sort(by_gaps[is_enough])
    rows = values[columns][:, ~gaps[columns].any(axis=0)]
    varies = (rows != rows[:, :1]).any(axis=1)
    return columns[varies], rows[varies]


def _gram_without_breaks(rows: Floats) -> Floats:
    """A row that breaks an exact relation has the highest leverage that a row can have, so those go."""
    spreads, ridge = rows.std(axis=1), 1e-9 * np.eye(len(rows))
    rows = rows / spreads[:, None]
    for _ in range(3):
        centred = rows - rows.mean(axis=1, keepdims=True)
        leverage = np.einsum("ij,ij->j", np.linalg.solve(centred @ centred.T + ridge, centred), centred)
        rows = rows[:, np.argsort(leverage)[: int(KEPT * len(leverage))]]
    centred = rows - rows.mean(axis=1, keepdims=True)
    gram: Floats = (centred @ centred.T + ridge) * np.outer(spreads, spreads)
    return gram


def _confirmed(
    values: Floats, last: int, weights: Floats, is_product: bool, rounding: Floats
) -> Formula | None:
    """The formula, with a term put in or taken out where that helps, if most rows obey it."""
    if not weights.any():
        return None
    share, formula = _fitted(values, last, weights, is_product, rounding)
    while NEARLY < share < 1:
        # A column that is nearly always 0, such as a discount, shows only in the rows that are still off.
        if not (off := values[:, formula.excess(values) > 0]).size:
            break
        usual = np.nanmedian(values, axis=1, keepdims=True)
        rare = np.flatnonzero((off != usual).mean(axis=1) > 2 * (values != usual).mean(axis=1))
        tries = [
            np.where(np.arange(len(weights)) == c, w, weights) for c in rare if c != last for w in (-1, 1)
        ]
        fits = [(*_fitted(values, last, tried, is_product, rounding), tried) for tried in tries]
        if not (better := [fit for fit in fits if fit[0] > share]):
            break
        share, formula, weights = max(better, key=lambda fit: fit[0])
    if share < MOSTLY:
        return None
    results = np.unique(values[last, formula.excess(values) <= 0])
    are_codes = len(results) < FEWEST_RESULTS and not (results % 1).any()
    return None if are_codes else formula


def _fitted(
    values: Floats, last: int, weights: Floats, is_product: bool, rounding: Floats
) -> tuple[float, Formula]:
    """The share of rows that obey, with whole numbers taken as exact if that will do."""
    columns = np.append(np.flatnonzero(weights), last)
    size = 1.0 if is_product else float(np.nanmedian(np.abs(values[last])))
    exact = np.where(rounding[columns] < 0.5, rounding[columns], 0)
    formula, share = (
        Formula(
            columns,
            np.append(weights[weights != 0], 1),
            0,
            is_product,
            exact,
            bool((rounding[columns] == 0.5).all()),
            size,
        ),
        0.0,
    )
    own = _logs(values[columns]) if is_product else values[columns]
    # Rows in which every term has its commonest value, such as 0, would obey any formula.
    known = ~np.isnan(own).any(axis=0)
    if known.sum() >= FEWEST:
        known &= (own != np.median(own[:, known], axis=1, keepdims=True)).any(axis=0)
    if known.sum() < FEWEST:
        return share, formula
    lesser_spread = np.linalg.norm(np.sort(own[:, known].std(axis=1))[:-1])  # of all but the widest column
    for allowed in (exact, rounding[columns]):
        residuals, slack = (part[known] for part in replace(formula, rounding=allowed)._residuals(values))
        if np.median(slack) < TIGHT * lesser_spread and share < MOSTLY:
            constants = _round_constants(float(np.median(residuals)), is_product)
            shares = (np.abs(residuals - constants[:, None]) <= slack / MARGIN).mean(axis=1)
            constant = float(constants[shares.argmax()])
            if (obeying := float(np.mean(np.abs(residuals - constant) <= slack))) > share:
                share, formula = obeying, replace(formula, constant=constant, rounding=allowed)
    return share, formula


def _round_constants(constant: float, is_product: bool) -> Floats:
    """None, and then this one to more and more figures."""
    plain = np.exp(constant) if is_product else constant
    rounded = np.array([float(f"{plain:.{digits}g}") for digits in range(1, 13)])
    return np.append(0, np.log(rounded) if is_product else rounded)
