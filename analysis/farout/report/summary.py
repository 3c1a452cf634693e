"""What a run found, in words and small tables. Every report, and the explorer, says it from here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from farout.findings import Finding
from farout.messages import Message, Option
from farout.report import effects, phrases
from farout.result import Result
from farout.scoring.displays import Section
from farout.table import Role
from farout.wording import count, listing, share

IN_A_PARAGRAPH = 60  # names: a paper must give them all, unless the table is very wide
MOST_TERMS = 8  # of a model, unless all are asked for
EXAMPLES_AMONG = 999  # the examples of unreadable cells come from the first so many
LONGEST_EXAMPLE = 30  # characters
MOST_ALIKE = 3  # lines for one check in one column, if others found something too
MOST_WORDED = 300  # at most this many top findings are worded, to fold those with one reason
SPARE = 4  # findings that are worded for each line, since some will share one
AS_EVENT = "stuck"  # findings of this kind are told by their event, and so use up no line


class LikeFindings(NamedTuple):
    first: Finding  # the most unusual
    findings: int
    rows: int
    columns: int

    @classmethod
    def of(cls, finding: Finding) -> "LikeFindings":
        return cls(finding, 1, 1, 1)


@dataclass(frozen=True)
class Summary:
    result: Result
    chosen_key: str | None = None  # the column that names the rows

    @property
    def status(self) -> str:
        result, table = self.result, self.result.table
        parts = [table.name, count(table.rows, "row"), phrases.setting(result.spec, result.threshold)]
        parts.append(phrases.flagged(result.flagged_rows, table.rows))
        return " · ".join([*parts, count(len(result.events), "event")] if result.events else parts)

    @property
    def all_clear(self) -> str:
        """What to say if there is nothing to list."""
        result = self.result
        if result.flagged_rows or result.events or result.changes:
            return ""
        if result.spec.profile and not result.judged:
            return "No changes from the frozen profile."
        if not result.judged:
            return "Nothing could be judged; the notes say why."
        return result.all_clear

    @cached_property
    def key(self) -> str | None:
        """The column that names the rows: the chosen one, or else an identifier that is evidently unique."""
        table = self.result.table
        if self.chosen_key is not None:
            return table.find(self.chosen_key)
        for place, name in enumerate(table.names):
            if table.likely_role(name) is Role.IDENTIFIER:
                cells = [row[place].strip() for row in table.source.sample]
                counts_rows = cells[:3] == ["1", "2", "3"] and cells[-1] == str(table.rows)
                if len(set(cells) - {""}) == len(cells) and not counts_rows:
                    return name
        return None

    def keys(self, findings: Sequence[Finding]) -> list[str]:
        """What the key column calls each finding's row."""
        if self.key is None:
            return [""] * len(findings)
        table = self.result.table
        place = table.place(self.key)
        return [cells[place].strip() for cells in table.cells([finding.row - 1 for finding in findings])]

    def findings(self, lines: int, *, fold: bool = True) -> Section:
        """The findings in at most so many lines: like ones folded together, or else the top ones."""
        result = self.result
        found = like_findings(result, lines) if fold else list(map(LikeFindings.of, result.top(lines)))
        more = len(result.hits) - sum(like.findings for like in found)
        listed = [like for like in found if not fold or like.first.kind != AS_EVENT]
        return _shortened(self._listed(listed), f"{more:,} more" if more else "", "csv")

    @property
    def near(self) -> Section:
        rows = self._listed(list(map(LikeFindings.of, self.result.near)))
        return Section("The nearest misses:" if rows else "", rows)

    def _listed(self, found: Sequence[LikeFindings]) -> list[list[str]]:
        rows = [["Row", "From", self.key or "", "Column", "Kind", "Score", "Reason"]]
        for like, key in zip(found, self.keys([like.first for like in found]), strict=True):
            first = like.first
            where = f"{first.row} +{like.rows - 1:,}" if like.rows > 1 else str(first.row)
            column = first.column if like.columns == 1 else count(like.columns, "column")
            origin = self.origin(first.row)
            rows.append([where, origin, key, column, first.kind, phrases.score(first.score), first.reason])
        shown = [True, bool(self.origin(1)), bool(self.key), *[True] * 4]
        return [list(compress(row, shown)) for row in rows] if found else []

    def origin(self, row: int) -> str:
        """In a table of several files, the file of a row (from 1) and its number there."""
        return str(self.result.table.source.origin(row - 1) or "")

    def events(self, lines: int) -> Section:
        events = self.result.events
        rows = [
            [f"{e.first_row}-{e.last_row}", e.column, e.kind, phrases.score(e.score), e.reason]
            for e in events[:lines]
        ]
        return _first_of(len(events), "event", ["Rows", "Column", "Event", "Score", "Reason"], rows)

    def changes(self, lines: int) -> Section:
        changes = sorted(self.result.changes, key=lambda change: not change.breaking)
        rows = [["breaking" if change.breaking else "noted", change.reason] for change in changes[:lines]]
        return _first_of(len(changes), "change", ["Change", "Reason"], rows)

    def impact(self, lines: int) -> Section:
        """The columns with findings: their fences, and what the flagged rows do to them."""
        result = self.result
        impacts = {impact.column: impact for impact in result.impact} if result.flagged_rows else {}
        fences = {} if result.spec.by else {f.column: phrases.span(f.lower, f.upper) for f in result.fences}
        rows = [["Column", "Findings", "Fences", "Mean → without", "SD → without"]]
        for name, findings in result.counts.items():
            if of := impacts.get(name):
                moments = phrases.change(of.mean, of.mean_without), phrases.change(of.sd, of.sd_without)
                rows.append([name, f"{findings:,}", fences.get(name, ""), *moments])
        if len(rows) == 1 or not lines:
            return Section("")
        more = [f"{name} ({findings})" for name, findings, *_ in rows[lines + 1 :]]
        shown = [row if fences else row[:2] + row[3:] for row in rows[: lines + 1]]
        return Section("", shown, f"… and {listing(more, 4)}" if more else "")

    def models(self, *, whole: bool = False) -> Sequence[Section]:
        """What the method has fitted, and what the outliers do to the user's own model and groups."""
        most = None if whole else MOST_TERMS
        return [*self.result.sections(most), *effects.sections(self.result, most)]

    @cached_property
    def left_out(self) -> list[str]:
        """A sentence on the unreadable cells, and one on the columns that were not examined."""
        lines = []
        if cells := self.result.unreadable:
            firsts = {
                text: f"{text[:LONGEST_EXAMPLE]!r} ({name}, {self.origin(row) or f'row {row}'})"
                for row, name, text in reversed(cells[:EXAMPLES_AMONG])
            }
            examples = sorted(firsts.values())[:3]
            some = f"such as {listing(examples)}" if len(cells) > len(examples) else listing(examples)
            lines.append(f"Unreadable: {count(len(cells), 'cell')}, {some}.")
        if self.result.spec.profile and (unfenced := list(self.result.skipped)):
            return [*lines, f"Checked only for changes: {listing(unfenced, 6)}."]
        reasons = defaultdict(list)
        for name, why in self.result.skipped.items():
            reasons[why].append(name)
        kinds = [f"{listing(own, 3)} ({f'each {why}' if own[1:] else why})" for why, own in reasons.items()]
        return [*lines, f"Skipped: {'; '.join(kinds)}."] if kinds else lines

    def paragraph(self, cleaning: str = "") -> str:
        """The methods paragraph of a paper. `cleaning` is what `clean` did, as in "3 of 90 rows dropped"."""
        result, rows = self.result, self.result.table.rows
        in_full = partial(listing, most=IN_A_PARAGRAPH)
        examined = f"We examined {in_full(result.columns) or 'the table as a whole'} in {count(rows, 'row')}."
        flagged = f"This flagged {count(result.flagged_rows, 'row')} ({share(result.flagged_rows, rows)})"
        if counts := [f"{amount:,} in {name}" for name, amount in result.counts.items()]:
            where = f": {in_full(counts)}" if len(counts) > 1 else f" in {next(iter(result.counts))}"
            flagged += f", with {count(len(result.hits), 'finding')}{where}"
        sentences = [examined, result.statement, f"{flagged}."]
        if declared := result.spec.reading.missing:
            sentences.append(f"Declared codes for a missing value were {in_full(declared)}.")
        codes = result.hits[result.are_codes(result.hits)]
        if found := phrases.distinct_values(result, codes):
            sentences.append(f"Of the findings, {len(codes):,} were codes for a missing value ({found}).")
        if cleaning:
            sentences.append(f"The cleaned data has {cleaning}.")
        return " ".join([*sentences, *effects.methods(result)])


