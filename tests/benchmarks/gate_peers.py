"""Whether pandera and Evidently stop each batch. Reads pairs of paths as JSON."""

import json
import sys
import warnings

import pandas as pd
import pandera.pandas as pandera
from evidently import Report
from evidently.presets import DataDriftPreset


def by_pandera(good, batch):
    pandera.infer_schema(good).validate(batch)
    return False


def by_evidently(good, batch):
    good = good.dropna(axis="columns", how="all")  # it refuses an empty column even in the reference
    tests = Report([DataDriftPreset()], include_tests=True).run(batch[list(good)], good).dict()["tests"]
    return any(test["status"] != "SUCCESS" for test in tests)


def stops(gate, good, batch):
    try:
        return gate(pd.read_csv(good), pd.read_csv(batch))
    except Exception as error:  # any error stops a pipeline
        print(gate.__name__, batch, type(error).__name__, file=sys.stderr)
        return True


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    pd.options.future.infer_string = False
    print(
        json.dumps([[stops(g, *pair) for g in (by_pandera, by_evidently)] for pair in json.load(sys.stdin)])
    )
