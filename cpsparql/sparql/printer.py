"""Print a query tree as SPARQL 1.1 text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

from cpsparql.sparql.algebra import (
    Bind,
    Call,
    Comment,
    Descending,
    Element,
    Exists,
    Expression,
    Filter,
    Group,
    Select,
    Triple,
    Union,
    Values,
)
from cpsparql.theory.diagnostics import printable
from cpsparql.theory.patterns import Path, PathOp, Pattern, Var, path_text
from cpsparql.theory.terms import Blank, Iri, Literal, Names, quote

_BINDING = {
    "||": 1,
    "&&": 2,
    "=": 3,
    "!=": 3,
    "<": 3,
    "<=": 3,
    ">": 3,
    ">=": 3,
    "+": 4,
    "-": 4,
    "*": 5,
    "/": 5,
}
_WIDTH = 100


def print_query(query: Select, prefixes: Iterable[tuple[str, str]] = (), title: Sequence[str] = ()) -> str:
    printer = Printer(prefixes)
    body = printer.select(query)
    return (
        "\n".join([*(line for text in title for line in printer.element(Comment(text))), *printer.prologue(), *body])
        + "\n"
    )


def _without_plus(path: Path) -> Path:
    """`p+` as `p/p*`, because on a cycle Virtuoso's `p+` leaves out the start. Only innermost, lest the path double."""
    if isinstance(path, Iri):
        return path
    operands = tuple(map(_without_plus, path.operands))
    if path.operator == "+" and operands == path.operands:
        return PathOp("/", (*operands, PathOp("*", operands)))
    return PathOp(path.operator, operands)


def _indented(lines: Iterable[str]) -> list[str]:
    return ["  " + line for line in lines]


class Printer:
    def __init__(self, prefixes: Iterable[tuple[str, str]] = ()) -> None:
        self.names = Names(pair for pair in prefixes if pair[0].isascii())
        self._copies = count(1)

    def prologue(self) -> list[str]:
        """The prefixes of all that has been printed."""
        return [f"PREFIX {prefix}: <{iri}>" for prefix, iri in sorted(self.names.used.items())]

    def select(self, query: Select) -> list[str]:
        columns = " ".join(
            f"({self.expression(c.expression)} AS ?{c.variable.name})" if isinstance(c, Bind) else f"?{c.name}"
            for c in query.columns
        )
        order = (
            f"DESC({self.expression(key.expression)})" if isinstance(key, Descending) else self.expression(key, 9)
            for key in query.order_by
        )
        clauses = {
            "GROUP BY": " ".join(map(self.expression, query.group_by)),
            "HAVING": "" if query.having is None else f"({self.expression(query.having)})",
            "ORDER BY": " ".join(order),
            "LIMIT": "" if query.limit is None else str(query.limit),
            "OFFSET": str(query.offset or ""),
        }
        head = f"SELECT {'DISTINCT ' * query.distinct}{columns} WHERE "
        return self.braces(query.where, head) + [f"{word} {text}" for word, text in clauses.items() if text]

    def braces(self, elements: Sequence[Element], head: str = "") -> list[str]:
        if len(elements) == 1 and isinstance(elements[0], Group) and not elements[0].keyword:
            return self.braces(elements[0].elements, head)
        if len(elements) == 1 and isinstance(elements[0], Select):
            lines = self.select(elements[0])
        else:
            lines = [line for element in elements for line in self.element(element)]
        simple = len(lines) == len(elements) and not any(isinstance(element, Comment) for element in elements)
        if simple and len(head) + sum(map(len, lines)) < _WIDTH:
            return [f"{head}{{ {' '.join(lines)} }}"]
        return [head + "{", *_indented(lines), "}"]

    def element(self, element: Element) -> list[str]:
        match element:
            case Triple(subject, path, obj):
                verb = self.expression(path) if isinstance(path, Var) else path_text(_without_plus(path), self.names)
                return [f"{self.expression(subject)} {verb} {self.expression(obj)} ."]
            case Filter(condition):
                return [f"FILTER({self.expression(condition)})"]
            case Bind(expression, variable):
                return [f"BIND({self.expression(expression)} AS ?{variable.name})"]
            case Values():
                return self.values(element)
            case Comment(text):
                return ["# " + printable(text).replace("\\", "/")]  # Some engines expand \u000A even here.
            case Group(elements, keyword, name):
                head = " ".join(filter(None, (keyword, self.names.term(name) if name else "")))
                return self.braces(elements, head and head + " ")
            case Union(branches):
                heads = ["", *["UNION "] * len(branches)]
                return [
                    line for head, branch in zip(heads, branches, strict=False) for line in self.braces(branch, head)
                ]
            case Select():
                return self.braces([element])
            case Pattern():
                return element.text(self.names, f"c{next(self._copies)}_").split("\n")

    def values(self, table: Values) -> list[str]:
        def row(cells: Iterable[Expression | Blank]) -> str:
            text = " ".join(self.expression(cell) for cell in cells if not isinstance(cell, Blank))
            return text if len(table.variables) == 1 else f"({text})"

        return [f"VALUES {row(table.variables)} {{ {' '.join(map(row, table.rows))} }}"]

    def expression(self, expression: Expression, context: int = 0) -> str:
        match expression:
            case Var(name):
                return "?" + name
            case Iri() | Literal():
                return self.names.term(expression)
            case str():
                return quote(expression)
            case int() | float():
                text = repr(expression)
                text += "e0" if isinstance(expression, float) and "e" not in text else ""
                return f"({text})" if expression < 0 and context > 3 else text
            case Exists(group):
                return "EXISTS " + " ".join(line.strip() for line in self.braces(group))
            case Call():
                return self.call(expression, context)

    def call(self, call: Call, context: int) -> str:
        function, arguments = call.function, call.arguments
        if function in _BINDING:
            binding = _BINDING[str(function)]
            # Only a left operand of arithmetic may share its operator's level without brackets.
            levels = [binding + (binding <= 3), *[binding + 1] * len(arguments)]
            text = f" {function} ".join(map(self.expression, arguments, levels))
            return f"({text})" if binding < context else text
        if function == "IN":
            text = f"{self.expression(arguments[0], 4)} IN ({', '.join(map(self.expression, arguments[1:]))})"
            return f"({text})" if context > 2 else text
        name = self.names.term(function) if isinstance(function, Iri) else function
        inside = ", ".join(map(self.expression, arguments)) or "*" * (function == "COUNT")
        return f"{name}({'DISTINCT ' * call.distinct}{inside})"
