"""What a caller wants of a ranking."""

from __future__ import annotations

from dataclasses import dataclass

from cpsparql.theory.accept import Accepted
from cpsparql.theory.patterns import Path


@dataclass(frozen=True)
class Request:
    core: Accepted
    limit: int | None = None  # for each group
    offset: int = 0
    best: bool = False
    levels: bool = False
    show: tuple[Path, ...] = ()
