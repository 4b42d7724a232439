"""Integer expressions that share their parts, and their layout as a chain of BINDs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from cpsparql.sparql.algebra import Bind, Call, Comment, Element, Exists, Expression, Scope, Select
from cpsparql.sparql.engines import Engine
from cpsparql.theory.diagnostics import LimitError
from cpsparql.theory.patterns import Var
from cpsparql.theory.terms import Iri

_DEPTH = 5  # of one expression: rdflib's parser recurses deeply on each bracket
_LEAVES = 14  # of one expression, so that it fits a line or two


def too_large(engine: Engine, cause: str) -> LimitError:
    return LimitError(
        f"one query cannot rank this theory safely on {engine.name}: {cause}",
        hint="`cpsparql query` ranks it on any source" + "; `--engine oxigraph` allows more" * (not engine.branches),
    )


class Arithmetic:
    """Builds each distinct expression once. A flag is 0 or 1, or a boolean where the engine branches."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.names: dict[Expression, str] = {}
        self._made: dict[Hashable, Call] = {}

    def make(self, function: str | Iri, *arguments: Expression) -> Call:
        if (key := (function, arguments)) not in self._made:
            if len(self._made) >= self.engine.operations:
                raise too_large(self.engine, f"its score takes over {self.engine.operations:,} operations")
            self._made[key] = Call(function, arguments)
        return self._made[key]

    def named(self, expression: Expression, name: str) -> Expression:
        if isinstance(expression, Call | Exists):
            self.names.setdefault(expression, name)
        return expression

    def constant(self, number: int) -> Expression:
        return number

    def add(self, left: Expression, right: Expression) -> Expression:
        if isinstance(left, int):
            if isinstance(right, int):
                return left + right
            left, right = right, left
        if not isinstance(right, int):
            return self.make("+", left, right)
        if isinstance(left, Call) and left.function == "+" and left not in self.names:
            rest, last = left.arguments
            if isinstance(last, int):
                return self.add(rest, last + right)
        return left if right == 0 else self.make("+" if right > 0 else "-", left, abs(right))

    def multiply(self, left: Expression, right: Expression) -> Expression:
        if isinstance(right, int):
            if isinstance(left, int):
                return left * right
            left, right = right, left
        return 0 if left == 0 else right if left == 1 else self.make("*", left, right)

    def select(self, flag: Expression, then: Expression, otherwise: Expression) -> Expression:
        if isinstance(flag, int) or then == otherwise:
            return otherwise if flag == 0 else then
        if self.engine.branches:
            return self.make("IF", flag, then, otherwise)
        if isinstance(then, int) and isinstance(otherwise, int):
            if then > otherwise:
                return self.add(self.multiply(then - otherwise, flag), otherwise)
            return self.make("-", otherwise, self.multiply(otherwise - then, flag))
        return self.add(self.multiply(flag, then), self.multiply(self.make("-", 1, flag), otherwise))

    def any(self, flags: Sequence[Expression]) -> Expression:
        result: Expression = 0
        for flag in reversed(flags):
            result = flag if result == 0 else self.select(flag, 1, result)
        return result


@dataclass
class _Stage:
    """The BINDs of one SELECT."""

    binds: list[Bind] = field(default_factory=list)
    unfolded: dict[Var, int] = field(default_factory=dict)
    reads: set[Var] = field(default_factory=set)


class Program:
    """Lays expressions out as BINDs. Where an engine unfolds them, a SELECT DISTINCT now and then stops it."""

    def __init__(self, arithmetic: Arithmetic, scope: Scope, roots: Sequence[Expression]) -> None:
        self._engine, self._scope, self._names = arithmetic.engine, scope, arithmetic.names
        self._uses: Counter[Expression] = Counter(roots)
        self._uses.update(part for node in _postorder(roots) if isinstance(node, Call) for part in node.arguments)
        self._stages = [_Stage()]
        self._written: dict[Expression, tuple[Expression, int, int]] = {}
        for node in _postorder([*(node for node in self._names if node in self._uses), *roots]):
            self._write(node, node in roots)
        self.results = [self._written.get(root, (root,))[0] for root in roots]

    def _write(self, node: Call | Exists, root: bool) -> None:
        expression: Expression = node
        depth = leaves = 1
        if isinstance(node, Call):
            parts = [self._written.get(argument, (argument, 0, 1)) for argument in node.arguments]
            expression = Call(node.function, tuple(part for part, _, _ in parts))
            depth, leaves = 1 + max(part[1] for part in parts), sum(part[2] for part in parts)
        # A name is for the reader, but an EXISTS that stays in its branch is run only when needed.
        named = node in self._names and not isinstance(node, Exists)
        shared = self._uses[node] > 1 and (leaves > 2 or isinstance(node, Exists))
        if root or named or shared or depth >= _DEPTH or leaves >= _LEAVES:
            variable = self._scope.fresh(self._names.get(node, "part"))
            self._bind(Bind(expression, variable))
            expression, depth, leaves = variable, 0, 1
        self._written[node] = expression, depth, leaves

    def _bind(self, bind: Bind) -> None:
        leaves = list(_leaves(bind.expression))
        stage, limit = self._stages[-1], self._engine.unfolded_size

        def unfolded() -> int:
            return sum(stage.unfolded.get(leaf, 1) if isinstance(leaf, Var) else 1 for leaf in leaves)

        if len(stage.binds) >= self._engine.binds or (limit and unfolded() + sum(stage.unfolded.values()) > limit):
            self._stages.append(stage := _Stage())
            if len(self._stages) > self._engine.subqueries:
                cause = "Virtuoso would unfold it into too large an expression" if limit else "it has too many steps"
                raise too_large(self._engine, cause)
        stage.unfolded[bind.variable] = unfolded()
        stage.reads.update(leaf for leaf in leaves if isinstance(leaf, Var))
        stage.binds.append(bind)

    @property
    def staged(self) -> bool:
        return len(self._stages) > 1

    def after(self, elements: Sequence[Element], kept: Sequence[Var], comment: str) -> list[Element]:
        """The elements, and then the BINDs. The kept variables and the results are in scope afterwards."""
        where = [*elements, Comment(comment)]
        for number, stage in enumerate(self._stages):
            where += stage.binds
            if later := self._stages[number + 1 :]:
                needed = {v for s in later for v in s.reads} | {r for r in self.results if isinstance(r, Var)}
                needed -= {variable for s in later for variable in s.unfolded} | set(kept)
                where = [Select([*kept, *sorted(needed, key=lambda v: v.name)], where, distinct=True)]
        return where


def _leaves(expression: Expression) -> list[Expression]:
    if isinstance(expression, Call):
        return [leaf for argument in expression.arguments for leaf in _leaves(argument)]
    return [expression]


def _postorder(roots: Sequence[Expression]) -> list[Call | Exists]:
    """Each part of the expressions once, after its own parts."""
    order: list[Call | Exists] = []
    seen: set[Expression] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, finished = stack.pop()
        if isinstance(node, Call | Exists) and finished:
            order.append(node)
        elif isinstance(node, Call | Exists) and node not in seen:
            seen.add(node)
            arguments = node.arguments if isinstance(node, Call) else ()
            stack += [(node, True), *((argument, False) for argument in reversed(arguments))]
    return order
