"""Values far from the rest of their column: `auto`, on what is left once codes are set aside."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from farout.methods.auto import method as auto
from farout.scan.check import Check, carried
from farout.scan.scan import Scan
from farout.scoring.block import Block
from farout.scoring.scores import Scorer


def run(scan: Scan) -> Iterable[Scorer]:
    measures = {name: measure for name, measure in scan.measures.items() if name in scan.judged}
    return auto.METHOD.beside_codes(measures, scan.groups, replace(scan.spec, method="auto"))


def learn(scan: Scan) -> Callable[[Block], Iterable[Scorer]]:
    return carried(run(scan))


CHECK = Check(kinds=("extreme",), seeks="values far from their column", run=run, learn=learn, is_general=True)
