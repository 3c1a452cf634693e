import os
import subprocess

import pytest

from tests.conftest import FAROUT


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_an_error_reaches_a_pipe(unbuffered):
    environment = {**os.environ, "PYTHONUNBUFFERED": unbuffered}
    run = subprocess.run([FAROUT, "analyze", "absent.csv"], env=environment, capture_output=True, text=True)
    assert run.returncode == 2 and "absent.csv" in run.stderr
