"""Spark with two workers: its flags beside one machine's, and the driver's memory as the rows grow."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.measuring import heading, line

MILLIONS = (2, 20)
KEPT = ["id", "outlier_kind", "outlier_reason"]


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024


def write(folder):
    from tests.benchmarks.tables import PART, part

    for place in range(max(MILLIONS)):
        part("related", place * PART, PART).write_parquet(folder / f"part-{place:02}.parquet")


def measure(folder, millions):
    import pyarrow as pa
    import pyarrow.parquet as pq
    from pyspark.sql import SparkSession

    import farout.spark

    files, flags = sorted(map(str, folder.glob("part-*")))[:millions], folder / f"flags-{millions}"
    options = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.memory": "1g"}
    spark = SparkSession.builder.master("local[2]").config(map=options).getOrCreate()
    frame, start = spark.read.parquet(*files), time.perf_counter()
    fit = farout.spark.fit(frame)
    farout.spark.apply(fit, frame).where("outlier").select(KEPT).write.parquet(str(flags))
    seconds = time.perf_counter() - start
    peaks = peak_megabytes("self"), peak_megabytes(spark.sparkContext._gateway.proc.pid)
    spark.stop()
    judged = (fit.judge(pq.read_table(file)) for file in files)
    alone = pa.concat_tables(rows.filter(rows["outlier"]).select(KEPT) for rows in judged)
    ours, theirs = ({*zip(*t.to_pydict().values(), strict=True)} for t in (pq.read_table(flags), alone))
    line(f"{millions} million", f"{len(ours):,}", len(ours ^ theirs), *peaks, seconds)


if __name__ == "__main__":
    if sys.argv[2:]:
        measure(Path(sys.argv[1]), int(sys.argv[2]))
    elif sys.argv[1:]:
        write(Path(sys.argv[1]))
    else:
        heading("Spark", "Rows", "Flagged", "Differ from one machine", "Driver's MB", "JVM's MB", "Seconds")
        local = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
        with tempfile.TemporaryDirectory() as name:
            for size in ([], *([str(millions)] for millions in MILLIONS)):  # a process each, for its own peak
                subprocess.run([sys.executable, "-m", __spec__.name, name, *size], env=local, check=True)
