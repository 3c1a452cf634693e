from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of reference answers and public tables, which has its own licences and is not shipped."""
    if not (SHARED / "reference").is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED
