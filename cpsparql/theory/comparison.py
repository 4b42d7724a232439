"""How one item stands to another, each given as its outcomes (rule 8), and which statements say so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from cpsparql.theory.bitsets import bits
from cpsparql.theory.core import Rule
from cpsparql.theory.outcomes import Outcome, Space
from cpsparql.theory.swaps import Swap, find_chain


@dataclass(frozen=True)
class Witness:
    """Two outcomes that show the verdict, and the chain between them if there is one."""

    better: Outcome
    worse: Outcome
    chain: tuple[Swap, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """None stands for what the budget left unknown."""

    dominates: bool | None  # under Theorem 2
    entailed: bool | None
    witnesses: tuple[Witness, ...]  # one for each outcome of the worse item, or the one that refutes the rest


def compare(space: Space, better: Sequence[Outcome], worse: Sequence[Outcome], budget: int) -> Comparison:
    dominated: list[Witness] = []
    for target in worse:
        for start in better:
            if (budget := budget - 1) < 0:
                return Comparison(None, None, (Witness(better[0], worse[0]),))
            if space.difference(start, target).dominates:
                dominated.append(Witness(start, target))
                break
        else:
            return Comparison(False, False, (Witness(better[0], target),))
    chains: list[Witness] = []
    for witness in dominated:
        for start in better:
            search = find_chain(space, start, witness.worse, budget)
            budget -= search.tried + 1
            if search.entailed:
                chains.append(Witness(start, witness.worse, search.chain))
                break
            if search.entailed is None or budget < 0:
                return Comparison(True, None, (witness,))
        else:
            return Comparison(True, False, (witness,))
    return Comparison(True, True, tuple(chains))


def grounds(space: Space, variable: int, outcome: Outcome, worse: int) -> list[Rule]:
    """The fewest statements that lead from the outcome's value to a worse one; none if it is last as `other`."""
    rules = space.local(variable, outcome).rules
    paths: dict[int, list[Rule]] = {outcome[variable]: []}
    pending = [outcome[variable]]
    for value in pending:
        for rule in rules:
            for following in bits(space.stated(rule, value)):
                if following not in paths:
                    paths[following] = [*paths[value], rule]
                    pending.append(following)
        if worse in paths:
            break
    return paths.get(worse, [])
