"""The paths that only Windows takes, with its parts stood in for."""

import ctypes
import io
import struct
import sys
from types import SimpleNamespace

import pytest

from farout import InputError
from farout.arrays import memory
from farout_tui import terminal


@pytest.fixture(autouse=True)
def _windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)


def test_redirected_output_is_utf8(monkeypatch):
    streams = [io.TextIOWrapper(io.BytesIO(), "cp1252") for _ in range(2)]
    monkeypatch.setattr(sys, "stdout", streams[0])
    monkeypatch.setattr(sys, "stderr", streams[1])
    terminal.prepare_output()
    for stream in streams:
        print("цена", end="", file=stream, flush=True)
        assert stream.buffer.getvalue() == "цена".encode()


def test_memory_is_asked_of_the_system(monkeypatch):
    def fill(status):
        assert struct.unpack_from("<I", status) == (ctypes.sizeof(status),) == (64,)
        struct.pack_into("<IQQ", status, 4, 37, 48 << 30, 5 << 30)  # the load, total and free memory

    windll = SimpleNamespace(kernel32=SimpleNamespace(GlobalMemoryStatusEx=fill))
    monkeypatch.setattr(ctypes, "windll", windll, raising=False)
    assert memory.__wrapped__() == 48 << 30


def test_a_piped_table_is_refused_by_the_explorer(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    with pytest.raises(InputError, match="as a file"):
        terminal.take_keyboard()
