"""The families of kinds, each of which has a colour."""

FAMILIES = {
    "far": ("extreme", "spike", "row"),
    "miswritten": ("unit", "code", "date", "spelling", "pattern", "swap", "unreadable"),
    "contradicted": ("context", "dependency", "rule", "duplicate", "total", "label"),
    "event": ("shift", "burst", "gap", "stuck"),
}


def family(kind: str) -> str:
    return next((name for name, kinds in FAMILIES.items() if kind in kinds), "far")
