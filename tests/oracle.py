"""The language's rules and Theorem 2, by brute force. It shares no code with the product.

A value is a string (a prefixed name, `yes`, `other`, …). Data values are tuples:
("iri", name), ("number", Fraction), ("year", int) or ("text", string).
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import floor


@dataclass
class Variable:
    name: str
    definition: str  # what follows `let name =`
    read: object  # item -> its data values
    tests: dict = field(default_factory=dict)  # value -> a test of one data value
    always_listed: tuple = ()
    kind: str = "listed"  # or "has", or "ordered"
    grid: tuple | None = None  # low, high, step


@dataclass
class Statement:
    variable: str
    chain: list = field(default_factory=list)
    order: tuple | None = None  # ("highest",), ("lowest",) or ("between", low, high)
    condition: list = field(default_factory=list)  # of (variable, values, negated)
    otherwise: bool = False
    irrespective: object = ()  # names, or "all"


@dataclass
class Theory:
    variables: list
    statements: list
    priority: list = field(default_factory=list)
    then_by: list = field(default_factory=list)  # of (highest, path, read)
    header: str = ""

    @property
    def text(self):
        def some(values):
            return values[0] if len(values) == 1 else "{" + ", ".join(values) + "}"

        lines = [self.header, *(f"let {v.name} = {v.definition}" for v in self.variables)]
        for s in self.statements:
            tests = [
                f"{name} {'!=' if negated else '=' if len(values) == 1 else 'in'} {some(values)}"
                for name, values, negated in s.condition
            ]
            words = ["otherwise"] * s.otherwise + ["given " + " and ".join(tests)] * bool(tests)
            body = " > ".join(map(some, s.chain))
            if s.order:
                kind, *ends = [str(float(p)).removesuffix(".0") if not isinstance(p, str) else p for p in s.order]
                body = f"around {ends[0]}" if len(set(ends)) == 1 else f"{kind} {' and '.join(ends)}"
            words.append(f"prefer {s.variable}: {body}")
            if s.irrespective:
                words.append("irrespective of " + ("all" if s.irrespective == "all" else ", ".join(s.irrespective)))
            lines.append(" ".join(words))
        lines += ["priority " + " > ".join(self.priority)] * bool(self.priority)
        lines += [f"then by {'highest' if highest else 'lowest'} {path}" for highest, path, _ in self.then_by]
        return "\n".join(lines) + "\n"


def transitive(pairs):
    pairs = set(pairs)
    while more := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs |= more
    return pairs


def badness(order, x):
    if order[0] == "between":
        return max(order[1] - x, x - order[2], 0)
    return -x if order[0] == "highest" else x


def amounts(values):
    return [Fraction(value) for kind, value in values if kind in ("number", "year")]


class Oracle:
    """`items` maps each IRI that meets the requirements to its data. Outcomes are tuples of values."""

    def __init__(self, theory, items=None, closed=False):
        self.theory, self.items, self.closed = theory, items or {}, closed
        self.names = [v.name for v in theory.variables]
        self.variables = dict(zip(self.names, theory.variables, strict=True))
        self._orders, self._graphs = {}, {}

    def on(self, name):
        return [s for s in self.theory.statements if s.variable == name]

    def listed(self, name):
        if self.variables[name].kind == "has":
            return {"yes", "no"}
        named = {value for s in self.on(name) for tier in s.chain for value in tier}
        for s in self.theory.statements:
            named |= {value for tested, values, _ in s.condition if tested == name for value in values}
        return (named | set(self.variables[name].always_listed)) - {"others", "other"}

    def ordered_value(self, name, x):
        """Values that all the statements treat alike are one."""
        if grid := self.variables[name].grid:
            low, high, step = grid
            x = low + step * floor((min(max(x, low), high) - low) / step)
        return tuple(badness(s.order, x) for s in self.on(name))

    def open_domain(self, name):
        variable = self.variables[name]
        if variable.kind != "ordered":
            return self.listed(name) | ({"other"} if variable.kind == "listed" else set())
        points = [x for item in self.items.values() for x in amounts(variable.read(item))]
        if variable.grid:
            low, high, step = variable.grid
            points = [low + step * n for n in range(floor((high - low) / step) + 1)]
        return {self.ordered_value(name, x) for x in points} | {"other"}

    @cached_property
    def domains(self):
        return {n: sorted(self.open_domain(n) - ({"other"} if self.closed else set()), key=str) for n in self.names}

    @cached_property
    def outcomes(self):
        return list(product(*self.domains.values()))

    def parents(self, s):
        givens = self.on(s.variable) if s.otherwise else [s]
        return {name for given in givens for name, _, _ in given.condition}

    def holds(self, s, outcome):
        if s.otherwise:
            return not any(self.holds(given, outcome) for given in self.on(s.variable) if given.condition)
        return all((outcome[self.names.index(name)] in values) != negated for name, values, negated in s.condition)

    def irrespective(self, s):
        outside = set(self.names) - {s.variable} - self.parents(s)
        names = outside if s.irrespective == "all" else set(s.irrespective)
        if s.variable in (priority := self.theory.priority):
            names = names | (set(priority[priority.index(s.variable) + 1 :]) & outside)
        return names

    def meaning(self, s):
        if s.otherwise and self.parents(s):
            return "otherwise"
        return {n: self.open_domain(n) - set(v) if negated else set(v) for n, v, negated in s.condition}

    def stated(self, s):
        """The pairs x > x' of one statement."""
        domain = self.domains[s.variable]
        if s.order:
            place = next(n for n, each in enumerate(self.on(s.variable)) if each is s)
            values = [value for value in domain if value != "other"]
            return {(a, b) for a in values for b in values if a[place] < b[place]}
        alike = [t for t in self.on(s.variable) if self.meaning(t) == self.meaning(s)]
        others = set(domain) - {value for t in alike for tier in t.chain for value in tier}
        tiers = [set(tier) - {"others"} | (others if "others" in tier else set()) for tier in s.chain]
        return {(a, b) for n, tier in enumerate(tiers) for later in tiers[n + 1 :] for a in tier for b in later}

    def local_order(self, name, outcome):
        holding = [s for s in self.on(name) if self.holds(s, outcome)]
        key = name, tuple(map(id, holding))
        if key not in self._orders:
            pairs = {pair for s in holding for pair in self.stated(s)}
            named = {value for s in holding for tier in s.chain for value in tier}
            if any(s.order for s in holding):
                named = set(self.domains[name]) - {"other"}
            if "other" in self.domains[name] and "others" not in named:
                pairs |= {(value, "other") for value in named}
            self._orders[key] = transitive(pairs)
        return self._orders[key]

    def graph(self, outcome):
        """The transitive closure of J."""
        holding = tuple(self.holds(s, outcome) for s in self.theory.statements)
        if holding not in self._graphs:
            edges = set()
            for s, holds in zip(self.theory.statements, holding, strict=True):
                edges |= set(product(self.parents(s), {s.variable} | self.irrespective(s)))
                edges |= {(s.variable, name) for name in self.irrespective(s) if holds}
            self._graphs[holding] = transitive(edges)
        return self._graphs[holding]

    def cuc_acyclic(self):
        line = [Fraction(n, 4) for n in range(-40, 80)] + [Fraction(n, 2) for n in range(3900, 4100)]
        for outcome in product(
            *(["x"] if self.variables[n].kind == "ordered" else self.domains[n] for n in self.names)
        ):
            if any(a == b for a, b in self.graph(outcome)):
                return False
            for name in self.names:
                orders = {s.order for s in self.on(name) if s.order and self.holds(s, outcome)}
                if len(orders) > 1 and not all(_agree(a, b, line) for a in orders for b in orders if a < b):
                    return False
                if not orders and any(a == b for a, b in self.local_order(name, outcome)):
                    return False
        return True

    def dominance(self, alpha):
        """A test of whether α dominates an outcome, by Theorem 2."""
        graph, orders = self.graph(alpha), {name: self.local_order(name, alpha) for name in self.names}

        def dominates(beta):
            delta = {name: (a, b) for name, a, b in zip(self.names, alpha, beta, strict=True) if a != b}
            theta = [y for y in delta if not any((z, y) in graph for z in delta)]
            return bool(delta) and all(delta[y] in orders[y] for y in theta)

        return dominates

    def score(self, alpha):
        return sum(map(self.dominance(alpha), self.outcomes))

    def swaps(self, alpha):
        """The outcomes that one worsening swap leads to."""
        for place, name in enumerate(self.names):
            moves = [(self.local_order(name, alpha), set())]
            moves += [(self.stated(s), self.irrespective(s)) for s in self.on(name) if self.holds(s, alpha)]
            for pairs, free in moves:
                choices = [self.domains[n] if n in free else [alpha[m]] for m, n in enumerate(self.names)]
                choices[place] = [b for a, b in pairs if a == alpha[place]]
                yield from product(*choices)

    def entailed_by(self, alpha):
        reached, pending = set(), [alpha]
        while pending:
            new = set(self.swaps(pending.pop())) - reached
            reached |= new
            pending += new
        return reached

    def matches(self, name, item):
        variable, data = self.variables[name], self.variables[name].read(item)
        if variable.kind == "has":
            return ["yes" if any(map(variable.tests["yes"], data)) else "no"]
        if variable.kind == "ordered":
            found = {self.ordered_value(name, x) for x in amounts(data)}
        else:
            found = {v for v in self.listed(name) - {"missing"} if any(map(variable.tests[v], data))}
            disliked = set()
            for s in self.on(name):
                for n, tier in enumerate(s.chain):
                    disliked |= {v for later in s.chain[n + 1 :] for v in later if "others" in tier}
            found = found & disliked or found
            if not data and "missing" in self.listed(name):
                found = {"missing"}
        return list(found or ([] if self.closed else ["other"]))

    @cached_property
    def item_outcomes(self):
        found = {iri: list(product(*(self.matches(n, item) for n in self.names))) for iri, item in self.items.items()}
        return {iri: outcomes for iri, outcomes in found.items() if outcomes}

    def tie_key(self, iri):
        keys = []
        for highest, _, read in self.theory.then_by:
            values = [-x if highest else x for x in amounts(read(self.items[iri]))]
            keys.append((not values, min(values, default=0)))
        return keys

    @cached_property
    def ranking(self):
        """(item, score), in the order of rule 7."""
        scores = {o: self.score(o) for o in {o for outcomes in self.item_outcomes.values() for o in outcomes}}
        rows = [(iri, max(map(scores.get, outcomes))) for iri, outcomes in self.item_outcomes.items()]
        return sorted(rows, key=lambda row: (-row[1], self.tie_key(row[0]), row[0]))

    def levels(self, among=None):
        """Peel off the undominated items, again and again."""
        left = {iri: o for iri, o in self.item_outcomes.items() if among is None or iri in among}
        tests = {iri: list(map(self.dominance, outcomes)) for iri, outcomes in left.items()}
        beaten_by = {
            b: {a for a in left if all(any(test(beta) for test in tests[a]) for beta in left[b])} for b in left
        }
        levels = {}
        while len(levels) < len(left):
            layer = [iri for iri in left if iri not in levels and beaten_by[iri] <= set(levels)]
            levels |= dict.fromkeys(layer, max(levels.values(), default=0) + 1)
        return levels


def _agree(first, second, line):
    """No two points are ordered one way by one and the other way by the other."""
    keys = sorted((badness(first, x), badness(second, x)) for x in line)
    return [b for _, b in keys] == sorted(b for _, b in keys)
