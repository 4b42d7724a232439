"""The files of `ontologies/`, `rules/` and `queries/`: under `share/` in a wheel, and at the root of a checkout."""

from __future__ import annotations

from pathlib import Path


def _root() -> Path:
    package = Path(__file__).parent
    return package / "share" if (package / "share").is_dir() else package.parent


def read(name: str) -> str:
    return (_root() / name).read_text(encoding="utf-8")


def read_all(folder: str, pattern: str) -> dict[str, str]:
    """By name, in that order."""
    names = sorted(path.name for path in (_root() / folder).iterdir() if path.match(pattern))
    return {name: read(f"{folder}/{name}") for name in names}
