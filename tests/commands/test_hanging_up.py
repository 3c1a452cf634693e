import subprocess
import sys

import pytest

HUNG_UP_TWICE = """
import signal, threading
from farout_tui import __main__, cli

def run():
    threading.Thread(target=threading.Event().wait).start()
    try:
        signal.raise_signal(signal.SIGHUP)
    finally:
        signal.raise_signal(signal.SIGHUP)
        print("tidied up")

signal.signal(signal.SIGHUP, signal.SIG_DFL)
cli.run = run
__main__.main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no hang-up signal")
def test_a_hang_up_tidies_up_and_ends_the_process_though_a_thread_runs_on():
    ended = subprocess.run([sys.executable, "-c", HUNG_UP_TWICE], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout) == (129, "tidied up\n")
