"""Run the files of `rules/`, each until it adds nothing. All that is derived is derived there."""

from __future__ import annotations

from collections import Counter

from pyoxigraph import NamedNode, Quad, QueryTriples, Store

from cpsparql import resources
from cpsparql.syntax.vocabulary import FULL, OWN
from cpsparql.theory import limits
from cpsparql.theory.terms import TYPE

HINT = "a full graph holds every pair of values that follows; `--emit lite` holds only what is stated"


def close(store: Store) -> list[Quad]:
    """Add what follows to the store, and return it. A rule reads only what it and earlier rules derive."""
    derived: list[Quad] = []
    steps = 0
    for name, rule in resources.read_all("rules", "*.rq").items():
        while True:
            steps += _PAIRS[name](store) if name in _PAIRS else 0
            limits.require(steps, limits.RULE_STEPS, "pairs of facts for the rules to join", hint=HINT)
            new = _new_facts(store, rule, len(derived))
            if not new:
                break
            store.extend(new)
            derived += new
    return derived


def _new_facts(store: Store, rule: str, so_far: int) -> set[Quad]:
    triples = store.query(rule)
    assert isinstance(triples, QueryTriples)
    new = set()
    for triple in triples:
        if (quad := Quad(triple.subject, triple.predicate, triple.object)) not in store:
            new.add(quad)
            limits.require(so_far + len(new), limits.DERIVED_FACTS, "derived facts", hint=HINT)
    return new


def _facts(store: Store, name: str) -> list[Quad]:
    return list(store.quads_for_pattern(None, NamedNode(FULL + name), None))


def _importance_pairs(store: Store) -> int:
    lower: dict[object, object] = {quad.subject: quad.object for quad in _facts(store, "hasLessImportantVariable")}
    edges = _facts(store, "conditionallyMoreImportantThan")
    onward: Counter[object] = Counter(quad.subject for quad in edges)
    # A pair costs about as much as its conditions are long.
    lengths: Counter[object] = Counter(quad.subject for quad in _facts(store, "contains"))
    length: dict[object, int] = {quad.subject: lengths[quad.object] for quad in _facts(store, "hasCondition")}
    return sum(onward[lower[quad.object]] * 2 * length[quad.object] for quad in edges)


def _statement_pairs(store: Store) -> int:
    implied = {q.subject for q in store.quads_for_pattern(None, NamedNode(TYPE.value), NamedNode(OWN + "Implied"))}
    prefer, over = _facts(store, "prefer"), _facts(store, "over")
    better, worse = (Counter(quad.subject for quad in quads) for quads in (prefer, over))
    onward: Counter[object] = Counter()
    for quad in prefer:
        onward[quad.object] += 0 if quad.subject in implied else worse[quad.subject]
    return sum(better[quad.subject] * onward[quad.object] for quad in over)


# A running query cannot be stopped, so for the rules that join facts we first count the pairs to try.
_PAIRS = {"4-conditional-importance.rq": _importance_pairs, "6-statements.rq": _statement_pairs}
