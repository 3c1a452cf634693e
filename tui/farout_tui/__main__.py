"""The program's entry point. It owns the process, so it can tune it for one short run; the library can't."""

import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    gc.set_threshold(200_000)  # a run makes few cycles, and looking for them takes a tenth of a short one
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on our cores
    _prefer_avx2()
    bytes(30 << 20)  # once glibc has freed a block this large, it reuses smaller ones: see mallopt(3)

    from farout_tui import cli, terminal

    terminal.prepare_output()
    terminal.unwind_on_signals()
    try:
        status = cli.run()
    except SystemExit as signalled:
        # Python would wait for Textual's threads, and after a hang-up one of them may spin for ever.
        status = int(signalled.code or 0)
    with suppress(OSError):  # results are flushed and checked as they are written; this is for the help
        sys.stdout.flush()
    os._exit(status)  # every file is closed, and unloading the libraries is time lost


def _prefer_avx2() -> None:
    """On AMD's Zen 4, NumPy's AVX-512 sort takes eight times as long as its AVX2 one."""
    with suppress(OSError), open("/proc/cpuinfo") as file:  # noqa: PTH123
        about = file.read(4096)
        is_zen4 = "AuthenticAMD\ncpu family\t: 25\n" in about and " avx512f " in about
        if is_zen4 and "NPY_DISABLE_CPU_FEATURES" not in os.environ:  # NumPy refuses both at once
            os.environ.setdefault("NPY_ENABLE_CPU_FEATURES", "X86_V3 AVX2 FMA3")  # its new and old names


if __name__ == "__main__":
    main()
