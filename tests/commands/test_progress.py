import io
import sys
import threading

from farout.work import advance
from farout_tui import terminal


class Screen(io.StringIO):
    def __init__(self, wanted):
        super().__init__()
        self.wanted, self.seen = wanted, threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if self.wanted in text:
            self.seen.set()
        return super().write(text)


def test_a_long_step_shows_progress_and_then_clears_it(monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", screen := Screen("Reading: 25%"))
    with terminal.progress():
        advance("Reading", 0.25)
        assert screen.seen.wait(60)
    assert screen.getvalue().endswith("\r\x1b[K")


def test_short_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 60)
    monkeypatch.setattr(sys, "stderr", screen := Screen("Reading"))
    with terminal.progress():
        advance("Reading", 0.25)
    assert screen.getvalue() == ""
