"""Time zones that are written by name: CET, or Europe/Berlin."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa

from farout.arrays import Floats
from farout.table import buffers

# Where zones share a name, it is the commonest's: CST is Chicago's, IST India's and BST Britain's.
_NAMES_BY_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "AST EDT",
    -3.5: "NST", -3: "ADT BRT ART", -2.5: "NDT", 0: "UTC GMT WET", 1: "CET MET MEZ BST WEST WAT",
    2: "CEST MEST MESZ EET SAST CAT", 3: "EEST MSK EAT", 5: "PKT", 5.5: "IST", 7: "ICT WIB",
    8: "SGT HKT AWST PHT", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST",
    13: "NZDT",
}  # fmt: skip
_HOURS = {name: hours for hours, names in _NAMES_BY_HOURS.items() for name in names.split()}
_PLACE = r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)/[A-Za-z_/-]+"
NAMED_ZONE = f"(?:{'|'.join(_HOURS)}|{_PLACE})"
_OFFSET = r"[+-]\d\d?(?::?\d\d)?"
# After a time. Where there is an offset beside the name, the offset counts.
_ZONED = (
    r"(?P<time>:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?) ?"
    rf"(?P<zone>(?:{_OFFSET} ?)?[\[(]?{NAMED_ZONE}\b[\])]?(?:{_OFFSET})?)"
)


def split_zones(text: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The cells without their named zones, and those zones, which are "" where there is none."""
    import pyarrow.compute as pc

    zones = buffers.as_text(pc.struct_field(pc.extract_regex(text, _ZONED), "zone"))
    return pc.replace_substring_regex(text, _ZONED, r"\1"), zones


def in_utc(seconds: Floats, zones: pa.Array) -> Floats:
    """Local times in these zones as seconds since 1970; NaN in a zone that is not known."""
    encoded, seconds = zones.dictionary_encode(), seconds.copy()
    codes = buffers.view(encoded.indices, np.int32)
    for code, zone in enumerate(encoded.dictionary.to_pylist()):
        if zone:
            rows = (codes == code) & ~np.isnan(seconds)
            seconds[rows] -= _offset(zone, seconds[rows])
    return seconds


def _offset(zone: str, local: Floats) -> Floats | float:
    import pyarrow.compute as pc

    if found := re.search(r"([+-])(\d\d?):?(\d\d)?(?!\d)", zone):
        return int(f"{found[1]}1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60)
    if (name := zone.strip("[]()")) in _HOURS:
        return _HOURS[name] * 3600
    whole = np.floor(local).astype(np.int64)
    with suppress(pa.ArrowInvalid):
        moments = buffers.to_arrow(whole).cast(pa.timestamp("s"))
        utc = pc.assume_timezone(moments, name, ambiguous="earliest", nonexistent="latest")
        return np.asarray(whole - buffers.view(utc, np.int64), float)
    return np.nan
