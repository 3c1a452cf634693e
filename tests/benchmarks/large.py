"""A 4 GB CSV: the peak of the memory that is the program's own, which the system can't page out to a file."""

import re
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.benchmarks.explorer import OPENED, fresh_state
from tests.benchmarks.measuring import FAROUT, FOLDER, heading, line, script, table
from tests.explorer.driving import Terminal

ROWS = 41_000_000


@contextmanager
def watching(name, process):
    peak, start, done = 0, time.perf_counter(), threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.005) and process.returncode is None:
            with suppress(OSError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max(peak, sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))))

    threading.Thread(target=watch).start()
    try:
        yield
    finally:
        done.set()
    line(name, time.perf_counter() - start, f"{peak / 1024:,.0f}")


def main():
    source, out = table(ROWS), FOLDER / "out.csv"
    heading(f"{ROWS:,} rows, {source.stat().st_size / 1e9:.1f} GB", "Command", "Seconds", "Peak private MB")
    methods = ("scan", "auto", "zscore", "mad", "adjbox", "esd", "hampel -t 6", "auto --by category")
    actions = ("flag", "cap", "extract")
    for command in (*(f"analyze -m {m}" for m in methods), *(f"clean -m iqr --action {a}" for a in actions)):
        output = ["-o", out, "--force"] if command.startswith("clean") else []
        process = subprocess.Popen(
            [FAROUT, *command.split(), source, *output], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        with watching(f"`{command}`", process):
            assert process.wait() == 0
    with (
        Terminal([FAROUT, str(source)], XDG_STATE_HOME=fresh_state()) as terminal,
        watching("the explorer: every check, a column, a key", terminal.process),
    ):
        terminal.wait_for(*OPENED, seconds=600)
        while "still checking" in terminal.screen:
            terminal.drain(0.1)
        terminal.send("\x1b[C-")
        terminal.wait_for(*OPENED, "threshold 4.75 ", seconds=600)
        terminal.drain(5)  # time for any work in the background to show
    ours = subprocess.check_output(script("peers", "summary", "extract", source, out)).split()
    subprocess.run(script("peers", "polars", "extract", source, out), check=True)
    theirs = subprocess.check_output(script("peers", "summary", "extract", source, out)).split()
    print(f"\nRows extracted: {int(ours[0]):,} by farout, and {int(theirs[0]):,} by polars in memory.")
    out.unlink()


if __name__ == "__main__":
    main()
