import pytest

from farout.io.opening import read_table
from farout.spec import ReadOptions


@pytest.fixture
def read(tmp_path):
    """Read this text, or these bytes, as a file."""

    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(**options))

    return read
