"""Ontologies, rules, queries and the example: under `share/` in a wheel, and at the root of a checkout."""

from __future__ import annotations

from pathlib import Path


def _root() -> Path:
    package = Path(__file__).parent
    return package / "share" if (package / "share").is_dir() else package.parent


def path(name: str) -> Path:
    return _root() / name


def read(name: str) -> str:
    return path(name).read_text(encoding="utf-8")


def read_all(folder: str, pattern: str) -> dict[str, str]:
    """By name, in that order."""
    names = sorted(file.name for file in path(folder).iterdir() if file.match(pattern))
    return {name: read(f"{folder}/{name}") for name in names}
