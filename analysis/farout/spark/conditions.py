"""Rules and decisions for a table that comes in parts. Each part is read as the sample was."""

from dataclasses import replace

from farout.recipes.conditions import row_rules
from farout.recipes.deciding import decide
from farout.recipes.decisions import Decided
from farout.recipes.evaluation import Contents
from farout.recipes.rules import check_rules
from farout.scoring.suspects import Suspects
from farout.spec import Spec
from farout.table import Table
from farout.table.dates import possible_orders
from farout.table.shapes import Kind


class Conditions:
    """It pickles."""

    def __init__(self, sample: Table, spec: Spec) -> None:
        self._rules, self._decisions = row_rules(spec.rules), spec.decisions
        self.left_out = [f"the rule {rule}" for rule in spec.rules if rule not in self._rules]
        self._contents: Contents = {}
        self._styles = sample.styles
        self.scorers(self.decide(sample))  # which settles what the columns hold, and how numbers are written
        self._styles = sample.styles
        dated = (sample.place(name) for name, content in self._contents.items() if content == "date")
        orders = [possible_orders(sample.survey.cells(place)[Kind.DATE])[0] for place in dated]
        # "dmy" is also the order of dates in which it makes no difference.
        order = max(orders, key=lambda own: own != "dmy", default=None)
        order = spec.reading.date_order or (order if order in ("dmy", "mdy", "ymd") else None)
        self.reading = replace(spec.reading, date_order=order)

    def decide(self, table: Table) -> Decided:
        table.load_as(self._styles, labels=())
        return decide(table, self._decisions, contents=self._contents)

    def scorers(self, decisions: Decided) -> list[Suspects]:
        table, among = decisions.table, decisions.remaining
        breaks = check_rules(table, self._rules, among, is_gate=False, contents=self._contents)
        return [*decisions.scorers(), *breaks.scorers]
