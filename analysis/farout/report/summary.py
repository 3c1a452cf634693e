"""What a run found, in words and small tables. Every report, and the explorer, says it from here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

from farout.findings import Finding, Problem
from farout.messages import Message, Option
from farout.report import effects, phrases
from farout.result import Result
from farout.scoring.displays import Section
from farout.spec import Spec
from farout.table import Role
from farout.wording import count, listing, share

IN_A_PARAGRAPH = 60  # names: a paper must give them all, unless the table is very wide
MOST_TERMS = 8  # of a model, unless all are asked for
OWN_SCALE = ("scan", "auto")  # their scores and fences mean nothing without the manual
LONGEST_COLUMNS = 28  # characters: if the names need more, all but the first are counted


@dataclass(frozen=True)
class Summary:
    result: Result
    chosen_key: str | None = None  # the column that names the rows

    @property
    def status(self) -> str:
        result, table = self.result, self.result.table
        spec, parts = result.spec, [table.name, count(table.rows, "row")]
        is_default = spec.method == Spec().method and result.threshold == result.method.threshold.default
        if not is_default or spec.by or spec.is_frozen:
            parts.append(phrases.setting(spec, result.threshold))
        if result.problems:
            parts.append(count(len(result.problems), "problem"))
        return " · ".join([*parts, phrases.flagged(result.flagged_rows, table.rows)])

    @property
    def all_clear(self) -> str:
        """What to say if there is nothing to list."""
        result = self.result
        if result.problems or result.events or result.changes:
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

    def keys(self, rows: Sequence[int]) -> list[str]:
        """What the key column calls each of these rows (from 1)."""
        if self.key is None:
            return [""] * len(rows)
        table = self.result.table
        place = table.place(self.key)
        return [cells[place].strip() for cells in table.cells([row - 1 for row in rows])]

    def problems(self, lines: int) -> Section:
        """A line for each cause, the most important first."""
        return self._told(self.result.problems, lines)

    @property
    def unflagged(self) -> Section:
        """The problems that neither the findings nor the events tell of."""
        events = {(event.kind, event.column) for event in self.result.events}
        problems = [p for p in self.result.problems if not p.flags and (p.kind, p.column) not in events]
        return self._told(problems, len(problems))

    def _told(self, every: Sequence[Problem], lines: int) -> Section:
        problems = every[:lines]
        examples = [problem.example for problem in problems if problem.example]
        keys = dict(zip(examples, self.keys(examples), strict=True))
        rows = [["Rows", "Column", "Problem", "Fix"]]
        for problem in problems:
            told = problem.reason if problem.flags else f"{problem.reason} (not flagged)"
            if row := problem.example:
                names = [self.origin(row), keys[row] and f"{self.key} {keys[row]}"]
                known_as = f" ({', '.join(filter(None, names))})" if any(names) else ""
                told = f"row {row}{known_as}: {told}"
            rows.append([f"{problem.count:,}", _columns(problem), told, problem.fix or ""])
        if not any(problem.fix for problem in problems):
            rows = [row[:-1] for row in rows]
        if more := len(every) - len(problems):
            rest = f"… and {count(more, 'more problem')}"
            return Section(
                "", rows, f"{rest}.", Message(f"{rest}; ", Option("format", "json"), " lists them.")
            )
        return Section("", rows if problems else [])

    @property
    def next_steps(self) -> str:
        """How to see what the problems stand for."""
        if len(self.result.hits) <= sum(problem.flags for problem in self.result.problems):
            return ""
        findings = count(len(self.result.hits), "single finding")
        return Message(Option("top", "N"), " or ", Option("format", "csv"), f" lists the {findings}.")

    def findings(self, lines: int) -> Section:
        """The most unusual findings, one by one."""
        found = list(self.result.top(lines))
        more = len(self.result.hits) - len(found)
        return _shortened(self._listed(found), f"{more:,} more" if more else "", "csv")

    @property
    def near(self) -> Section:
        rows = self._listed(self.result.near)
        return Section("The nearest misses:" if rows else "", rows)

    @property
    def shows_scores(self) -> bool:
        return self.result.spec.method not in OWN_SCALE

    def _listed(self, found: Sequence[Finding]) -> list[list[str]]:
        rows = [["Row", "From", self.key or "", "Column", "Kind", "Score", "Reason"]]
        for why, key in zip(found, self.keys([why.row for why in found]), strict=True):
            origin, score = self.origin(why.row), phrases.score(why.score)
            rows.append([str(why.row), origin, key, why.column, why.kind, score, why.reason])
        shown = [True, bool(self.origin(1)), bool(self.key), True, True, self.shows_scores, True]
        return [list(compress(row, shown)) for row in rows] if found else []

    def origin(self, row: int) -> str:
        """In a table of several files, the file of a row (from 1) and its number there."""
        return str(self.result.table.source.origin(row - 1) or "")

    def events(self, lines: int) -> Section:
        events = self.result.events
        rows = [[f"{e.first_row}-{e.last_row}", e.column, e.kind, e.reason] for e in events[:lines]]
        return _first_of(len(events), "event", ["Rows", "Column", "Event", "Reason"], rows)

    def changes(self, lines: int) -> Section:
        changes = sorted(self.result.changes, key=lambda change: not change.breaking)
        rows = [["breaking" if change.breaking else "noted", change.reason] for change in changes[:lines]]
        return _first_of(len(changes), "change", ["Change", "Reason"], rows)

    def impact(self, lines: int) -> Section:
        """The columns with findings: their fences, and what the flagged rows do to them."""
        result = self.result
        impacts = {impact.column: impact for impact in result.impact} if result.flagged_rows else {}
        has_fences = (self.shows_scores or result.spec.fences) and not result.spec.by
        fences = {f.column: phrases.span(f.lower, f.upper) for f in result.fences} if has_fences else {}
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
        """A sentence on the columns that were not examined."""
        if self.result.spec.profile and (unfenced := list(self.result.skipped)):
            return [f"Checked only for changes: {listing(unfenced, 6)}."]
        reasons = defaultdict(list)
        for name, why in self.result.skipped.items():
            reasons[why].append(name)
        kinds = [f"{listing(own, 3)} ({f'each {why}' if own[1:] else why})" for why, own in reasons.items()]
        return [f"Skipped: {'; '.join(kinds)}."] if kinds else []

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
        for first, cells in result.placeholders:
            where = count(len(cells), "row")
            sentences.append(
                f"In {first.column}, {phrases.code(first)} stood for a missing value in {where}."
            )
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


def _columns(problem: Problem) -> str:
    if problem.kind == "duplicate":
        return "whole row"
    names = ", ".join(problem.columns)
    if len(problem.columns) == 1 or len(names) <= LONGEST_COLUMNS:
        return names
    return f"{problem.column} +{len(problem.columns) - 1}"
