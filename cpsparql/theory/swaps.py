"""Is one outcome entailed to be better than another? A search for a chain of worsening swaps.

It goes depth first and tries the target's own values first. It leaves a variable alone once that and
all below it agree with the target, and drops any outcome that does not dominate the target under
Theorem 2, which every step of a chain must.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from cpsparql.theory import limits
from cpsparql.theory.bitsets import bits, mask_of
from cpsparql.theory.core import Rule
from cpsparql.theory.outcomes import Outcome, Space


class Swap(NamedTuple):
    variable: int
    result: Outcome
    rule: Rule | None  # the statement whose `irrespective of` it uses, if it changes other variables too


@dataclass(frozen=True)
class Search:
    entailed: bool | None  # None if the budget ran out
    chain: tuple[Swap, ...]
    visited: int  # the outcomes whose swaps were listed; 0 if no search was needed
    tried: int  # the swaps that were looked at, which is what the budget counts


def find_chain(space: Space, start: Outcome, target: Outcome, budget: int = limits.SWAPS) -> Search:
    if not space.difference(start, target).dominates:
        return Search(False, (), 0, 0)
    seen, visited, tried = {start}, 1, 0
    chain: list[Swap] = []
    pending = [_swaps(space, start, target)]
    while pending:
        swap = next(pending[-1], None)
        if swap is None:
            pending.pop()
            del chain[-1:]
            continue
        if swap.result == target:
            return Search(True, (*chain, swap), visited, tried)
        if (tried := tried + 1) > budget:
            return Search(None, (), visited, budget)
        if swap.result not in seen:
            seen.add(swap.result)
            if space.difference(swap.result, target).dominates:
                visited += 1
                chain.append(swap)
                pending.append(_swaps(space, swap.result, target))
    return Search(False, (), visited, tried)


def _unsettled(space: Space, differing: int) -> int:
    return differing | mask_of(n for n, below in enumerate(space.ever_below) if below & differing)


def _swaps(space: Space, outcome: Outcome, target: Outcome) -> Iterator[Swap]:
    differing = mask_of(n for n, value in enumerate(outcome) if value != target[n])
    unsettled = _unsettled(space, differing)
    variables = [n for n in reversed(space.core.parents_first) if unsettled >> n & 1]
    for variable in variables:
        # Nothing that still matters depends on this variable, so settling it now spoils no chain.
        last = not space.ever_below[variable] & unsettled
        if last and space.local(variable, outcome).beats[outcome[variable]] >> target[variable] & 1:
            yield Swap(variable, _with(outcome, variable, target[variable]), None)
            return
    for direct in (True, False):
        for variable in variables:
            rules, beats = space.local(variable, outcome)
            wanted = 1 << target[variable] if direct else ~(1 << target[variable])
            for rule in rules:
                if rule.irrespective & unsettled:
                    for value in bits(space.stated(rule, outcome[variable]) & wanted):
                        yield from _freeing(space, rule, _with(outcome, variable, value), target)
            for value in bits(beats[outcome[variable]] & wanted):
                yield Swap(variable, _with(outcome, variable, value), None)


def _with(outcome: Outcome, variable: int, value: int) -> Outcome:
    return (*outcome[:variable], value, *outcome[variable + 1 :])


def _freeing(space: Space, rule: Rule, outcome: Outcome, target: Outcome) -> Iterator[Swap]:
    """The swap, with each choice of values for the variables that it is irrespective of."""
    differing = mask_of(n for n, value in enumerate(outcome) if value != target[n]) & ~rule.irrespective
    useful = _unsettled(space, differing)

    def choices(variable: int) -> list[int]:
        if not rule.irrespective >> variable & 1:
            return [outcome[variable]]
        others = range(space.sizes[variable]) if useful >> variable & 1 else ()
        return [target[variable], *(value for value in others if value != target[variable])]

    for result in product(*map(choices, range(len(outcome)))):
        yield Swap(rule.variable, result, None if result == outcome else rule)
