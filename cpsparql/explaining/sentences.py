"""An explanation in plain sentences, with labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import prod

from cpsparql.explaining.lens import Lens
from cpsparql.explaining.naming import Namer
from cpsparql.ranking.labels import labels_of
from cpsparql.ranking.local import value_cell
from cpsparql.ranking.measures import tie_keys
from cpsparql.sources.table import text_of
from cpsparql.syntax.prefs_writer import statement_text, tie_break_text
from cpsparql.theory.bitsets import bits
from cpsparql.theory.comparison import Comparison, Witness, grounds
from cpsparql.theory.core import Rule
from cpsparql.theory.diagnostics import abridged, listing, printable
from cpsparql.theory.outcomes import Outcome

_CHAINS = 3  # shown, where the worse item has many outcomes


def _text(*paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in paragraphs))) + "\n"


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows if len(rows) > 1)


class Narrator:
    """Items go by their number: 0 for the first that was named, and 1 for the second."""

    def __init__(self, lens: Lens, cells: Sequence[str], scores: Sequence[int], namer: Namer) -> None:
        self.lens, self.space, self.scores, self.spelling = lens, lens.space, scores, namer.spelling
        self.variables = [domain.name for domain in lens.core.domains]
        held = {(v, value) for outcomes in lens.outcomes for outcome in outcomes for v, value in enumerate(outcome)}
        listed = [value_cell(lens.core.domains[v].values[value]) for v, value in held if v not in self.space.ordered]
        self.table: list[list[str]] = []  # that the last text showed
        self._source = namer.source
        self._labels = labels_of(self._source, [*cells, *listed])
        self.names = [self._labels[cell] for cell in cells]
        if len(set(self.names)) < len(set(cells)):
            self.names = list(map(namer.spell, cells))

    def _cell(self, variable: int, value: int, item: int) -> str:
        return self.lens.cell(variable, value, [item, *range(len(self.names))])

    def named(self, outcome: Outcome, item: int) -> dict[str, str]:
        return {name: text_of(self._cell(v, outcome[v], item)) for v, name in enumerate(self.variables)}

    def value(self, variable: int, outcome: Outcome, item: int) -> str:
        if (cell := self._cell(variable, outcome[variable], item)) not in self._labels:
            self._labels |= labels_of(self._source, [cell])
        return self._labels[cell]

    def _listing(self, variables: int) -> str:
        return listing([self.variables[n] for n in bits(variables)])

    def _cite(self, rule: Rule) -> str:
        span = rule.statement.span
        return f"{f'line {span.line}: ' if span else ''}{statement_text(rule.statement, self.spelling)}"

    def _table(self, outcomes: dict[int, Outcome]) -> Iterator[str]:
        rows = ([name, *(self.value(v, o, n) for n, o in outcomes.items())] for v, name in enumerate(self.variables))
        self.table = [["", *(self.names[n] for n in outcomes)], *rows]
        return _aligned(self.table)

    def item(self) -> str:
        outcome, name, total = self.lens.best[0], self.names[0], prod(self.lens.scored.scoring.sizes)
        head = [f"{name} has score {self.scores[0]}: of the {total} outcomes, its own dominates that many."]
        if not self.variables:
            head = [f"{name} has score 0, as has every item: the theory prefers no value to another."]
        if (count := len(self.lens.outcomes[0])) > 1:
            head.append(f"With its several values it has {count} outcomes that could count. This is the best.")
        lines = []
        for variable, below in enumerate(self.space.below(outcome)):
            rules, beats = self.space.local(variable, outcome)
            line = f"{self.variables[variable]} = {self.value(variable, outcome, 0)}"
            if rules and variable not in self.space.ordered:
                beaten = [self.value(variable, (value,) * len(outcome), 0) for value in bits(beats[outcome[variable]])]
                beaten = abridged(beaten, 6)
                line += f", which beats {listing(beaten) or 'nothing'}"
            lines += [line, *(f"  {self._cite(rule)}" for rule in rules)]
            lines += ["  no statement applies"] * (not rules)
            lines += [f"  here it outweighs {self._listing(below)}"] * bool(below)
        return _text(head, lines)

    def tied(self) -> str:
        first, second = self.lens.best
        head = [f"Tied: {self.names[0]} and {self.names[1]} both have score {self.scores[0]}."]
        same = first == second
        head.append("They have the same outcome." if same else "They differ, and neither dominates the other.")
        reasons = [] if same else self._reasons(Witness(first, second), 0)
        return _text([*head, self._tie_break()], self._table({0: first, 1: second}), reasons)

    def _tie_break(self) -> str:
        scored = self.lens.scored
        rows = scored.rows[self.lens.places]
        for tie in scored.core.theory.tie_breaks:
            first, second = tie_keys(scored.items, tie)[rows]
            if first != second:
                how = tie_break_text(tie, self.spelling)
                return f"{self.names[int(second < first)]} is listed first, by `{how}`."
        return f"{self.names[int(scored.items.text_order(rows).argmin())]} is listed first, by its IRI or text alone."

    def pair(self, verdict: str, upper: int, comparison: Comparison, budget: int) -> str:
        better, worse, witness = self.names[upper], self.names[1 - upper], comparison.witnesses[0]
        scores = f"score {self.scores[upper]} against {self.scores[1 - upper]}"
        stopped = f"at its budget of {budget:,} steps" if comparison.entailed is None else "among too many values"
        dominance = "It dominates it under Theorem 2, and the" if comparison.dominates else "The"
        head = {
            "entailed": [f"Entailed: {better} is better than {worse} ({scores})."],
            "ordered": [
                f"Ordered by Theorem 2 alone: {better} dominates {worse} ({scores}).",
                "No chain of worsening swaps leads from the one to the other, so the statements do not entail it.",
            ],
            "ahead": [
                f"Ahead on score, but incomparable: {better} comes before {worse} ({scores}).",
                "It dominates more outcomes, but neither item dominates the other.",
            ],
            "unknown": [
                f"Unknown: {better} comes before {worse} ({scores}), and that may or may not be entailed.",
                f"{dominance} search for a chain of swaps stopped {stopped}.",
            ],
        }[verdict]
        if (witness.better, witness.worse) != (self.lens.best[upper], self.lens.best[1 - upper]):
            head.append("With several values, an item has several outcomes. These are the ones that settle it.")
        shown = comparison.witnesses[:_CHAINS] if verdict == "entailed" else ()
        chains = [self._chain(each, upper, number) for number, each in enumerate(shown)]
        if (more := len(comparison.witnesses) - _CHAINS) > 0:
            chains.append(iter([f"Other chains lead to the {more:,} other outcomes of {worse}."]))
        table = self._table({upper: witness.better, 1 - upper: witness.worse})
        return _text(head, table, self._reasons(witness, upper), *chains)

    def _grounds(self, variable: int, outcome: Outcome, worse: int) -> list[str]:
        if rules := grounds(self.space, variable, outcome, worse):
            return list(map(self._cite, rules))
        return [*map(self._cite, self.space.local(variable, outcome).rules), "and `other` comes last"]

    def _reasons(self, witness: Witness, upper: int) -> Iterator[str]:
        first, second, lower = witness.better, witness.worse, 1 - upper
        difference, below = self.space.difference(first, second), self.space.below(first)
        if not difference.all:
            yield "They share this outcome, and no outcome dominates itself."
            return
        yield "What decides:" if difference.dominates else "Where they differ:"
        for variable in bits(difference.deciding):
            name, rules = self.variables[variable], self.space.local(variable, first).rules
            own, other = self.value(variable, first, upper), self.value(variable, second, lower)
            if difference.better >> variable & 1:
                yield f"  On {name}, {own} is preferred to {other}, which favours {self.names[upper]}."
                cited = self._grounds(variable, first, second[variable])
            elif self.space.local(variable, first).beats[second[variable]] >> first[variable] & 1:
                yield f"  On {name}, {other} is preferred to {own}, which favours {self.names[lower]}."
                swapped = (*first[:variable], second[variable], *first[variable + 1 :])
                cited = self._grounds(variable, swapped, first[variable])
            else:
                yield f"  On {name}, no statement {'compares' if rules else 'applies to'} {own} and {other}."
                cited = []
            yield from (f"    {line}" for line in cited)
            if outweighed := below[variable] & difference.all:
                yield f"    {name} outweighs {self._listing(outweighed)} here."

    def _chain(self, witness: Witness, upper: int, number: int) -> Iterator[str]:
        target = f"another outcome of {self.names[1 - upper]}" if number else self.names[1 - upper]
        yield f"Swaps, each for the worse, that lead from {self.names[upper]} to {target}:"
        outcome = witness.better
        for step, (variable, result, rule) in enumerate(witness.chain, 1):
            changed = [variable, *(v for v, value in enumerate(result) if value != outcome[v] and v != variable)]
            first, *free = (
                f"{self.variables[v]}: {self.value(v, outcome, upper)} → {self.value(v, result, 1 - upper)}"
                for v in changed
            )
            yield f"  {step}. {first}" + f", irrespective of {listing(free)}" * bool(free)
            cited = [self._cite(rule)] if rule else self._grounds(variable, outcome, result[variable])
            yield from (f"     {line}" for line in cited)
            outcome = result
