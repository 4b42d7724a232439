"""Cells by number."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count, islice, pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Ints, starts_of


class Texts:
    """Many cells in two arrays, which are small, and quick to save, load and send."""

    def __init__(self, encoded: NDArray[np.uint8], starts: Ints) -> None:
        self.arrays = encoded, starts

    @classmethod
    def of(cls, cells: Sequence[str]) -> Texts:
        encoded = np.frombuffer("".join(cells).encode("utf-8", "surrogatepass"), np.uint8)
        return cls(encoded, starts_of(np.fromiter(map(len, cells), np.intp, len(cells))))

    def __len__(self) -> int:
        return len(self.arrays[1]) - 1

    @cached_property
    def _text(self) -> str:
        return str(self.arrays[0].data, "utf-8", "surrogatepass")

    def all(self) -> list[str]:
        text = self._text
        return [text[start:end] for start, end in pairwise(self.arrays[1].tolist())]

    def take(self, numbers: Ints) -> list[str]:
        text, starts = self._text, self.arrays[1]
        return [text[a:b] for a, b in zip(starts[numbers].tolist(), starts[numbers + 1].tolist(), strict=True)]


class Vocabulary:
    """Numbers cells in the order in which they are first seen. Saved ones stay packed until a new list is read."""

    def __init__(self, saved: Texts | None = None) -> None:
        self._saved = saved
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._cells: list[str] = []

    def __len__(self) -> int:
        return len(self._saved or self._numbers)

    def __reduce__(self) -> tuple[type[Vocabulary], tuple[Texts]]:
        return Vocabulary, (self.packed(),)

    def packed(self) -> Texts:
        return Texts(*self._saved.arrays) if self._saved else Texts.of(self.all_cells)

    def _unpack(self) -> None:
        if saved := self._saved:
            self._saved = None
            self.number(saved.all())

    def number(self, cells: Sequence[str]) -> Ints:
        self._unpack()
        return np.fromiter(map(self._numbers.__getitem__, cells), np.int32, len(cells))

    def find(self, cells: Sequence[str]) -> Ints:
        """-1 for a cell that has no number."""
        self._unpack()
        return np.fromiter(map(self._numbers.get, cells, repeat(-1)), np.int32, len(cells))

    @property
    def all_cells(self) -> list[str]:
        self._unpack()
        if missing := len(self._numbers) - len(self._cells):
            self._cells += reversed(list(islice(reversed(self._numbers), missing)))
        return self._cells

    def cells(self, numbers: Ints) -> list[str]:
        return self._saved.take(numbers) if self._saved else list(map(self.all_cells.__getitem__, numbers.tolist()))