def _first_of(total: int, noun: str, header: list[str], rows: list[list[str]]) -> Section:
    more = total - len(rows)
    return _shortened([header, *rows] if rows else [], count(more, f"more {noun}") if more else "", "json")


def _shortened(rows: Sequence[Sequence[str]], rest: str, full_format: str) -> Section:
    """A table, with a count of the rest if there is any."""
    if not rest:
        return Section("", rows)
    advice = Message(Option("top", "N"), " or ", Option("format", full_format), " lists them.")
    return Section("", rows, f"… and {rest}.", Message(f"… and {rest}; ", advice))


def like_findings(result: Result, lines: int) -> list[LikeFindings]:
    """The top finding of each check in each column, then the next highest while there are lines.

    Findings with one reason share a line, and those that get none are counted in the last line of their like.
    """
    if not len(result.hits) or not lines:
        return []
    hits = result.hits[np.argsort(result.hits.scorers, kind="stable")]
    leads = np.diff(hits.scorers, prepend=-2) != 0  # each scorer's top hit; a verdict's scorer is -1
    starts = np.flatnonzero(leads | (np.diff(hits.scores, prepend=np.inf) != 0))  # of runs of equal findings
    if leads.sum() > 1:
        firsts = np.flatnonzero(leads[starts])
        ranks = np.arange(len(starts)) - firsts[np.cumsum(leads[starts]) - 1]
        starts = starts[ranks < MOST_ALIKE]
    offered = starts[np.lexsort((hits.rows[starts], -hits.scores[starts], ~leads[starts]))]
    offered = offered[: min(int(leads.sum()), MOST_WORDED) + SPARE * lines]
    shown: dict[tuple[str, ...], dict[int, Finding]] = defaultdict(dict)
    for start, finding in zip(offered.tolist(), result.explain(hits[offered]), strict=True):
        likeness = finding.kind, finding.reason, "" if finding.kind == "code" else finding.column
        if likeness in shown or finding.kind == AS_EVENT or sum(k != AS_EVENT for k, *_ in shown) < lines:
            shown[likeness][start] = finding
    # A line counts the findings up to the next line's. Those about whole rows count only their own run.
    is_end = leads.copy()
    is_end[[start for runs in shown.values() for start in runs]] = True
    is_end[starts[hits.columns[starts] < 0]] = True
    ends = np.append(np.flatnonzero(is_end), len(hits))
    found = []
    for runs in shown.values():
        rows = np.concatenate([hits.rows[start : ends[ends.searchsorted(start) + 1]] for start in runs])
        first = max(runs.values(), key=lambda finding: (finding.score, -finding.row))
        columns = len({finding.column for finding in runs.values()})
        found.append(LikeFindings(first, len(rows), len(np.unique(rows)), columns))
    return sorted(found, key=lambda like: (-like.first.score, like.first.row))
