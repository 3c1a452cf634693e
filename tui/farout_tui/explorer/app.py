"""The Textual app: lays out the panels, passes keys and clicks to the session, and redraws."""

from collections.abc import Callable

from textual import events
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.message import Message

from farout.errors import InputError
from farout_tui.explorer import keys, navigation, tuning
from farout_tui.explorer.draw import bars
from farout_tui.explorer.draw.dialog import dialog_box
from farout_tui.explorer.draw.overview import OverviewLines
from farout_tui.explorer.draw.table import TableLines
from farout_tui.explorer.panel import Panel
from farout_tui.explorer.session import SELECTOR_WIDTH, Session
from farout_tui.text import Line, plain, width_of, wrap

PANELS = ("status", "overview", "methods", "chart", "thresholds", "table", "foot", "dialog")


class News(Message):
    """A job has advanced or ended."""


class Explorer(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    CSS = f"""
    Screen {{ layers: base over; overflow: hidden hidden; }}
    #status, #thresholds {{ height: 1; }}
    #methods {{ width: {SELECTOR_WIDTH}; height: 100%; }}
    #chart {{ width: 1fr; height: 100%; }}
    #foot {{ height: 3; }}
    #dialog {{ layer: over; position: absolute; }}
    """

    def __init__(self, start: Callable[[Callable[[], object]], Session], ascii_only: bool = False) -> None:
        """`start` makes the session, given the function that its jobs call when there is news."""
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.session = start(lambda: self.post_message(News()))
        self.panels = {name: Panel(name, ascii_only) for name in PANELS}
        self._middle = Horizontal(self.panels["methods"], self.panels["chart"])
        self._table, self._overview = TableLines(), OverviewLines()

    def compose(self) -> ComposeResult:
        yield from (self.panels["status"], self.panels["overview"], self._middle)
        yield from (self.panels[name] for name in ("thresholds", "table", "foot", "dialog"))

    async def on_event(self, event: events.Event) -> None:
        # Keys are taken here, ahead of every queue, so that they act in the order typed.
        if isinstance(event, events.Key):
            self.update(lambda: keys.press(self.session, event.key, event.character))
        elif isinstance(event, events.Paste):
            if (dialog := self.session.dialog) and dialog.takes_text:
                dialog.type(dialog.typed + event.text.strip())
                self.update()
        else:
            await super().on_event(event)

    def on_resize(self, event: events.Resize) -> None:
        self.session.size = event.size
        self.update()

    def on_news(self) -> None:
        self.update()

    def on_panel_pointed(self, event: Panel.Pointed) -> None:
        self.update(lambda: self._point(event))

    def _point(self, event: Panel.Pointed) -> None:
        session, chart, line = self.session, self.session.chart.value, event.line
        if event.wheel:
            keys.press(session, "down" if event.wheel > 0 else "up", None)
        elif session.dialog or session.typed_ahead or session.is_writing:
            return
        elif event.panel.id == "table" and 0 < line <= len(self._table.rows):
            navigation.select(session, self._table.rows[line - 1])
        elif event.panel.id == "chart" and chart:
            if (row := chart.plot.nearest(chart.cell_at(event.column, line))) is not None:
                navigation.select(session, row)
        elif event.panel.id == "methods":
            for name in (
                bars.listed_methods(session, session.layout.chart_height)[line - 1 : line] if line else ()
            ):
                tuning.use_method(session, name)
        elif event.panel.id == "overview" and 0 < line < len(event.panel.lines):
            if session.chosen == self._overview.top + line - 1:
                navigation.enter(session)
            session.chosen = self._overview.top + line - 1

    def update(self, change: Callable[[], object] = lambda: None) -> None:
        try:
            change()
            keys.catch_up(self.session)
            if not self.session.finished:
                self.session.illustrate()
                self._draw()
        except InputError as error:  # the file has changed under us
            self.session.refuse(str(error))
        if self.session.finished:
            self.exit()

    def _draw(self) -> None:
        session = self.session
        (width, height), layout = session.size, session.layout
        listed, hidden = ("overview", "table") if session.on_overview else ("table", "overview")
        draw = self._overview if session.on_overview else self._table
        self._middle.styles.height = layout.chart_height
        self.panels[listed].styles.height, self.panels[hidden].styles.height = layout.list_height, 0
        self.panels["thresholds"].display = not session.on_overview
        self.panels["methods"].display = layout.chart_width < width
        drawn = {
            "status": bars.status(session, width),
            "methods": bars.selector(session, layout.chart_height),
            "chart": _chart(session),
            "thresholds": bars.thresholds(session, width),
            listed: draw(session, width, layout.list_height),
            "foot": bars.foot(session, width),
            "dialog": dialog_box(session.dialog, width, height - 2) if session.dialog else [],
        }
        if trouble := _trouble(session):
            drawn["chart" if layout.chart_height else listed] = trouble
        for name, panel in self.panels.items():
            panel.show(drawn.get(name, []))
        self._place_dialog(drawn["dialog"], width, height)

    def _place_dialog(self, box: list[Line], width: int, height: int) -> None:
        panel = self.panels["dialog"]
        panel.display = bool(box)
        if box:
            wide = width_of(plain(box[0]))
            panel.styles.width, panel.styles.height = wide, len(box)
            panel.styles.offset = max((width - wide) // 2, 0), max((height - len(box)) // 3, 1)


def _chart(session: Session) -> list[Line]:
    chart, result = session.chart.value, session.result
    if not chart or not result:
        return []
    row = navigation.selected(session)
    group = 0 if row is None else int(result.groups.codes[row])
    return chart.lines(session.cut, result.rough_fences(chart.plot.column), row, group)


def _trouble(session: Session) -> list[Line]:
    """Why there is nothing to show, if that is so."""
    if problem := session.analysis.problem:
        texts = [
            problem,
            "Here: p sets parameters, m picks another method, c another column, b another group.",
        ]
    elif not (session.analysis.value or session.analysis.progress):
        texts = ["Cancelled.", "r runs it again; m picks another method."]
    else:
        texts = [session.chart.problem, "x picks another x axis."] if session.chart.problem else []
    lines: list[Line] = []
    for text, look in zip(texts, ("fence", "faint"), strict=False):
        lines += [[], *([(f"  {line}", look)] for line in wrap(text, max(session.layout.chart_width - 4, 1)))]
    return lines
