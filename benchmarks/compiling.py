"""Reading, checking and compiling a theory."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from statistics import median

import cpsparql
from benchmarks.catalogues import case
from benchmarks.figures import CPSPARQL, ROOT, Figure, medians, process, seconds
from cpsparql.theory.accept import accept


def tangled(seed: int, variables: int, statements: int) -> str:
    """Yes/no variables. Most statements have a condition, and half are irrespective of one or two later variables."""
    rng = random.Random(seed)
    lines = [f"let x{n} = has <urn:p{n}>" for n in range(variables)]
    for n in [*range(variables), *rng.choices(range(1, variables), k=statements - variables)]:
        tests = [f"x{m} = {rng.choice(['yes', 'no'])}" for m in rng.sample(range(n), min(n, rng.choice([0, 1, 1, 2])))]
        later = rng.sample(range(n + 1, variables), min(variables - n - 1, rng.choice([0, 0, 1, 2])))
        irrespective = f" irrespective of {', '.join(f'x{m}' for m in later)}" if later else ""
        lines.append(f"{'given ' * bool(tests)}{' and '.join(tests)} prefer x{n}: yes > no{irrespective}")
    return "\n".join(lines)


def _compiling(text: str, engine: str) -> float:
    return seconds(lambda: cpsparql.to_sparql(cpsparql.parse(text), engine=engine))


def _refusal(text: str) -> None:
    with suppress(cpsparql.LimitError):
        nodes = len(accept(cpsparql.parse(text)).circuit.nodes)
        raise AssertionError(f"a circuit of {nodes} nodes was not refused")


def run() -> Iterator[Figure]:
    _compiling(case(0).prefs, "any")
    yield Figure("10 statements, median of 50", median(_compiling(case(n).prefs, "any") for n in range(50)), under=0.01)
    refused: list[int] = []

    def attempt(seed: int) -> None:
        try:
            _compiling(tangled(seed, 30, 60), "oxigraph")
        except cpsparql.LimitError:
            refused.append(seed)

    slowest = max(seconds(partial(attempt, seed)) for seed in range(20))
    yield Figure(
        f"30 variables, 60 statements, slowest of 20 ({len(refused)} too large for one query)", slowest, under=1
    )
    command = process(CPSPARQL, "compile", ROOT / "examples" / "giorgio.prefs")
    ours, peer = medians(command, process(sys.executable, "-c", "import click, lark, networkx"), repeats=15)
    yield Figure("`cpsparql compile`, beside importing click, lark and networkx", ours, peer, 1 / 1.5)
    yield Figure("Refusing 200 variables and 600 statements", seconds(lambda: _refusal(tangled(0, 200, 600))), under=10)
