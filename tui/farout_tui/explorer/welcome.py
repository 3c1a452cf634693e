"""What `farout` alone shows: the samples to pick from."""

from functools import partial

from textual import events
from textual.app import App, ComposeResult

from farout.samples import SAMPLES
from farout_tui.explorer.dialogs import Choice, Dialog
from farout_tui.explorer.draw.dialog import dialog_box
from farout_tui.explorer.panel import Panel
from farout_tui.text import Line

GREETING: list[Line] = [
    [],
    [(" farout", "accent"), (" finds the outliers in a table, and says why each is odd.", "")],
    [(" Open your own with ", "faint"), ("farout FILE", "key"), (", or start with one of these.", "faint")],
    [],
]


class Welcome(App[str], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, ascii_only: bool) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.panel = Panel("welcome", ascii_only)
        choices = [Choice(name, sample.about, partial(self.exit, name)) for name, sample in SAMPLES.items()]
        self._dialog = Dialog("Samples", choices=choices)

    def compose(self) -> ComposeResult:
        yield self.panel

    def on_resize(self) -> None:
        self.panel.show(
            [*GREETING, *dialog_box(self._dialog, self.size.width + 4, self.size.height - len(GREETING))]
        )

    def on_key(self, event: events.Key) -> None:
        quits = event.key == "q" and not self._dialog.typed
        if quits or not self._dialog.press(event.key, event.character):
            self.exit(self.return_value)
        self.on_resize()
