"""Files whose relative IRIs do not tell clients where they are."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())  # Before Python 3.12, only this can be subclassed.


class _Unplaced(_Path):
    """A reader takes `resolve().as_uri()` as the base of a file."""

    uri: str

    def resolve(self, strict: bool = False) -> _Unplaced:
        return self

    def as_uri(self) -> str:
        return self.uri

    def __reduce__(self) -> tuple[Any, ...]:
        return _Unplaced, (str(self),), (None, {"uri": self.uri})


def unplaced(paths: Sequence[Path]) -> tuple[Path, ...]:
    """Each folder above all the files is called `_`. Their depth stays, so links between them still meet."""
    steps = [path.resolve().as_uri().removeprefix("file://").lstrip("/").split("/") for path in paths]
    levels = [len(set(names)) == 1 for names in zip(*(each[:-1] for each in steps), strict=False)]
    shared, files = [*levels, False].index(False), tuple(map(_Unplaced, paths))
    for file, each in zip(files, steps, strict=True):
        file.uri = "file:///" + "/".join(["_"] * shared + each[shared:])
    return files
