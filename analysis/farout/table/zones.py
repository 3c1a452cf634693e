"""Time zones that are written by name: CET, or Europe/Berlin."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from farout.arrays import Floats
from farout.table import buffers

# Where zones share a name, it is the commonest's: CST is Chicago's, IST India's and BST Britain's.
_NAMES_BY_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "AST EDT",
    -3.5: "NST", -3: "ADT BRT ART", -2.5: "NDT", 0: "Z UTC GMT WET", 1: "CET MET MEZ BST WEST WAT",
    2: "CEST MEST MESZ EET SAST CAT", 3: "EEST MSK EAT", 5: "PKT", 5.5: "IST", 7: "ICT WIB",
    8: "SGT HKT AWST PHT", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST",
    13: "NZDT",
}  # fmt: skip
_HOURS = {name: hours for hours, names in _NAMES_BY_HOURS.items() for name in names.split()}
_REGIONS = ("africa", "america", "asia", "atlantic", "australia", "europe", "indian", "pacific", "us")


def is_zone(name: str) -> bool:
    region, _, place = name.partition("/")
    return region.lower() in _REGIONS if place else name.upper() in _HOURS


def in_utc(local: Floats, zone: str) -> Floats:
    """Local times as seconds since 1970; NaN in a place that is not known."""
    if zone.upper() in _HOURS:
        return local - _HOURS[zone.upper()] * 3600
    import pyarrow.compute as pc

    whole = np.floor(np.nan_to_num(local)).astype(np.int64)
    with suppress(pa.ArrowInvalid):
        moments = buffers.to_arrow(whole).cast(pa.timestamp("s"))
        utc = pc.assume_timezone(moments, zone, ambiguous="earliest", nonexistent="latest")
        return np.asarray(local - (whole - buffers.view(utc, np.int64)))
    return np.full(len(local), np.nan)
