"""A ranking behind SERVICE. It runs whole at the catalogue, so that only the top rows travel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from cpsparql.sparql.algebra import Bind, Comment, Element, Filter, Group, Select, Union, call
from cpsparql.sparql.compiler import Compiler
from cpsparql.sparql.forwarding import forwardable
from cpsparql.sparql.scores import SCORE
from cpsparql.theory.patterns import Var
from cpsparql.theory.terms import Iri

_UNCUT_ROWS = 100  # We know of no endpoint that caps an answer at fewer.


class Federation:
    def __init__(self, compiler: Compiler, catalogue: Iri, limit: int | None, offset: int) -> None:
        self.compiler, self.catalogue = compiler, catalogue
        self.ranking = compiler.ranking(limit, offset)
        # A limit for each group does not bound the rows.
        self.may_be_cut = self.ranking.limit is None or self.ranking.limit > _UNCUT_ROWS

    def service(self, query: Select) -> Group:
        return Group([forwardable(query)], "SERVICE", self.catalogue)

    def remote(self, columns: Sequence[Var]) -> Select:
        """Order is lost on the way, so it is asked for only where it chooses the rows."""
        ranking = self.ranking
        order = ranking.order_by if ranking.limit is not None or ranking.offset else ()
        return replace(ranking, columns=[*columns, *self.compiler.tie_keys], order_by=order)

    def query(self) -> Select:
        remote = self.remote([*self.compiler.matcher.keys, SCORE])
        if self.may_be_cut:
            return self.checked(remote, [self.service(remote)], "the catalogue cut its answer: ask for fewer items")
        return Select(self.ranking.columns, [self.service(remote)], order_by=self.ranking.order_by)

    def checked(self, remote: Select, rows: Sequence[Element], fault: str) -> Select:
        """The rows, if there is a scored one for each row of `remote`. If not, one row with nothing but an `error`."""
        scope = self.compiler.matcher.scope
        error, expected, received = map(scope.fresh, ("error", "expected", "received"))
        whole = call("=", received, expected)
        where: list[Element] = [
            Comment("How many rows the catalogue has for us"),
            self.service(Select([Bind(call("COUNT"), expected)], [remote])),
            Comment("How many arrive"),
            Select([Bind(call("COUNT", SCORE), received)], rows),
            Comment("The rows if all arrive, and otherwise an error"),
            Union([rows, [Bind(fault, error)]]),
            Filter(call("IF", call("BOUND", error), call("!", whole), whole)),
        ]
        return Select([*self.ranking.columns, error], where, order_by=self.ranking.order_by)
