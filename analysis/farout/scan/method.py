"""The default method: every check that suits the table."""

from farout.methods.auto import method as auto
from farout.scan.checks import all_checks
from farout.scan.run import ScanMethod
from farout.scan.scan import LIMIT
from farout.scoring.threshold import Threshold

METHOD = ScanMethod(
    name="scan",
    purpose="whatever a careful person would find",
    source="farout's own checks",
    statement="cells that scored above {threshold} in a scan for {checked}",
    on_freezing="A frozen scan flags only the values beyond its fences, and runs no other check of rows",
    all_clear="No outliers in {columns}. Looked for {checked}.",
    threshold=Threshold(LIMIT, "oddness, where 5 is the most that an honest value should have"),
    params=auto.METHOD.params,
    checks=all_checks,
    fencing=auto.METHOD,
)
