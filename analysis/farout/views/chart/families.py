"""The families of kinds, each of which has a colour."""

ELSEWHERE = "other columns"  # in place of a kind: a row that is flagged for columns which a chart lacks
FAMILIES = {
    "far": ("extreme", "spike", "row"),
    "miswritten": ("unit", "code", "date", "spelling", "pattern", "swap", "unreadable"),
    "contradicted": ("context", "dependency", "rule", "duplicate", "total", "label"),
    "event": ("shift", "burst", "gap", "stuck"),
    "others": (ELSEWHERE,),
}


def family(kind: str) -> str:
    return next((name for name, kinds in FAMILIES.items() if kind in kinds), "far")
