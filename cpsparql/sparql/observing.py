"""The inner query of a ranking: one row for each item, with all that the score needs to know of it.

The values that an item has are the bits of a sum over one UNION. That takes no OPTIONAL and no EXISTS,
which Virtuoso gets wrong, and an item with many values stays one row.
"""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.algebra import (
    Bind,
    Call,
    Comment,
    Element,
    Exists,
    Expression,
    Group,
    Select,
    Union,
    any_of,
    call,
    cast,
)
from cpsparql.sparql.arithmetic import Arithmetic, too_large
from cpsparql.sparql.matching import Match, Matcher
from cpsparql.theory.patterns import Path, Pattern, Var

_WORD_BITS = 48  # Sums and quotients of these stay exact in any engine's numbers.


class Observer:
    def __init__(self, matcher: Matcher, arithmetic: Arithmetic, inline: bool = True) -> None:
        self.matcher, self.arithmetic = matcher, arithmetic
        self._inline = inline and arithmetic.engine.branches
        self._implied: list[list[Element]] = []  # branches that only items can match
        self._joined: list[list[Element]] = []  # branches to join with the requirements
        self._separate: list[list[Element]] = []  # branches with the requirements of their own
        self._bits: list[Var] = []
        self._used = 0
        self.words: list[Var] = []
        self._aggregates: list[Bind] = []
        self._shifts: dict[tuple[Var, int], Expression] = {}

    def _branch(self, source: Path | Pattern, match: Match, binds: Sequence[Element]) -> None:
        if match.dependent:
            self._separate.append([*self.matcher.requirements, *match.elements, *binds])
        else:
            branches = self._implied if self.matcher.implies_requirements(source) else self._joined
            branches.append([*match.elements, *binds])

    def flag(self, source: Path | Pattern, matches: Sequence[Match], name: str) -> Expression:
        """Whether one of the matches holds for the item."""
        if self._inline and not any(match.dependent for match in matches):
            return self.arithmetic.named(Exists(any_of([match.elements for match in matches])), name)
        word, position = self.bit(source, matches)
        here, above = (self._shifted(word, position + n) for n in (0, 1))
        return self.arithmetic.named(self.arithmetic.make("-", here, self.arithmetic.multiply(2, above)), name)

    def bit(self, source: Path | Pattern, matches: Sequence[Match]) -> tuple[Var, int]:
        """The word, and the place in it, of a bit that is set if one of the matches holds."""
        position = self._used % _WORD_BITS
        if not position:
            self._bits.append(self.matcher.scope.fresh("bit"))
            self.words.append(self.matcher.scope.fresh("bits"))
        self._used += 1
        for match in matches:
            self._branch(source, match, [Bind(2**position, self._bits[-1])])
        return self.words[-1], position

    def _shifted(self, word: Var, places: int) -> Expression:
        quotient = cast("integer", call("FLOOR", call("/", word, 2**places))) if places else word
        return self._shifts.setdefault((word, places), self.arithmetic.named(quotient, f"{word.name}_from_{places}"))

    def greatest(self, rows: Sequence[Element], results: dict[str, Expression], default: Expression) -> list[Var]:
        """For each named expression, its greatest value over the item's rows, which meet the requirements."""
        binds, totals = [], []
        for name, expression in results.items():
            each, total = self.matcher.scope.fresh(f"{name}_each"), self.matcher.scope.fresh(name)
            binds.append(Bind(expression, each))
            totals.append(total)
            self._aggregates.append(Bind(call("MAX", call("COALESCE", each, default)), total))
        self._separate.append([*rows, *binds])
        return totals

    def query(self) -> Select:
        matcher, engine = self.matcher, self.arithmetic.engine
        if not (self._bits or self._aggregates):
            return Select(matcher.keys, matcher.requirements, distinct=True)
        if len(self._implied) + len(self._joined) + len(self._separate) > engine.unions:
            raise too_large(engine, f"it lists over {engine.unions} values")
        # With one kind of bit and nothing else, every row has one, and the sum needs no default.
        alone = len(self._bits) == 1 and not self._aggregates
        sums = [
            Bind(Call("SUM", (bit if alone else call("COALESCE", bit, 0),), distinct=True), word)
            for bit, word in zip(self._bits, self.words, strict=True)
        ]
        every_item: list[Element] = [Comment("Every item"), *matcher.requirements]
        branches = [every_item + [Bind(0, bit) for bit in self._bits[:1]], *self._implied, *self._separate]
        if self._joined:
            matches = [Union(self._joined)] if len(self._joined) > 1 else [Group(self._joined[0])]
            branches.append([Comment("The values that it has"), *matcher.requirements, *matches])
        return Select([*matcher.keys, *sums, *self._aggregates], [Union(branches)], group_by=matcher.keys)
