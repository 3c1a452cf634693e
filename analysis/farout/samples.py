"""The tables that ship with the program, reachable as `sample:NAME`."""

from pathlib import Path
from typing import NamedTuple

from farout.errors import unknown
from farout.spec import Spec


class Sample(NamedTuple):
    about: str
    spec: Spec = Spec()  # the view that shows it best


SAMPLES = {
    "readings": Sample("37 readings, one of them far out"),
    "patients": Sample("a messy register: another unit, a code, a swap and a misspelling"),
    "sensor": Sample("two weeks of a greenhouse sensor, with each fault of a series"),
    "sales": Sample("orders by product, with slips that show only within a product", Spec(by=("product",))),
    "loans": Sample("loans with a few wrong labels", Spec(method="squash", label="repaid")),
    "two-lines": Sample("eleven points that show why squashing works", Spec(method="squash", label="colour")),
}


def sample_path(name: str) -> Path:
    key = name.strip().casefold()
    if key not in SAMPLES:
        raise unknown("sample", name, list(SAMPLES))
    package = Path(__file__).parent
    # A wheel carries the folder inside the package; a checkout has it at the top level.
    folder = package / "sample_data"
    return (folder if folder.is_dir() else package.parents[1] / "sample_data") / f"{key}.csv"
