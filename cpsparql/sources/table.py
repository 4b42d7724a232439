"""Query results as columns of cells. A cell is a term as the W3C's TSV format spells it; unbound is empty.

Cells are compared and counted by the million, and few are ever read, so they stay text until then.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pyoxigraph import NamedNode

from cpsparql.theory.terms import Blank, Iri, Literal, Names, Term, bare_literal, unescape

encode = Names().term


def sendable(cell: str) -> bool:
    """Whether a query can name the term. A blank node has no name, and some stores hold invalid IRIs."""
    if cell[:1] != "<":
        return cell[:1] not in ("", "_")
    try:
        NamedNode(cell[1:-1])
    except ValueError:
        return False
    return True


def decode(cell: str) -> Term:
    if cell[0] == "<":
        return Blank(cell) if cell[1] == "<" else Iri(cell[1:-1])  # A triple term has no parts for us.
    if cell[0] == '"':
        text, _, suffix = cell[1:].rpartition('"')
        if suffix.startswith("@"):
            return Literal.tagged(unescape(text), suffix[1:])
        return Literal(unescape(text), suffix[3:-1]) if suffix else Literal(unescape(text))
    return bare_literal(cell) or Blank(cell[2:])


def text_of(cell: str) -> str:
    """An IRI, a literal's text or `_:label`; empty if unbound."""
    if cell[:2] == "<h" or not cell:
        return cell[1:-1]
    term = decode(cell)
    return cell if isinstance(term, Blank) else term.value


def sort_key(cell: str) -> str:
    """Orders cells by IRI or text, then by language and type. As in SPARQL, blank nodes come first."""
    if not cell or isinstance(term := decode(cell), Blank):
        return "\0" + cell
    if isinstance(term, Iri):
        return term.value
    return f"{term.value}\0\0{term.language}\0{term.datatype}" if term.value else f"\0~\0{term.language}"


@dataclass(frozen=True)
class Table:
    variables: Sequence[str]
    columns: Sequence[list[str]]

    @classmethod
    def of_rows(cls, variables: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
        return cls(variables, [list(column) for column in zip(*rows, strict=True)] or [[] for _ in variables])

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def column(self, variable: str) -> list[str]:
        """Unbound in every row if there is no such column."""
        return self.columns[self.variables.index(variable)] if variable in self.variables else [""] * len(self)

    def rows(self) -> Iterable[tuple[str, ...]]:
        return zip(*self.columns, strict=True)
