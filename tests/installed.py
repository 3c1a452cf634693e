"""Checks an installed farout from outside the checkout: `python -m tests.installed PATH/TO/farout`."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.explorer.driving import Terminal

farout = str(Path(sys.argv[1]).absolute())
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    assert b"1 flagged" in subprocess.check_output([farout, "analyze", "sample:readings"])
    subprocess.run([farout, "clean", "sample:sensor", "-m", "lof", "-o", "out.xlsx"], check=True)
    subprocess.run(
        [farout, "analyze", "out.xlsx", "--top", "0", "--freeze", "--save-recipe", "r.toml"], check=True
    )
    assert b"humidity" in subprocess.check_output([farout, "sql", "r.toml"])
    sqlite3.connect("a.db").executescript("CREATE TABLE t AS VALUES (10), (12), (11), (13), (12), (900)")
    assert b"1 flagged" in subprocess.check_output([farout, "analyze", "a.db", "-m", "iqr"])
    with Terminal([farout, "sample:readings"], XDG_STATE_HOME=folder) as terminal:
        terminal.wait_for("1 flagged", "└")
        terminal.send("q")
        assert terminal.exit_status() == 0
print("The installed program works.")
