"""What a benchmark reports, and how it times."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"
FILMS = SHARED / "wikidata_films" / "graph.nt.gz"
WORK = ROOT / "build" / "benchmarks"  # generated data, kept between runs
CPSPARQL = str(Path(sys.executable).with_name("cpsparql"))


@dataclass(frozen=True)
class Figure:
    """Ours beside a peer's from the same run. Less is better in both, unless `higher`."""

    case: str
    ours: float
    peer: float | None = None
    speedup: float | None = None  # the target for peer / ours
    under: float | None = None  # the target for ours
    unit: str = "s"
    higher: bool = False
    over: float | None = None  # the target for ours, where higher is better

    @property
    def gain(self) -> float:
        return 0 if self.peer is None else self.ours / self.peer if self.higher else self.peer / self.ours

    @property
    def met(self) -> bool:
        enough = self.gain >= (self.speedup or 0) and self.ours >= (self.over or 0)
        return enough and (self.under is None or self.ours < self.under)

    def _amount(self, amount: float | None) -> str:
        if amount is None:
            return ""
        if self.higher:
            return f"{amount:.4f}"
        if self.unit == "s" and amount < 1:
            return f"{amount * 1000:.3g} ms"
        return f"{amount:,.0f} {self.unit}" if amount >= 100 else f"{amount:.3g} {self.unit}".strip()

    def row(self) -> str:
        """A row of a Markdown table."""
        ratio = "" if self.peer is None else f"{self.gain:,.{0 if self.gain > 20 else 2}f}×"
        targets = [f"{self.speedup:,.4g}×"] if self.speedup else []
        targets += [f"under {self._amount(self.under)}"] if self.under else []
        targets += [f"at least {self.over}"] if self.over else []
        target = f"{', '.join(targets)}: {'met' if self.met else 'missed'}" if targets else ""
        return f"| {self.case} | {self._amount(self.ours)} | {self._amount(self.peer)} | {ratio} | {target} |"


HEADER = "| Case | cpsparql | Peer | Gain | Target |\n| --- | ---: | ---: | ---: | --- |"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    """The works take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [[seconds(work) for work in works] for _ in range(repeats)]
    return [median(times) for times in zip(*rounds, strict=True)]


def process(*command: object) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True)
