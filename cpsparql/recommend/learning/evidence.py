"""A learned theory as `.prefs` text, with the evidence for each statement."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cpsparql.ranking.arrays import Bools, Ints
from cpsparql.ranking.labels import plain_name
from cpsparql.recommend.dataset import Feedback
from cpsparql.recommend.learning.drafting import Draft, Row
from cpsparql.recommend.learning.sketch import Sketch
from cpsparql.recommend.matrices import Dense, column_sums
from cpsparql.syntax.prefs_writer import statement_text, write_prefs
from cpsparql.theory.diagnostics import counted, printable
from cpsparql.theory.model import Requirements, Value
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import PREFIXES, Iri

_WIDTH = 72  # of a tier's values on one line


@dataclass(frozen=True)
class Tally:
    """Someone's ratings of each example."""

    whose: str
    counts: Dense
    sums: Dense | None  # None where a rating is just a like

    @classmethod
    def over(cls, whose: str, feedback: Feedback, items: Ints, only_likes: bool) -> Tally:
        return cls(
            whose, column_sums(feedback.rated)[items], None if only_likes else column_sums(feedback.values)[items]
        )

    def of(self, chosen: Bools) -> str:
        count = int(self.counts[chosen].sum())
        if self.sums is None:
            return f"{self.whose}{counted(count, 'like')} of {counted(int(chosen.sum()), 'item')}"
        mean = f", mean {self.sums[chosen].sum() / count:.3g}" if count else ""
        return f"{self.whose}{counted(count, 'rating')}{mean}"


class Evidence:
    def __init__(self, draft: Draft, ratings: Dense, kind: str, tallies: Sequence[Tally]) -> None:
        """`ratings` are those that the theory was fitted to, and `kind` says what they are."""
        self.draft, self.kind, self.tallies = draft, kind, tallies
        self.spelling = Spelling(PREFIXES.items())
        self.due, self.order = _signs(ratings), _signs(draft.reading.scores)

    def summary(self) -> str:
        agreement = self.order * self.due
        right, tied = np.count_nonzero(agreement > 0), np.count_nonzero((self.order == 0) & (self.due != 0))
        pairs = f"Of the {counted(int(np.count_nonzero(self.due)) // 2, 'pair')} of unequal {self.kind}"
        return f"{pairs}, this theory orders {right // 2:,} rightly and ties {tied // 2:,}."

    def _decided(self, without: Sketch) -> str:
        decided = (self.order > 0) & (_signs(self.draft.read(without).scores) <= 0) & (self.due != 0)
        right = np.count_nonzero(decided & (self.due > 0))
        return f"# It decides {counted(int(decided.sum()), 'pair')} of {self.kind}, {right:,} of them rightly."

    def _tallied(self, chosen: Bools) -> str:
        return "; ".join(tally.of(chosen) for tally in self.tallies)

    def _statement(self, row: Row) -> Iterator[str]:
        draft, v, statement = self.draft, row.variable, row.statement
        without, holds = draft.sketch.copy(), draft.reading.row[v] == row.row
        without[v]["level"][row.row] = 1
        yield self._decided(without)
        if statement.order:
            beaten = draft.reading.beaten[v]
            middle = np.median(beaten[holds & (beaten > 0)]) if (holds & (beaten > 0)).any() else 0
            better = beaten > middle if (holds & (beaten > middle)).any() else beaten >= max(middle, 1)
            for part, chosen in (("better", better), ("worse", ~better & (beaten > 0))):
                yield f"# The {part} values: {self._tallied(holds & chosen)}."
            yield statement_text(statement, self.spelling)
            return
        yield statement_text(replace(statement, chain=(), irrespective=()), self.spelling).rstrip()
        tiers = [self._lines(values) for values in statement.chain]
        width = max(len(lines[-1]) for lines in tiers)
        for number, (tier, values, lines) in enumerate(zip(row.tiers, statement.chain, tiers, strict=True)):
            labels = zip(draft.labels(v, tier), values, strict=False)
            named = ", ".join(label for label, value in labels if isinstance(value, Iri) and _opaque(value, label))
            tallied = self._tallied(holds & (tier >> draft.reading.value[v] & 1 > 0))
            lines[-1] = f"{lines[-1]:<{width}}  # {printable(named + ': ') * bool(named)}{tallied}"
            yield from (f"  {'>' if number and not n else ' '} {line}" for n, line in enumerate(lines))
        if statement.irrespective:
            yield f"  irrespective of {', '.join(statement.irrespective)}"

    def _lines(self, values: Sequence[Value]) -> list[str]:
        lines, words = [""], [f"{self.spelling.value(value)}," for value in values]
        words[0], words[-1] = "{" + words[0], words[-1][:-1] + "}"
        for word in words if len(values) > 1 else [self.spelling.value(values[0])]:
            fits = not lines[-1] or len(lines[-1]) + len(word) < _WIDTH
            lines[-1:] = [f"{lines[-1]} {word}" if lines[-1] else word] if fits else [lines[-1], f" {word}"]
        return lines

    def _priority(self, v: int) -> Iterator[str]:
        without = self.draft.sketch.copy()
        without[v]["irrespective"] &= ~self.draft.always[v]
        yield self._decided(without)
        yield f"priority {self.spelling.chain(self.draft.priorities[v].tiers)}"

    def text(self, requirements: Requirements) -> str:
        head = replace(self.draft.theory(), statements=(), priorities=(), requirements=requirements)
        parts = [*map(self._statement, self.draft.rows), *map(self._priority, self.draft.priorities)]
        return write_prefs(head) + "".join("\n" + "\n".join(lines) + "\n" for lines in parts)


def _opaque(value: Iri, label: str) -> bool:
    """Whether the IRI leaves a reader in need of the label."""
    return label.casefold() not in plain_name(value).casefold()


def _signs(values: Dense) -> Dense:
    return np.asarray((values[:, None] > values).view(np.int8) - (values[:, None] < values).view(np.int8))
