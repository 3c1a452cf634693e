"""Driving the explorer: in this process through Textual's pilot, or installed, through a pseudo-terminal."""

import asyncio
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import asynccontextmanager, suppress
from functools import wraps

import pyte
from textual import events
from textual._context import visible_screen_stack
from textual.keys import _character_to_key

from farout_tui.cli.options import Options
from farout_tui.explorer.launch import explorer


def in_event_loop(test):
    @wraps(test)
    def run(*args, **fixtures):
        asyncio.run(test(*args, **fixtures))

    return run


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.session = pilot, pilot.app, pilot.app.session

    def send(self, *keys):
        """As if typed ahead. A key is a character, or a name such as "enter"."""
        for key in keys:
            name, character = (_character_to_key(key), key) if len(key) == 1 else (key, None)
            self.app.post_message(events.Key(name, character))

    async def press(self, *keys):
        self.send(*keys)
        await self.settle()

    async def click(self, text, after=""):
        """On some text of the screen: the first that follows another."""
        before = self.screen[: self.screen.index(text, self.screen.index(after))].split("\n")
        await self.pilot.click(offset=(len(before[-1]) + len(text) // 2, len(before) - 1))
        await self.settle()

    async def until(self, is_so):
        async with asyncio.timeout(120):
            while not (is_so() or self.has_ended):
                await asyncio.sleep(0.01)

    @property
    def has_ended(self):
        return self.app._exit or self.app._exception is not None

    @property
    def _is_calm(self):
        app = self.app
        waits = app.screen._layout_required or app._resize_timer or app.animator._animations
        queued = any(node.message_queue_size for node in (app, *app.screen.walk_children(with_self=True)))
        return app.typed.is_idle and not (app.controller.jobs or waits or queued)

    async def settle(self):
        """Until every key has acted, all work has ended, and the screen is drawn."""
        while not self.has_ended:
            await self.until(lambda: self._is_calm)
            drawn = asyncio.Event()
            self.app.call_after_refresh(drawn.set)
            await self.until(drawn.is_set)
            if self.has_ended or self._is_calm:
                return

    @property
    def screen(self):
        """What the terminal would show."""
        with self.app._context():
            visible_screen_stack.set(self.app._background_screens)  # what shows around a dialog
            return "".join(
                strip.text.rstrip() + "\n" for strip in self.app.screen._compositor.render_strips()
            )

    @property
    def setting(self):
        """The method and the threshold, as the threshold's line gives them."""
        return re.search(r"threshold (\S+) +- +\+.*method (.+?)( \(all checks\))?  m ", self.screen).expand(
            r"\2 \1"
        )

    @property
    def selected(self):
        return self.session.cursor.row + 1


@asynccontextmanager
async def explore(file, size=(80, 24), ascii_only=False, waits=True, **options):
    app = explorer(str(file), Options(**options), ascii_only)
    try:
        async with app.run_test(size=size) as pilot:
            driver = Driver(pilot)
            if waits:
                await driver.settle()
            yield driver
    finally:
        app.controller.close()


class Terminal:
    """A command on a pseudo-terminal, with an emulator to read its screen."""

    def __init__(self, command, size=(80, 24), **environment):
        self.fd, theirs = os.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")
        }
        self.process = subprocess.Popen(
            command,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
            env=inherited | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | environment,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)
        self.emulator, self.received = pyte.Screen(*size), b""
        self._stream = pyte.ByteStream(self.emulator)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):  # with whatever a shell has started
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    @property
    def screen(self):
        return "\n".join(self.emulator.display)

    def send(self, keys):
        os.write(self.fd, keys.encode())

    def _read(self, seconds):
        try:
            data = os.read(self.fd, 1 << 16) if select.select([self.fd], [], [], seconds)[0] else b""
        except OSError:  # the program has ended
            data = b""
        if data:
            self.arrived = time.perf_counter()
        return data

    def drain(self, seconds):
        """All that arrives until the program has been quiet for this long."""
        data = b"".join(iter(lambda: self._read(seconds), b""))
        self.received += data
        self._stream.feed(data)
        return data

    def falls_silent(self):
        """For longer than any blink or tick would allow."""
        deadline = time.monotonic() + 15  # not a count of reads, as one repaint may take many
        while self._read(0.7):
            if time.monotonic() > deadline:
                return False
        return True

    def wait_for(self, *texts, seconds=120):
        deadline = time.monotonic() + seconds
        while not all(text in self.screen for text in texts):
            ended = self.process.poll() is not None
            assert (self.drain(0.01) or not ended) and time.monotonic() < deadline, (
                f"no {texts} in:\n{self.screen}"
            )

    def exit_status(self):
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            self.drain(0.05)
        return self.process.poll()
