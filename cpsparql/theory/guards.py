"""Conditions over value sets, which simplify as more of an outcome becomes known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cpsparql.theory.bitsets import mask_of


class Split(NamedTuple):
    """A test of one variable: the values still possible that pass it, and those that fail it."""

    variable: int
    passing: int
    failing: int


Cube = tuple[Split, ...]  # a conjunction


class Guard(NamedTuple):
    """Holds where all of `required` passes and no cube of `excluded` does. None is the guard `never`."""

    required: Cube = ()
    excluded: tuple[Cube, ...] = ()

    @property
    def variables(self) -> int:
        return mask_of(split.variable for cube in (self.required, *self.excluded) for split in cube)

    @property
    def split(self) -> Split:
        """A test that brings an undecided guard nearer to a decision."""
        return (self.required or min(self.excluded, key=len))[0]

    def holds(self, outcome: Sequence[int] | Mapping[int, int]) -> bool:
        return _passes(self.required, outcome) and not (
            self.excluded and any(_passes(c, outcome) for c in self.excluded)
        )

    def assume(self, variable: int, values: int) -> Guard | None:
        """What is left of the guard once the variable is known to have one of the values."""
        required = _assume(self.required, variable, values)
        if required is None:
            return None
        if not self.excluded:
            return Guard(required)
        excluded = [_assume(cube, variable, values) for cube in self.excluded]
        return None if () in excluded else Guard(required, tuple(filter(None, excluded)))


ALWAYS = Guard()


def _passes(cube: Cube, outcome: Sequence[int] | Mapping[int, int]) -> bool:
    for variable, passing, _ in cube:  # noqa: SIM110  (a generator takes twice as long)
        if not passing >> outcome[variable] & 1:
            return False
    return True


def _assume(cube: Cube, variable: int, values: int) -> Cube | None:
    for place, split in enumerate(cube):
        if split.variable == variable:
            if not split.passing & values:
                return None
            failing = split.failing & values
            rest = (Split(variable, split.passing & values, failing),) if failing else ()
            return cube[:place] + rest + cube[place + 1 :]
    return cube
