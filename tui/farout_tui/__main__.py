"""The program's entry point. It owns the process, so it can tune it for one short run; the library can't."""

import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    gc.set_threshold(200_000)  # a run makes few cycles, and looking for them takes a tenth of a short one
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on our cores
    bytes(30 << 20)  # once glibc has freed a block this large, it reuses smaller ones: see mallopt(3)

    from farout_tui import cli, terminal

    terminal.prepare_output()
    terminal.unwind_on_signals()
    status = cli.run()
    with suppress(OSError):  # results are flushed and checked as they are written; this is for the help
        sys.stdout.flush()
    os._exit(status)  # every file is closed, and unloading the libraries is time lost


if __name__ == "__main__":
    main()
