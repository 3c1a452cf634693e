"""The program's entry point."""

import gc
import io
import os
import sys


def main() -> None:
    # A run makes few cycles, yet collecting them at the usual pace takes a tenth of a short one.
    gc.set_threshold(200_000)
    os.environ.setdefault(
        "OPENBLAS_NUM_THREADS", "1"
    )  # its idle threads would spin on the cores that ours need
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", write_through=False)

    from farout_tui import cli, terminal

    terminal.unwind_on_signals()
    status = cli.run()
    gc.freeze()  # spares the last collection
    sys.exit(status)


if __name__ == "__main__":
    main()
