"""How one column differs from its profile."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from farout.findings import Change
from farout.gate import limits, quantiles
from farout.gate.checking import Placeholders
from farout.gate.measuring import (
    SAMPLE,
    Column,
    sampled_kinds,
    usual_kind,
)
from farout.gate.quantiles import Distribution, middles
from farout.gate.shares import Share, judge_rise, percent, rise
from farout.recipes.masking import is_masked
from farout.spec import ColumnLimit, ColumnProfile
from farout.table.columns import label_folding
from farout.wording import count, listing, number, numbers_apart

ANOTHER_TYPE = 0.95  # the share of cells that make a column one of another type
RUN = 4  # rows of a series that count as one independent row
FEWEST_INDEPENDENT = 20  # so many rows of a series always count in full
FAMILIAR = 0.05  # blanks or a value with this share are a usual state of a series, as a calm is of the wind
LONGEST_STATE = 500  # rows for which such a state may last
ROUNDING = 0.002  # what the stored shares of all a column's labels may lack of 1
LONGEST_EXAMPLE = 40  # characters


class ColumnComparison:
    """One column beside its profile."""

    def __init__(
        self, was: ColumnProfile, rows_before: int, now: Column, placeholders: Placeholders | None
    ) -> None:
        self.placeholders = placeholders
        self.was, self.rows_before, self.now = was, rows_before, now
        self.filled_before = rows_before * (1 - (was.blank or 0)) * (1 - (was.unreadable or 0))
        self._fold = label_folding(now.table.options)

    def changes(self) -> Iterator[Change]:
        """One fault often shows in several ways. The way that says it best comes first."""
        yield from self._blanks()
        if wrong_type := list(self._type()):
            yield from wrong_type
            return
        yield from self._unreadable()
        if not len(self.now.sample):
            return
        for check in (self._unit, self._takeover, self._placeholders, self._repeats, self._scale):
            yield from check()
        if self.was.labels:
            yield from self._gone_labels()
            yield from self._unseen_labels()
        yield from self._drift()

    def _change(self, kind: str, breaking: bool, says: str) -> Change:
        return Change(kind, self.now.name, breaking, f"{self.now.name}: {says}")

    def _risen(
        self, kind: ColumnLimit, before: Share, now: Share, breaks: float, says: str
    ) -> Iterator[Change]:
        before, now = self._independent(before), self._independent(now)
        if judged := judge_rise(before, now, self.was.limits.get(kind), breaks, says):
            yield self._change(kind, *judged)

    def _independent(self, share: Share) -> Share:
        """The share, as resting on fewer rows if each row resembles its neighbours."""
        if not self.was.wanders:
            return share
        return share._replace(of=max(share.of / RUN, min(share.of, FEWEST_INDEPENDENT)))

    def _breaking_rise(self, before: float, now: float, usual: float) -> float:
        """How far blanks or one value must rise."""
        if self.was.wanders and before >= FAMILIAR and self.now.table.rows < LONGEST_STATE:
            return limits.SERIES_RISE
        return limits.RISE_TO_ALL if now == 1 else usual

    def _blanks(self) -> Iterator[Change]:
        if (was := self._share_before("blank", self.was.blank)) is not None:
            now = Share(self.now.blank / self.now.table.rows, self.now.table.rows)
            says = f"went from {percent(was)} to {percent(now.part)} blank"
            breaks = self._breaking_rise(was, now.part, limits.BLANK_RISE)
            yield from self._risen("blank", Share(was, self.rows_before), now, breaks, says)

    def _share_before(self, kind: ColumnLimit, stored: float | None) -> float | None:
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
        return next((repr(text[:LONGEST_EXAMPLE]) for text in self.now.unreadable.values()), "")

    def _unreadable(self) -> Iterator[Change]:
        cells = self.now.filled + len(self.now.unreadable)
        if (was := self._share_before("unreadable", self.was.unreadable)) is not None and self.now.unreadable:
            now = Share(len(self.now.unreadable) / cells, cells)
            says = f"went from {percent(was)} to {percent(now.part)} unreadable, such as {self._example}"
            yield from self._risen(
                "unreadable", Share(was, self.filled_before), now, limits.UNREADABLE_RISE, says
            )

    def _unit(self) -> Iterator[Change]:
        was, now = self.was.unit, self.now.unit
        if was and was.casefold() != now.casefold():
            says = f"the unit went from {was} to {now}" if now else f"no longer shows its unit, {was}"
            yield self._change("unit", bool(now), says)

    def _takeover(self) -> Iterator[Change]:
        if (was := self._share_before("takeover", self.was.commonest)) is None:
            return
        value, now = self.now.commonest_value, Share(self.now.commonest, len(self.now.sample))
        shown = "one value" if value is None else repr(value) if isinstance(value, str) else number(value, 8)
        own = self.was.zero if value == 0 else self._labels_before.get(self._fold(shown.strip("'")))
        was, earlier = (was, "no value had over") if own is None else (own, "it had")
        says = f"{shown} fills {percent(now.part)} of the column, where {earlier} {percent(was)}"
        breaks = self._breaking_rise(was, now.part, limits.TAKEOVER_RISE)
        # A series may stay at its highest value for long, as visibility does on a clear day.
        is_ceiling = was >= FAMILIAR and self.was.quantiles[-1:] == (value,)
        if self.was.wanders and is_ceiling:
            breaks = np.inf
        yield from self._risen("takeover", Share(was, min(self.filled_before, SAMPLE)), now, breaks, says)

    def _placeholders(self) -> Iterator[Change]:
        if self.placeholders:
            was, rows = self.was.placeholder or 0, self.now.table.rows
            now = Share(self.placeholders.cells / rows, rows)
            says = f"went from {percent(was)} to {percent(now.part)} placeholders or impossible values"
            says += f", such as {self.placeholders.example[:LONGEST_EXAMPLE]!r}"
            # Placeholders that good tables have too are how the column writes a blank.
            breaks = limits.BLANK_RISE if was else limits.PLACEHOLDER_RISE
            yield from self._risen("placeholder", Share(was, self.rows_before), now, breaks, says)

    def _repeats(self) -> Iterator[Change]:
        if (was := self._share_before("repeated", self.was.repeated)) is not None:
            now = Share(self.now.repeated, self.now.filled)
            says = f"went from {percent(was)} to {percent(now.part)} repeated values"
            yield from self._risen(
                "repeated", Share(was, self.filled_before), now, limits.REPEATED_ID_RISE, says
            )

    @cached_property
    def _distributions(self) -> tuple[Distribution, Distribution] | None:
        was, now = self.was, self.now
        if not was.quantiles or now.holds != "numbers" or not len(now.nonzero):
            return None
        size = max(min(self.filled_before, SAMPLE) * (1 - (was.zero or 0)), 1)
        return (
            Distribution(np.array(was.quantiles), size, was.decimals, was.wanders),
            Distribution(
                middles(now.nonzero, len(was.quantiles)), len(now.nonzero), now.decimals, now.wanders
            ),
        )

    def _scale(self) -> Iterator[Change]:
        if not self._distributions:
            return
        scaling, limit = quantiles.scaling(*self._distributions), self.was.limits.get("scale")
        times = max(scaling.factor, 1 / scaling.factor)
        if quantiles.has_changed_sign(*self._distributions):
            yield self._change("sign", True, f"the values have changed sign; {self._usual_ranges}")
        elif self._has_lost_signs(*self._distributions):
            yield self._change("sign", True, f"the minus signs are gone; {self._usual_ranges}")
        is_past = limit is not None and times > limit
        if scaling.is_rescaling or is_past:
            subject = "every value is" if scaling.is_even else "a typical value is"
            amount = number(float(f"{times:.2g}"))
            size = f"{amount} times" if scaling.factor > 1 else f"1/{amount} of"
            says = f"{subject} about {size} what it was"
            says += f"; the limit is {number(limit or 0)} times" if is_past else ""
            yield self._change("scale", limit is None or is_past, says)

    def _has_lost_signs(self, was: Distribution, now: Distribution) -> bool:
        """Whether the values have their old sizes, and none is negative, where many were."""
        negative = (np.count_nonzero(was.quantiles < 0) - 0.5) / len(was.quantiles)  # at least
        if was.wanders or negative <= 0 or self.now.nonzero.min() < 0:
            return False
        distance = quantiles.distance(np.sort(np.abs(was.quantiles)), now.quantiles)
        return distance < limits.NOTED_DRIFT and rise(Share(1 - negative, was.size), Share(1, now.size)) > 0

    @property
    def _usual_ranges(self) -> str:
        assert self._distributions
        outer = len(self.was.quantiles) // 10
        spans = [side.quantiles[[outer, -1 - outer]] for side in self._distributions]
        texts = numbers_apart(*np.concatenate(spans).tolist())
        return "most were {} to {}, and are now {} to {}".format(*texts)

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

    @cached_property
    def _other_labels(self) -> list[str]:
        """Those that the profile lacks, the commonest first."""
        return [label for label in self.now.labels if self._fold(label) not in self._labels_before]

    @property
    def _other_shares(self) -> tuple[Share, Share]:
        """Of the rows with such labels, before and now."""
        was = 1 - sum(self.was.labels.values())
        now = max(1 - self._known_share, 0) if self._other_labels else 0
        return Share(was if was >= ROUNDING else 0, self.filled_before), Share(now, self.now.filled)

    @property
    def _other_examples(self) -> str:
        return listing([repr(label[:LONGEST_EXAMPLE]) for label in self._other_labels[:3]])

    def _gone_labels(self) -> Iterator[Change]:
        def fall(share: float) -> float:
            """A label's fall to nothing is a rise of all the others."""
            before, now = Share(1 - share, self.filled_before), Share(1, self.now.filled)
            return rise(self._independent(before), self._independent(now))

        gone = {
            label: share
            for label, share in self.was.labels.items()
            if self._fold(label) not in self._labels_now and fall(share)
        }
        if not gone:
            return
        # Where unlisted labels were common before, today's commonest are probably old ones.
        before, now = self._other_shares
        is_recoded = rise(before, now) >= limits.NOTED_RISE and before.part < sum(gone.values())
        verb, had = ("are", "they had") if len(gone) > 1 else ("is", "it had")
        is_nameless = any(map(is_masked, gone))
        subject = count(len(gone), "label") if is_nameless else listing(list(map(repr, gone)), 3)
        says = f"{subject} {verb} gone"
        says += f", though {had} {percent(sum(gone.values()))} of rows"
        if is_recoded:
            says += f"; perhaps recoded as {self._other_examples}"
        elif is_nameless:
            says += f"; the column still has {listing(list(map(repr, self.now.labels)), 5)}"
        yield self._change("category", fall(max(gone.values())) >= limits.GONE_LABEL_FALL, says)

    def _unseen_labels(self) -> Iterator[Change]:
        (before, now), is_text = self._other_shares, self.was.holds == "labels"
        says = f"{percent(now.part)} of rows have labels that were rare or absent"
        says += f", such as {self._other_examples}"
        breaks = limits.SERIES_RISE if self.was.wanders else limits.UNSEEN_LABEL_RISE
        if risen := list(self._risen("unseen", before, now, breaks, says)):
            yield from risen
        elif is_text and self._other_labels and not before.part:  # the first new label is worth a mention
            yield self._change("unseen", False, says)

    @property
    def _largest_label_shift(self) -> str:
        was = self.was.labels
        now = {label: self._labels_now.get(self._fold(label), 0) for label in was}
        label = max(was, key=lambda label: abs(now[label] - was[label]))
        name = "a label that is gone" if is_masked(label) else repr(label)
        return f"{name} went from {percent(was[label])} to {percent(now[label])}"

    def _drift(self) -> Iterator[Change]:
        sizes: tuple[float, float]
        if self.was.labels:
            distance = quantiles.label_distance(self._labels_before, self._labels_now)
            how, sizes = self._largest_label_shift, (self.filled_before, self.now.filled)
        elif self._distributions:
            distance = quantiles.distance(*(side.quantiles for side in self._distributions))
            how, sizes = self._usual_ranges, (self._distributions[0].size, self._distributions[1].size)
        else:
            return
        if distance <= quantiles.chance_distance(max(sizes[0], 1), sizes[1]):
            return
        if (limit := self.was.limits.get("drift")) is not None and distance > limit:
            yield self._change(
                "drift", True, f"drifted by {distance:.2f}, past its limit of {limit:g}: {how}"
            )
        elif distance >= limits.NOTED_DRIFT:
            yield self._change("drift", False, f"drifted by {distance:.2f}: {how}")
