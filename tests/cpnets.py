"""The CP-nets and dominance queries of Laing, Thwaites and Gosling, as theories."""

import gzip
import json
from functools import reduce
from itertools import product
from operator import getitem

from cpsparql.theory.accept import accept
from cpsparql.theory.model import Statement, Test, Theory, Variable
from cpsparql.theory.outcomes import Space
from cpsparql.theory.swaps import find_chain
from cpsparql.theory.terms import Iri

EX = "http://example.org/"


def nets(path):
    with gzip.open(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def theory(net):
    """To be read closed. Value k of variable i is ex:vk of ex:pi. Built, as parsing 186,000 statements is slow."""
    values = [Iri(f"{EX}v{value}") for value in range(max(net["domains"]))]
    statements = []
    for variable, parents in enumerate(net["parents"]):
        for context in product(*(range(net["domains"][parent]) for parent in parents)):
            positions = reduce(getitem, context, net["position"][variable])
            given = tuple(Test(f"x{parent}", (values[v],)) for parent, v in zip(parents, context, strict=True))
            chain = tuple((values[v],) for v in sorted(range(len(positions)), key=positions.__getitem__))
            statements.append(Statement(f"x{variable}", chain, condition=given))
    return Theory(tuple(Variable(f"x{n}", Iri(f"{EX}p{n}")) for n in range(len(net["domains"]))), tuple(statements))


def outcome(core, values):
    names = [[value.value.rpartition("/")[2] for value in domain.values] for domain in core.domains]
    return tuple(known.index(f"v{value}") for known, value in zip(names, values, strict=True))


def prepared(net):
    """The accepted theory, and each query's two outcomes."""
    core = accept(theory(net), closed=True)
    return core, [(outcome(core, query["better"]), outcome(core, query["worse"])) for query in net["queries"]]


def search(core, pairs):
    space = Space(core)
    return [find_chain(space, *pair) for pair in pairs]
