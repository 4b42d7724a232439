"""Property paths and graph patterns: how a theory reaches into the data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cpsparql.theory.terms import TYPE, Iri, Names


@dataclass(frozen=True, slots=True)
class PathOp:
    """A path operator, `| / ^ ! ? * +`, over its operands."""

    operator: str
    operands: tuple[Path, ...]


Path = Iri | PathOp

_BINDING = {"|": 0, "/": 1, "^": 2, "?": 3, "*": 3, "+": 3, "!": 4}


def path_text(path: Path, names: Names, context: int = 0) -> str:
    if isinstance(path, Iri):
        return "a" if path == TYPE else names.term(path)
    operator, binding = path.operator, _BINDING[path.operator]
    if operator == "!":
        return f"!({'|'.join(path_text(operand, names) for operand in path.operands)})"
    operands = [path_text(operand, names, binding + 1) for operand in path.operands]
    if operator in "|/":
        text = operator.join(operands)
    else:
        text = "^" + operands[0] if operator == "^" else operands[0] + operator
    return f"({text})" if binding < context else text


def inverse(path: Path) -> Path:
    if isinstance(path, PathOp) and path.operator == "^":
        return path.operands[0]
    return PathOp("^", (path,))


def may_be_empty(path: Path) -> bool:
    """Whether the path leads from a node to itself in no steps."""
    if isinstance(path, Iri):
        return False
    combine = all if path.operator == "/" else any
    return path.operator in "?*" or combine(map(may_be_empty, path.operands))


def first_steps(path: Path, backwards: bool = False) -> Iterator[Path]:
    """The single steps with which the path can leave an item."""
    if isinstance(path, Iri) or path.operator == "!":
        yield inverse(path) if backwards else path
        return
    for operand in path.operands[::-1] if backwards else path.operands:
        yield from first_steps(operand, backwards != (path.operator == "^"))
        if path.operator == "/" and not may_be_empty(operand):
            return


@dataclass(frozen=True, slots=True)
class Var:
    name: str


@dataclass(frozen=True, slots=True)
class BlankLabel:
    """A `_:name` in a pattern. SPARQL allows a label in one block only, so each copy needs its own."""

    name: str


@dataclass(frozen=True, slots=True)
class Pattern:
    """The checked inside of one SPARQL group, with its IRIs and variables kept apart from its text."""

    tokens: tuple[Iri | Var | BlankLabel | str, ...]
    binds: tuple[str, ...]  # the variables in scope after it
    services: bool = False  # whether it has a SERVICE clause

    @property
    def variables(self) -> set[str]:
        return {token.name for token in self.tokens if isinstance(token, Var)}

    def _uses(self, *keywords: str) -> bool:
        return any(isinstance(token, str) and token.upper() in keywords for token in self.tokens)

    @property
    def may_leave_unbound(self) -> bool:
        return self._uses("OPTIONAL", "UNION", "UNDEF", "AS", "SILENT")

    @property
    def volatile(self) -> bool:
        """Whether its answer can change while the data does not."""
        return self._uses("SERVICE", "NOW", "RAND", "UUID", "STRUUID", "BNODE")

    def renamed(self, rename: Callable[[str], str]) -> Pattern:
        tokens = (Var(rename(token.name)) if isinstance(token, Var) else token for token in self.tokens)
        return Pattern(tuple(tokens), tuple(map(rename, self.binds)), self.services)

    def text(self, names: Names, copy: str = "") -> str:
        def spell(token: Iri | Var | BlankLabel | str) -> str:
            if isinstance(token, Iri):
                return names.term(token)
            if isinstance(token, BlankLabel):
                return f"_:{copy}{token.name}"
            return "?" + token.name if isinstance(token, Var) else token

        return "".join(map(spell, self.tokens))

    def properties_of(self, subject: str) -> Iterator[Iri]:
        """The predicates that stand directly after the variable, or after a `;` that continues it."""
        tokens = [token for token in self.tokens if not (isinstance(token, str) and token.isspace())]
        current = False
        for before, token, after in zip([".", *tokens], tokens, [*tokens[1:], "."], strict=False):
            if before in (".", "{", "}", ")") and token != ";":
                current = token == Var(subject)
            if current and (token == ";" or (token == Var(subject) and not isinstance(before, Iri))):
                yield from [after] if isinstance(after, Iri) else [TYPE] * (after == "a")
