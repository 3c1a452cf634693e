"""The Textual apps: the explorer, and the list of samples that `farout` alone shows."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from textual import events
from textual.app import App, SystemCommand
from textual.filter import LineFilter
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Input

from farout.errors import InputError
from farout.samples import SAMPLES
from farout_tui.explorer import keys
from farout_tui.explorer.commands import tuning
from farout_tui.explorer.controller import MAIN, Controller
from farout_tui.explorer.screens.dialogs import Choice, Picker
from farout_tui.explorer.screens.main import MainScreen
from farout_tui.explorer.session import Session
from farout_tui.explorer.theme import THEME, AsciiFilter, DefaultColourFilter, spelled
from farout_tui.explorer.typeahead import TypeAhead, Typed

Outcome = TypeVar("Outcome")
BACKUP_DELAY = 0.5  # seconds of rest before a change other than a decision is written


class TerminalApp(App[Outcome], inherit_bindings=False):
    """An app for a slow line: few colours, no animation, and keys that may be typed ahead."""

    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False  # the main screen binds its key, so that it does not open over a dialog

    def __init__(self, ascii_only: bool) -> None:
        self._own_filters = [DefaultColourFilter(), AsciiFilter()] if ascii_only else [DefaultColourFilter()]
        super().__init__(ansi_color=True)
        self.register_theme(THEME)
        self.theme, self.animation_level = THEME.name, "none"
        self.is_free = asyncio.Event()
        self.typed = TypeAhead(self, self.is_free)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._own_filters]

    def on_ready(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))
        self.run_worker(self.typed.run(self.deliver), group="keys")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and event.key.startswith("alt+") and event.character:
            # On a slow line, Esc and the next key arrive together, and look like one key with Alt.
            await self.take(events.Key("escape", None))
            key = event.character if event.character.isalpha() else event.key.removeprefix("alt+")
            await self.take(events.Key(key, event.character))
        elif isinstance(event, events.Key) and event.key == "ctrl+j":
            await self.take(events.Key("enter", "\r"))  # an Enter typed before the start arrives so
        elif isinstance(event, Typed) and not event.is_forwarded:
            await self.take(event)
        else:
            await super().on_event(event)

    async def take(self, event: Typed) -> None:
        self.typed.add(event)

    async def deliver(self, event: Typed) -> None:
        await super().on_event(event)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Input):
            event.widget.cursor_blink = False  # it would send bytes for ever


class SamplePicker(TerminalApp[str]):
    def on_mount(self) -> None:
        about = "Pick a table to look at, or open your own with: farout FILE"
        choices = [Choice(name, sample.about, partial(self.exit, name)) for name, sample in SAMPLES.items()]
        self.push_screen(
            Picker("farout · Samples", choices, about),
            lambda choice: choice.pick() if choice else self.exit(),
        )
        self.is_free.set()

    async def deliver(self, event: Typed) -> None:
        if isinstance(event, events.Key) and event.key == "q":  # no sample has that letter
            self.exit()
        else:
            await super().deliver(event)


class Explorer(TerminalApp[None]):
    def __init__(self, session: Session, ascii_only: bool = False, *, needs_label: bool = False) -> None:
        super().__init__(ascii_only)
        self.session, self.controller = session, Controller(self, session, self.is_free)
        self.main = MainScreen(self.controller)
        self._needs_label, self._done = needs_label, session.state.done
        self._backup_timer: Timer | None = None

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def on_mount(self) -> None:
        self.controller.watchers.append(self._changed)
        self.controller.start(partial(tuning.pick_label, self.controller) if self._needs_label else None)

    async def take(self, event: Typed) -> None:
        """While the user is shown the progress of some work, a few keys don't wait for it."""
        key, job = getattr(event, "key", ""), self.controller.slow_job
        is_waiting = job is not None and job is self.controller.jobs.get(MAIN)
        if is_waiting and key == "ctrl+z":
            self.action_suspend_process()
        elif is_waiting and key in ("escape", "ctrl+c"):
            self.typed.clear()
            self.controller.cancel()
        elif is_waiting and key == "q" and self.typed.is_empty and not self.controller.writing.locked():
            self.controller.cancel()
            self.typed.add(event)
        else:
            self.typed.add(event)

    async def deliver(self, event: Typed) -> None:
        if self.session.message and self.screen is self.main:
            self.session.tell("")
            self.controller.show_note()
        self.controller.stop_lingering()
        await super().deliver(event)

    async def run_action(self, *given: Any, **named: Any) -> bool:
        with self.controller.guarded():
            return await super().run_action(*given, **named)
        return True

    def action_command(self, key: str) -> None:
        keys.COMMANDS[key](self.controller)

    def action_command_palette(self) -> None:
        from textual.command import CommandPalette

        self.push_screen(CommandPalette(placeholder="Type what you want to do"))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in keys.ALL:
            if binding not in keys.MOVING and "palette" not in binding.action:
                title = f"{binding.tooltip}  ({spelled(binding.key)})"
                yield SystemCommand(title, "", partial(self.main.run_action, binding.action))

    def _changed(self) -> None:
        if self._backup_timer:
            self._backup_timer.stop()
        if self.session.state.done is self._done:
            self._backup_timer = self.set_timer(BACKUP_DELAY, self.back_up)
        else:
            self.back_up()

    def back_up(self) -> None:
        self._done = self.session.state.done
        try:
            self.session.back_up()
        except InputError as error:
            if self.session.is_unsaved:
                self.controller.show_problem(f"Not backed up, so save a recipe with w. {error}")
                self.controller.show_note()
