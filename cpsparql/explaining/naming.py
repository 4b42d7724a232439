"""From what a person calls an item, its IRI, a prefixed name or its label, to the item."""

from __future__ import annotations

import re
from collections.abc import Sequence

from cpsparql.ranking.labels import BATCH, LABELS, plain_name
from cpsparql.ranking.result import spelled
from cpsparql.sources.lookalikes import encoded_otherwise
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode, encode, sendable
from cpsparql.sparql.algebra import Element, Filter, Select, Triple, Union, Values, call
from cpsparql.sparql.matching import Matcher
from cpsparql.syntax.loading import tidy
from cpsparql.syntax.prefixes import checked_iri
from cpsparql.syntax.prefs_reader import read_value
from cpsparql.theory.diagnostics import InputError, abridged, listing
from cpsparql.theory.model import Theory
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import IRI, LANGUAGE, STRING, Iri, Literal, Term

_SHOWN = 5
_QUOTED = re.compile(rf'(?=")(?:{STRING})(?:{LANGUAGE}|\^\^{IRI})?')


class Namer:
    def __init__(self, theory: Theory, source: Source) -> None:
        self.source, self.matcher = source, Matcher(theory)
        self.prefixes, self.spelling = dict(theory.prefixes), Spelling(theory.prefixes)
        self._label = self.matcher.scope.fresh("label")

    def spell(self, cell: str) -> str:
        return spelled(cell, self.spelling)

    def _items(self, *elements: Element) -> list[str]:
        return sorted(self.source.select(Select([self.matcher.item], elements, distinct=True)).columns[0])

    def _among(self, cells: Sequence[str]) -> list[str]:
        """Those that meet the requirements. Asked apart from the labels, since engines plan that join badly."""
        named = len(cells) <= BATCH and all(map(sendable, cells))
        only = [Values([self.matcher.item], [[decode(cell)] for cell in cells])] if named else []
        return sorted(set(cells) & set(self._items(*only, *self.matcher.requirements))) if cells else []

    def _written(self, name: str) -> Term | None:
        """The term, if the name is spelled as one."""
        prefixed = ":" in name and name.partition(":")[0] in self.prefixes and " " not in name
        if prefixed or name.startswith("<") or _QUOTED.fullmatch(name):
            value = read_value(name, "the item", self.prefixes)
            return None if isinstance(value, str) else value
        return checked_iri(name, None) if re.fullmatch(r"[a-z][a-z0-9+.-]*:\S+", name) else None

    def cell(self, name: str) -> str:
        """The cell of the one item that has this name."""
        name = tidy(name, "the item").strip()
        if name.startswith("_:") and self._among([name]):
            return name
        term = self._written(name)
        if term and self._among([encode(term)]):
            return encode(term)
        only_an_iri = isinstance(term, Iri) and name.startswith(("<", "http:", "https:"))
        labelled = [] if only_an_iri else self._labelled(name)
        if isinstance(term, Iri) and not labelled:
            raise self._absent(term, name)
        found = labelled or self._like(name)
        if len(found) == 1:
            return found[0]
        if not found:
            raise InputError(
                f"no item that meets the requirements is called `{name}`", hint="give its IRI, or its whole label"
            )
        some = abridged(list(map(self.spell, found[:_SHOWN])), _SHOWN, len(found))
        raise InputError(f"{len(found):,} items are called `{name}`", hint=f"name one: {listing(some, 'or')}")

    def _labelled(self, name: str) -> list[str]:
        """By the store's index, which knows only exact labels."""
        texts = Literal(name), Literal.tagged(name, "en")
        return self._among(self._items(Union([[Triple(self.matcher.item, p, t)] for p in LABELS for t in texts])))

    def _like(self, name: str) -> list[str]:
        """By a scan: a label in any language and case, then a literal item's text or the end of an IRI."""
        item, folded = self.matcher.item, call("LCASE", name)
        labels = Union([[Triple(item, predicate, self._label)] for predicate in LABELS])
        alike = Filter(call("=", call("LCASE", call("STR", self._label)), folded))
        # An endpoint may hold far more labels than items.
        if found := self._among(self._items(*(self.matcher.requirements * self.source.remote), labels, alike)):
            return found
        spaced = call("REPLACE", call("LCASE", call("STR", item)), "_", " ")
        ends = self._items(
            *self.matcher.requirements, Filter(call("STRENDS", spaced, call("LCASE", name.replace("_", " "))))
        )
        exact = [cell for cell in ends if cell[0] != "<" and cell[0] != "_" and self.spell(cell) == name]
        names = {name.lower(), name.lower().replace("_", " ")}
        return exact or [cell for cell in ends if plain_name(decode(cell)).lower() in names]

    def _absent(self, term: Iri, name: str) -> InputError:
        scope = self.matcher.scope
        predicate = scope.fresh("property")
        if len(self.source.sample(Select([predicate], [Triple(term, predicate, scope.fresh("any"))], limit=1))):
            return InputError(f"{name} does not meet the requirements, so it is not ranked", hint="see `--where`")
        hint = "check its spelling, or give its label"
        for other in encoded_otherwise(self.source, [term.value]).values():
            hint = f"it has {self.spelling.name(other)}, which differs only in percent-encoding"
        return InputError(f"the data says nothing about {name}", hint=hint)
