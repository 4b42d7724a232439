"""Say that a listed value matches no item, and which value of the data is nearest to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from unicodedata import category, normalize

from cpsparql.ranking.labels import labels_of, plain_name
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode, encode
from cpsparql.sparql.algebra import Element, Select, Triple
from cpsparql.sparql.literals import sort_key
from cpsparql.sparql.matching import Matcher
from cpsparql.sparql.printer import print_query
from cpsparql.theory.core import Core
from cpsparql.theory.diagnostics import printable
from cpsparql.theory.encodings import decoded
from cpsparql.theory.model import Range, Value, Variable
from cpsparql.theory.patterns import Var
from cpsparql.theory.quantities import quantity
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import Blank, Iri, Literal

Samples = dict[str, list[Iri | Literal]]  # the answer to each query, which several theories may share
_CANDIDATES = 50_000
_REMOTE_CANDIDATES = 5_000


@dataclass(frozen=True)
class Unmatched:
    variable: str
    value: Value | None  # None if an ordered variable has no usable value
    nearest: Iri | Literal | None
    message: str

    def __str__(self) -> str:
        return self.message


def nearest_term(wanted: Iri | Literal, terms: Sequence[Iri | Literal]) -> Iri | Literal | None:
    if (amount := quantity(wanted)) is not None:
        amounts = {term: sort_key(found) for term in terms if (found := quantity(term)) is not None}
        if amounts:
            return min(amounts, key=lambda term: abs(amounts[term] - sort_key(amount)))
    names = {plain_name(term).lower()[:100]: term for term in terms}
    name = plain_name(wanted).lower()[:100]
    if name in names:
        return names[name]
    # A rough likeness picks the few that are worth a careful comparison.
    pairs = set(zip(f" {name}", f"{name} ", strict=True))

    def likeness(other: str) -> float:
        return len(pairs.intersection(zip(f" {other}", f"{other} ", strict=True))) / (len(name) + len(other) + 2)

    close = get_close_matches(name, sorted(names, key=likeness)[-50:], n=1, cutoff=0)
    return names[close[0]] if close else None


class Reporter:
    def __init__(self, core: Core, source: Source, samples: Samples | None = None) -> None:
        self.core, self.source = core, source
        self.matcher, self.spelling = Matcher(core.theory), Spelling(core.theory.prefixes)
        self._samples = {} if samples is None else samples

    def _sample(self, variable: Var, elements: Sequence[Element]) -> list[Iri | Literal]:
        limit = _REMOTE_CANDIDATES if self.source.remote else _CANDIDATES
        query = Select([variable], [*self.matcher.requirements, *elements], distinct=True, limit=limit)
        if (key := print_query(query)) not in self._samples:
            terms = (decode(cell) for cell in sorted(self.source.sample(query).columns[0]) if cell)
            self._samples[key] = [term for term in terms if not isinstance(term, Blank)]
        return self._samples[key]

    def _values(self, variable: Variable) -> list[Iri | Literal]:
        return self._sample(self.matcher.value, self.matcher.values(variable.source).elements)

    def report(self, number: int, value: Value | None) -> Unmatched:
        variable, spell = self.core.domains[number].variable, self.spelling.value
        wanted = _wanted(variable, value)
        seen = self._values(variable) if wanted or not variable.has else []
        nearest = nearest_term(wanted, seen) if wanted else None
        if value is None:
            text = f"no item has a number or a date for `{variable.name}`"
            text += f"; its values are like {spell(seen[0])}" if seen else ""
        else:
            text = f"no item has {variable.name} = {spell(value)}"
        if nearest and wanted:
            label = labels_of(self.source, [encode(nearest)])[encode(nearest)]
            text += f"; the nearest value is {spell(nearest)}" + f" ({label})" * (label != plain_name(nearest))
            if isinstance(nearest, Iri) and decoded(nearest.value) == decoded(wanted.value):
                text += ", which differs only in percent-encoding"
            elif nearest.value != wanted.value and nearest.value.replace("’", "'") == wanted.value.replace("’", "'"):
                text += ", which differs only in a curly apostrophe"
            elif nearest.value != wanted.value and _as_seen(nearest.value) == _as_seen(wanted.value):
                text += ", which differs only in a kind of space, an invisible character or how an accent is stored"
        elif not seen and isinstance(variable.source, Iri):
            scope = self.matcher.scope
            predicate = scope.fresh("property")
            nearest = nearest_term(
                variable.source,
                self._sample(predicate, [Triple(self.matcher.item, predicate, scope.fresh("any"))]),
            )
            text += f"; none has {spell(variable.source)}"
            text += f", and the nearest property is {spell(nearest)}" if nearest else ""
        return Unmatched(variable.name, value, nearest, printable(text))


def _as_seen(text: str) -> str:
    return "".join(letter for letter in normalize("NFKC", text) if category(letter) != "Cf")


def _wanted(variable: Variable, value: Value | None) -> Iri | Literal | None:
    """The term to look near: the value itself, or the first thing that its name stands for."""
    if not isinstance(value, str):
        return value
    member = next((named.members[0] for named in variable.named if named.name == value), variable.target)
    return member.low or member.high if isinstance(member, Range) else member
