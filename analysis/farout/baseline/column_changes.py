"""How one column differs from its profile."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from farout.baseline import levels
from farout.baseline.levels import Level
from farout.baseline.measuring import SAMPLE, Column, middles, sampled_kinds, usual_kind
from farout.baseline.shares import CLEAR, LARGE, MARKED, SLIGHT, SWEEPING, Share, percent, rise
from farout.findings import Change
from farout.spec import ColumnLimit, ColumnProfile
from farout.table.columns import fold_label
from farout.wording import listing, number, numbers_apart

ANOTHER_TYPE = 0.95  # the share of cells that make a column one of another type
RUN = 4  # rows of a series that count as one independent row
FEWEST_INDEPENDENT = 20  # but a few rows always count in full
FAMILIAR = 0.05  # a share of blanks or of one value that shows it to be a state of a series, such as a calm
LONG = 500  # rows, more than such a state lasts
MAJORITY = 0.5
ROUNDING = 0.002  # what the stored shares of all a column's labels may lack of 1
NOTABLE_DRIFT = 0.2  # a distance


class Comparison:
    def __init__(self, was: ColumnProfile, rows_before: int, now: Column) -> None:
        self.was, self.rows_before, self.now = was, rows_before, now
        self.filled_before = rows_before * (1 - (was.blank or 0)) * (1 - (was.unreadable or 0))

    def changes(self) -> Iterator[Change]:
        """One fault often shows in several ways. The way that says it best comes first."""
        yield from self._blanks()
        if wrong_type := list(self._type()):
            yield from wrong_type
            return
        yield from self._unreadable()
        if not len(self.now.sample):
            return
        for check in (self._unit, self._takeover, self._repeats, self._scale, self._labels, self._drift):
            yield from check()

    def _change(self, kind: str, breaking: bool, says: str) -> Change:
        return Change(kind, self.now.name, breaking, f"{self.now.name}: {says}")

    def _risen(
        self, kind: ColumnLimit, before: Share, now: Share, breaks: float, says: str
    ) -> Iterator[Change]:
        """A change, if the share has risen. It is breaking past the recipe's limit, or else by its size."""
        size, limit = rise(self._discounted(before), self._discounted(now)), self.was.limits.get(kind)
        if limit is not None and now.part > limit:
            yield self._change(kind, True, f"{says}; the limit is {percent(limit)}")
        elif size >= SLIGHT:
            yield self._change(kind, limit is None and size >= breaks, says)

    def _discounted(self, share: Share) -> Share:
        if not self.was.wanders:
            return share
        return share._replace(of=max(share.of / RUN, min(share.of, FEWEST_INDEPENDENT)))

    def _taking_over(self, before: float, now: float) -> float:
        """The size of rise that is breaking."""
        if self.was.wanders and before >= FAMILIAR and self.now.table.rows < LONG:
            return SWEEPING
        return CLEAR if now == 1 else LARGE

    def _blanks(self) -> Iterator[Change]:
        if (was := self._fact("blank", self.was.blank)) is not None:
            now = Share(self.now.blank / self.now.table.rows, self.now.table.rows)
            says = f"went from {percent(was)} to {percent(now.part)} blank"
            breaks = self._taking_over(was, now.part)
            yield from self._risen("blank", Share(was, self.rows_before), now, breaks, says)

    def _fact(self, kind: ColumnLimit, stored: float | None) -> float | None:
        """A limit that the user wrote holds even where the profile has nothing to compare."""
        return 0.0 if stored is None and kind in self.was.limits else stored

    def _type(self) -> Iterator[Change]:
        was, now = self.was, self.now
        if was.holds is None or now.blank == now.table.rows:
            return
        kinds = sampled_kinds(now.table, now.name)
        holds = usual_kind(kinds)
        if was.holds in ("numbers", "dates"):
            if not now.filled and (was.unreadable or 0) < FAMILIAR:
                holds = "text" if holds == was.holds else holds
                yield self._change("type", True, f"holds {holds}, such as {self._example}, not {was.holds}")
        elif holds != "text" and kinds[holds] >= ANOTHER_TYPE and not self._known_share:
            yield self._change("type", True, f"holds {holds}, not {was.holds}")

    @property
    def _example(self) -> str:
        return next((repr(text[:30]) for text in self.now.unreadable.values()), "")

    def _unreadable(self) -> Iterator[Change]:
        cells = self.now.filled + len(self.now.unreadable)
        if (was := self._fact("unreadable", self.was.unreadable)) is not None and self.now.unreadable:
            now = Share(len(self.now.unreadable) / cells, cells)
            says = f"went from {percent(was)} to {percent(now.part)} unreadable, such as {self._example}"
            yield from self._risen("unreadable", Share(was, self.filled_before), now, CLEAR, says)

    def _unit(self) -> Iterator[Change]:
        was, now = self.was.unit, self.now.unit
        if was and was.casefold() != now.casefold():
            says = f"the unit went from {was} to {now}" if now else f"no longer shows its unit, {was}"
            yield self._change("unit", bool(now), says)

    def _takeover(self) -> Iterator[Change]:
        if (was := self._fact("takeover", self.was.commonest)) is None:
            return
        value, now = self.now.commonest_value, Share(self.now.commonest, len(self.now.sample))
        shown = "one value" if value is None else repr(value) if isinstance(value, str) else number(value, 8)
        own = self.was.zero if value == 0 else self._labels_before.get(self._fold(shown.strip("'")))
        was, earlier = (was, "no value had over") if own is None else (own, "it had")
        says = f"{shown} fills {percent(now.part)} of the column, where {earlier} {percent(was)}"
        breaks = self._taking_over(was, now.part)
        is_ceiling = was >= FAMILIAR and self.was.quantiles[-1:] == (value,)  # a clear day's visibility
        if self.was.wanders and (now.part < MAJORITY or is_ceiling):
            breaks = np.inf
        yield from self._risen("takeover", Share(was, min(self.filled_before, SAMPLE)), now, breaks, says)

    def _repeats(self) -> Iterator[Change]:
        if (was := self._fact("repeated", self.was.repeated)) is not None:
            now = Share(self.now.repeated, self.now.filled)
            says = f"went from {percent(was)} to {percent(now.part)} repeated values"
            yield from self._risen("repeated", Share(was, self.filled_before), now, LARGE, says)

    @cached_property
    def _levels(self) -> tuple[Level, Level] | None:
        was, now = self.was, self.now
        if not was.quantiles or now.holds != "numbers" or not len(now.nonzero):
            return None
        size = max(min(self.filled_before, SAMPLE) * (1 - (was.zero or 0)), 1)
        quantiles = middles(now.nonzero, len(was.quantiles))
        return (
            Level(np.array(was.quantiles), size, was.decimals, was.wanders),
            Level(quantiles, len(now.nonzero), now.decimals, now.wanders),
        )

    def _scale(self) -> Iterator[Change]:
        if not self._levels:
            return
        scaling, limit = levels.scaling(*self._levels), self.was.limits.get("scale")
        times = max(scaling.factor, 1 / scaling.factor)
        is_enough = len(self.now.nonzero) >= RUN or times > levels.WANDERING_FACTOR
        if is_enough and levels.has_turned(*self._levels):
            yield self._change("sign", True, f"the values have changed sign; {self._middles}")
        if (scaling.is_rescaling and is_enough) or (limit is not None and times > limit):
            subject = "every value is" if scaling.is_even else "a typical value is"
            amount = number(float(f"{times:.2g}"))
            size = f"{amount} times" if scaling.factor > 1 else f"1/{amount} of"
            says = f"{subject} about {size} what it was"
            is_past = limit is not None and times > limit
            says += f"; the limit is {number(limit or 0)} times" if is_past else ""
            yield self._change("scale", limit is None or is_past, says)

    @property
    def _middles(self) -> str:
        assert self._levels
        outer = len(self.was.quantiles) // 10
        spans = [level.quantiles[[outer, -1 - outer]] for level in self._levels]
        texts = numbers_apart(*np.concatenate(spans).tolist())
        return "most were {} to {}, and are now {} to {}".format(*texts)

    def _fold(self, label: str) -> str:
        return label if self.now.table.options.exact_labels else fold_label(label)

    @cached_property
    def _labels_before(self) -> dict[str, float]:
        return {self._fold(label): share for label, share in self.was.labels.items()}

    @cached_property
    def _labels_now(self) -> dict[str, float]:
        labels = self.now.labels if self.was.labels else {}
        return {self._fold(label): share for label, share in labels.items()}

    @property
    def _known_share(self) -> float:
        return sum(self._labels_now.get(label, 0) for label in self._labels_before)

    def _labels(self) -> Iterator[Change]:
        if not self.was.labels:
            return
        size_before, size = self.filled_before, self.now.filled
        others = [label for label in self.now.labels if self._fold(label) not in self._labels_before]
        was, now = max(1 - sum(self.was.labels.values()), 0), max(1 - self._known_share, 0) if others else 0
        was = 0 if was < ROUNDING else was
        new = listing([repr(label[:40]) for label in islice(others, 3)])
        gone = {
            label: fall
            for label, share in self.was.labels.items()
            if self._fold(label) not in self._labels_now
            and (fall := rise(*map(self._discounted, (Share(1 - share, size_before), Share(1, size)))))
        }
        has_grown = rise(Share(was, size_before), Share(now, size)) >= SLIGHT
        if gone:
            shares = percent(sum(self.was.labels[label] for label in gone))
            verb, had = ("are", "they had") if len(gone) > 1 else ("is", "it had")
            says = f"{listing(list(map(repr, gone)), 3)} {verb} gone, though {had} {shares} of rows"
            says += f"; perhaps recoded as {new}" if has_grown else ""
            # Numbers may be counts or ratings that have drifted, unless others have taken their place.
            breaks = CLEAR if self.was.holds == "labels" or has_grown else MARKED
            yield self._change("category", max(gone.values()) >= breaks, says)
        says = f"{percent(now)} of rows have labels that were rare or absent, such as {new}"
        breaks = LARGE if self.was.holds == "labels" and not self.was.wanders else SWEEPING
        unseen = list(self._risen("unseen", Share(was, size_before), Share(now, size), breaks, says))
        is_new = others and not was and self.was.holds == "labels"
        yield from unseen or ([self._change("unseen", False, says)] if is_new else [])

    def _drift(self) -> Iterator[Change]:
        sizes: tuple[float, float]
        if self.was.labels:
            distance = levels.label_distance(self._labels_before, self._labels_now)
            label = max(
                self.was.labels,
                key=lambda k: abs(self._labels_now.get(self._fold(k), 0) - self.was.labels[k]),
            )
            shares = percent(self.was.labels[label]), percent(self._labels_now.get(self._fold(label), 0))
            how, sizes = (
                "{!r} went from {} to {}".format(label, *shares),
                (self.filled_before, self.now.filled),
            )
        elif self._levels:
            distance = levels.distance(*(level.quantiles for level in self._levels))
            how, sizes = self._middles, (self._levels[0].size, self._levels[1].size)
        else:
            return
        if distance <= levels.chance_distance(max(sizes[0], 1), sizes[1]):
            return
        if (limit := self.was.limits.get("drift")) is not None and distance > limit:
            yield self._change(
                "drift", True, f"drifted by {distance:.2f}, past its limit of {limit:g}: {how}"
            )
        elif distance >= NOTABLE_DRIFT:
            yield self._change("drift", False, f"drifted by {distance:.2f}: {how}")
