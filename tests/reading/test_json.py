"""Tables in JSON, however they are laid out, read and cleaned."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import InputError, detect

FRAME = pd.DataFrame(
    {"g": list('ab"]}é,:xy'), "v": [10.5, 900.5, 11, 12, np.nan, 11.5, 10, 12.5, 11, -700.5]}
)
CLEANED = {
    "flag": lambda frame, far: frame.assign(outlier=far),
    "drop": lambda frame, far: frame[~far],
    "extract": lambda frame, far: frame[far],
    "blank": lambda frame, far: frame.assign(v=frame.v.mask(far)),
    "cap": lambda frame, far: frame.assign(v=frame.v.clip(0.5, 20.5)),
}
RANGE = ["-m", "range", "--set", "min=0.5", "--set", "max=20.5"]


def cleaned(farout, text, *options, name="x.json"):
    Path(name).write_bytes(text.encode())
    run = farout("clean", name, *RANGE, "-o", f"out-{name}", "--force", *options)
    assert run.status == 0, run.err
    return Path(f"out-{name}").read_bytes().decode()


@pytest.mark.parametrize("action", CLEANED)
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_pandas_reads_back_each_of_its_layouts(orient, action, farout):
    for frame, indent in ((FRAME, None), (FRAME.set_axis([f"r{n}" for n in range(10)]), 2)):
        text = cleaned(farout, frame.to_json(orient=orient, indent=indent), "--action", action)
        expected = CLEANED[action](frame, frame.v.abs() > 100)
        found = pd.read_json(io.StringIO(text), orient=orient, precise_float=True)
        expected = expected.reset_index(drop=True) if orient == "records" else expected
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, check_index_type=False)


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(np.arange(10).reshape(2, 5), columns=list("abcde")),
        pd.DataFrame(np.arange(10).reshape(5, 2), index=list("vwxyz"), columns=["2020", "2021"]),
        pd.DataFrame({"a": [1, 2], "b": [3, 4], "c": ["x", "y"]}, index=[1960, 1961]),
    ],
)
def test_rows_are_told_from_columns(frame, orient, read):
    table = read(frame.to_json(orient=orient), "x.json")
    expected = frame if frame.index[0] == 0 else frame.reset_index(names="row_id")
    assert list(table.names) == list(expected) and "row_id" not in table.measurements()
    assert table.cells(range(table.rows)) == expected.astype(str).to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "dropped"),
    [
        (
            ' {"n":3, "links":[{"a":1}], "data" : [ {"v":1.50},\r\n {"v":900} , {"v":2e0} ], "z":"]"}\n',
            ' {"n":3, "links":[{"a":1}], "data" : [ {"v":1.50},\r\n {"v":2e0} ], "z":"]"}\n',
        ),
        ('{"r":{"rows":[{"v":1},{"v":2},{"v":900}]}}', '{"r":{"rows":[{"v":1},{"v":2}]}}'),
        ('{"id":1,"h":{"t":["a","b","c"],"v":[900,1,2]}}', '{"id":1,"h":{"t":["b","c"],"v":[1,2]}}'),
        ('{"name":"x","values":[1, 900, 2]}', '{"name":"x","values":[1, 2]}'),
        ('{"0":1,"1":900,"2":2}', '{"0":1,"2":2}'),
        ('{"a":{"v":1},"b":{"v":900,"w":"x"},"c":{"v":2}}', '{"a":{"v":1},"c":{"v":2}}'),
    ],
)
def test_untouched_bytes_stay(text, dropped, farout):
    assert cleaned(farout, text, "--action", "drop") == dropped
    assert cleaned(farout, text, "--action", "blank") == text.replace("900", "null")
    cleaned(farout, text, "--explain")
    assert {"outlier", "outlier_reason"} < set(detect("out-x.json", "iqr").table.names)


def test_nested_numbers_are_columns(farout):
    lines = [{"t": 3, "m": {"t": t, "at": {"x": "a"}}, "l": [1]} for t in (1.5, 2, 900.5)]
    text = "".join(json.dumps(line) + "\n" for line in [{"t": 4, "m": None}, *lines, {"m": {}}])
    assert cleaned(farout, text, "--action", "cap", name="x.jsonl") == text.replace("900.5", "20.5")
    result = detect("x.jsonl", "range", max=20)
    assert list(result.table.names) == ["t", "m.t", "m.at.x", "l"]
    assert result.findings[["row", "column"]].to_numpy().tolist() == [[4, "m.t"]]
    farout("clean", "x.jsonl", *RANGE, "-o", "out.parquet")
    np.testing.assert_array_equal(pd.read_parquet("out.parquet")["m.t"], [np.nan, 1.5, 2, 900.5, np.nan])


def test_a_dotted_key_and_a_nested_one_stay_apart(farout):
    text = '{"m.t": 1, "m": {"t": 900}}\n{"m.t": 2, "m": {"t": 3}}\n'
    assert cleaned(farout, text, "--action", "blank", name="x.jsonl") == text.replace("900", "null")


def test_one_line_of_json_lines_is_one_record(read):
    assert read('{"v": 5, "list": [1, 2, 3]}\n', "x.jsonl").names == ("v", "list")
    assert read('{"v": 5, "w": 6, "m": {"t": 1}}', "x.json").names == ("v", "w", "m.t")


def test_a_new_key_in_each_record(read):
    with pytest.raises(InputError, match="share few keys"):
        read("".join(f'{{"k{n}": {n}}}\n' for n in range(8000)), "x.jsonl")
    nested = read("".join(f'{{"v": {n}, "by": {{"k{n}": 1}}}}\n' for n in range(8000)), "x.jsonl")
    assert nested.names == ("v", "by")


def test_a_damaged_document_names_its_line(read):
    with pytest.raises(InputError, match="Line 3 "):
        read('{"data": [\n{"v": 1},\n{"v": }\n]}', "x.json")
