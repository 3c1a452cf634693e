"""`analyze --format html`."""

import base64
import hashlib
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.methods import NAMES

TAGS = """html head meta title style body header h1 h2 section p div table thead tbody tr th td ul ol li b
dl dt dd figure figcaption svg path text span strong"""
ATTRIBUTES = """lang charset http-equiv name content class data-name viewbox role aria-label aria-hidden
d stroke-width x y text-anchor"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.elements, self.text = html, [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def paths(self, look):
        return [own["d"] for tag, own in self.elements if tag == "path" and own["class"] == look]

    def is_inert(self):
        known = {*TAGS.split()}, {*ATTRIBUTES.split()}
        return all(tag in known[0] and own.keys() <= known[1] for tag, own in self.elements)


@pytest.fixture
def page(farout):
    def of(*args):
        run = farout("analyze", *args, "--format", "html")
        assert run.status == 0, run.err
        return Page(run.out)

    return of


def test_it_says_what_the_json_says(farout, page):
    report, shown = farout("analyze", "sample:sensor", "--format", "json").json, page("sample:sensor")
    assert report["findings"] and report["events"]
    assert all(told["reason"] in shown.text for told in (*report["findings"], *report["events"]))
    assert report["paragraph"] in shown.text and all(note in shown.text for note in report["notes"])
    assert shown.html.isascii() and not re.search(r"url\(|@import|https?:", shown.html)


def test_the_policy_allows_its_own_style_and_nothing_else(page):
    shown = page("sample:readings")
    (style,) = re.findall("<style>(.*?)</style>", shown.html, re.DOTALL)
    (policy,) = [own["content"] for _, own in shown.elements if "http-equiv" in own]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")


@pytest.mark.parametrize(
    "markup", ["<script>x()</script>", '"><img src=x onerror=x()>', "</title></style></svg><a>", "<!--&lt;"]
)
def test_markup_in_the_data_is_text(page, markup):
    values = [f"{20 + n % 5}" for n in range(60)]
    values[7], values[9] = "900", markup
    labels = [f"{markup} deliverd" if n == 30 else f"{markup} delivered" for n in range(59)]
    frame = pd.DataFrame({f"v{markup}": values, f"g{markup}": [*labels, "other"], "note": markup})
    frame.to_csv(name := "<u>x.csv", index=False)
    for shown in (
        page(name, "--sep", ","),
        page(name, "--sep", ",", "--by", f"g{markup}", "--key", "note"),
        Page(detect(frame)._repr_html_()),
    ):
        assert shown.is_inert() and f"v{markup}" in shown.text
    assert "Outliers in <u>x.csv" in page(name, "--sep", ",").text


def test_a_chart_marks_the_value_and_what_was_expected(page):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(10, 100, 400).round(1)})
    frame["y"] = (3 * frame.x + rng.normal(0, 2, 400)).round(1)
    frame.loc[50] = 30, 9
    frame.to_csv("in.csv", index=False)
    shown = page("in.csv")
    heights = dict(re.findall(r'y="([\d.]+)" text-anchor="end">(\d+)<', shown.html))
    value_at = np.poly1d(np.polyfit([float(y) - 4 for y in heights], list(map(float, heights.values())), 1))
    ((start, end),) = (re.fullmatch(r"M\S+ (\S+)V(\S+)", path).groups() for path in shown.paths("miss"))
    assert "y against x" in shown.text
    assert value_at([float(start), float(end)]) == pytest.approx([9, 90], abs=2)
    assert '<div class="wrong"><dt>y</dt><dd>9.0</dd>' in shown.html


def test_labels_get_bars(page):
    Path("in.csv").write_text("status\n" + "delivered\n" * 60 + "returned\n" * 30 + "delivred\n")
    shown = page("in.csv")
    assert shown.paths("data bar")[0].count("M") == 3 and shown.paths("flagged bar")[0].count("M") == 1


def test_it_stays_small_however_many_rows_are_flagged(page):
    pd.DataFrame(np.random.default_rng(0).standard_t(2, (200_000, 2))).add_prefix("v").to_parquet(
        "in.parquet"
    )
    shown = page("in.parquet", "-m", "iqr")
    assert len(shown.html) < 250_000 and re.search(r"… and [\d,]{6} less unusual findings", shown.text)
    assert page("in.parquet", "-m", "iqr", "--top", 3).html.count("<dl") == 3


def test_a_clean_table_says_so(page):
    Path("in.csv").write_text("v\n" + "\n".join(map(str, range(40, 80))))
    shown = page("in.csv", "-m", "iqr")
    assert "No outliers in v" in shown.text and "<figure" not in shown.html


@pytest.mark.parametrize("method", NAMES)
def test_every_method_gets_charts_whatever_the_values(page, method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 2)).round(2), columns=["a", "b"])
    frame["kind"] = np.where(frame.a + rng.normal(0, 0.3, 120) > 0, "yes", "no")
    frame.loc[3:6, ["a", "b"]] = [np.inf, 1], [1e300, np.nan], [-40, 40], [np.nan, -30]
    frame.loc[5, "kind"] = "yes"
    frame.to_csv("in.csv", index=False)
    options = {"squash": ["--label", "kind"], "range": ["--set", "max=10"]}.get(method, [])
    shown = page("in.csv", "-m", method, *options)
    drawn = "".join(own["d"] for tag, own in shown.elements if tag == "path")
    assert shown.paths("flagged") and not re.search("nan|inf", drawn)
