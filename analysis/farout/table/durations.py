"""Lengths of time, written as H:MM:SS and measured in seconds."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from farout.table import buffers, shapes
from farout.table.missing import is_missing
from farout.table.numerals import DURATION, NumberStyle, Reading
from farout.table.times import DAY, HOUR, MINUTE

_SECONDS = {"days": DAY, "hours": HOUR, "minutes": MINUTE, "seconds": 1}


@dataclass(frozen=True)
class DurationStyle(NumberStyle):
    def _read(self, cells: pa.Array) -> Reading:
        if pa.types.is_duration(cells.type):
            return Reading(buffers.seconds(cells), forms=frozenset([DURATION]))
        return self._from_text(buffers.as_text(cells))

    def _from_text(self, typed: pa.Array) -> Reading:
        offsets, data = buffers.parts(typed)
        values, unreadable = np.full(len(typed), np.nan), np.zeros(len(typed), bool)
        for shape, rows in shapes.rows_by_shape(typed):
            if not (found := shapes.DURATION.fullmatch(shape)):
                unreadable[rows] = not is_missing(shape)
                continue
            parts = {}
            for part in (*_SECONDS, "fraction"):
                digits = data[offsets[rows, None] + np.arange(*found.span(part))] - ord("0")
                parts[part] = digits @ 10.0 ** np.arange(digits.shape[1])[::-1]
            sign, ticks = -1 if found["minus"] else 1, 10.0 ** len(found["fraction"] or "")
            days, *clock = (parts[part] * seconds * ticks for part, seconds in _SECONDS.items())
            within = sum(clock) + parts["fraction"]
            # In "-1 days +23:00:00", as pandas and Python write it, the sign is that of the days alone.
            values[rows] = (sign * days + within if found["days"] else sign * within) / ticks
            unreadable[rows] = (parts["minutes"] > 59) | (parts["seconds"] > 59)
        values[unreadable] = np.nan
        return Reading(values, np.flatnonzero(unreadable), frozenset([DURATION]))

    def write(self, value: float, like: str, thousands: str = "", minus: str = "-") -> str:
        found, nanoseconds = shapes.DURATION.fullmatch(like), round(round(value, 9) * 1e9)
        days = ""
        if found and found["days"]:
            amount, nanoseconds = divmod(nanoseconds, DAY * 10**9)
            days = f"{amount}{like[found.end('days') : found.start('hours')]}"
        text, _, fraction = buffers.clock(nanoseconds, 10**9).partition(".")
        if found and found["hours"][0] == "0":
            text = re.sub(r"\d+", lambda hours: hours[0].zfill(len(found["hours"])), text, count=1)
        fraction = fraction.ljust(len(found["fraction"] or "") if found else 0, "0")
        return (
            days + text + (("," if like.rfind(",") > like.rfind(":") else ".") + fraction if fraction else "")
        )
