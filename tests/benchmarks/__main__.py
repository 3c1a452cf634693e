"""`python -m tests.benchmarks [PART ...]` prints every figure that the docs state."""

import subprocess
import sys

PARTS = (
    "files",
    "scan",
    "rules",
    "shapes",
    "methods",
    "explorer",
    "large",
    "spark",
    "scan_quality",
    "context_weights",
    "auto_quality",
    "joint_quality",
    "series_quality",
    "series_speed",
    "squash_quality",
    "label_quality",
    "label_speed",
    "gate_quality",
    "gate_feeds",
    "record_quality",
    "sweep",
)

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"No part named {min(unknown)}. Choose from: {', '.join(PARTS)}.")
# An installed program starts from bytecode, as the peers do.
subprocess.run([sys.executable, "-m", "compileall", "-q", "analysis", "tui"], check=True)
for part in sys.argv[1:] or PARTS:
    # A process each, since a child's peak memory starts from its parent's.
    if status := subprocess.run([sys.executable, "-m", f"tests.benchmarks.{part}"]).returncode:
        sys.exit(status)
