"""A theory as a few small integers, which a compiled loop can change and score some 100,000 times a second.

A variable names some columns of one attribute as its values; value 0 is `other`. It has a row for each statement.
Row r takes from row `origin[r]` the items whose value of the variable `tested[r]` is among `passing[r]`.
"""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import numba
import numpy as np

from cpsparql.recommend.kernels import F
from cpsparql.recommend.matrices import Dense

VARIABLES, VALUES, ROWS = 6, 24, 4
_SIZES, _ALWAYS, _CHOICES, _CHOSEN, _BELOW, _FREE = range(6)  # rows of the notes
Sketch = Any  # an array of VARIABLE
VARIABLE = np.dtype(
    [
        ("attribute", np.int32),
        ("rows", np.int32),  # 0 where there is no variable
        ("domain", np.int32),  # the values in use, as bits
        ("column", np.int32, VALUES),
        ("origin", np.int32, ROWS),
        ("tested", np.int32, ROWS),
        ("passing", np.int32, ROWS),
        ("irrespective", np.int32, ROWS),
        ("level", np.int32, (ROWS, VALUES)),  # higher is better
    ],
    align=True,
)


def inner(function: F) -> F:
    """Compiled with no counting of references, which would take as long as the work. So it can make no array.

    One of whole numbers gets its types here, or Numba would compile it anew for each constant that it is called with.
    """
    kinds = {"int": numba.int64, "Sketch": numba.from_dtype(VARIABLE)[::1]}
    types = tuple(kinds.get(kind) for name, kind in function.__annotations__.items() if name != "return")
    signature = None if None in types else types
    options = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(signature, cache=True, nogil=True, **options)(function))


class Facts(NamedTuple):
    """An ordered attribute has two columns, of the values that each example beats under `highest` and `lowest`."""

    held: Dense  # columns by examples, in bytes
    starts: Dense  # of each attribute's columns
    steps: Dense  # of each ordered attribute; 0 for the others


class Reading(NamedTuple):
    """What `read` finds. The arrays are made once, as making them would cost more than filling them."""

    allowed: Dense  # for each variable and row, the values of each variable that meet its condition
    stated: Dense  # for each variable, the rows that compare some values, as bits
    row: Dense  # variables by examples, as are the next two
    value: Dense
    beaten: Dense
    scores: Dense
    products: Dense  # for each set of variables, and then their sum
    notes: Dense  # small tables

    @classmethod
    def of(cls, examples: int) -> Reading:
        shapes = (VARIABLES, ROWS, VARIABLES), VARIABLES, *[(VARIABLES, examples)] * 3, examples
        return cls(*(np.zeros(shape, np.int32) for shape in (*shapes, (1 + 2**VARIABLES, examples), (8, 64))))


@inner
def size_of(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count


@inner
def end_of(bits: int) -> int:
    end = 0
    while bits >> end:
        end += 1
    return end


@inner
def read(sketch: Sketch, facts: Facts, reading: Reading, most_graphs: int) -> int:
    """Fills in the reading, and returns the number of outcomes.

    Returns 0 if the sketch is no cuc-acyclic theory, or if its conditional importance makes too many graphs.
    """
    allowed, used, named, done = reading.allowed, 0, 0, 0
    for v in range(VARIABLES):
        used |= (sketch[v].rows > 0) << v
        reading.stated[v] = 0
        for r in range(sketch[v].rows):
            named |= sketch[v].irrespective[r]
        for u in range(VARIABLES):
            allowed[v, 0, u] = sketch[u].domain
        for r in range(1, sketch[v].rows):
            origin, tested, passing = sketch[v].origin[r], sketch[v].tested[r], sketch[v].passing[r]
            for u in range(VARIABLES):
                allowed[v, r, u] = allowed[v, origin, u]
            allowed[v, r, tested] &= passing
            allowed[v, origin, tested] &= ~passing
            if not (allowed[v, r, tested] and allowed[v, origin, tested] and sketch[tested].rows):
                return 0
            if facts.steps[sketch[tested].attribute]:
                return 0
    if named & ~used:
        return 0
    while done != used:
        before = done
        for v in range(VARIABLES):
            ready = (used & ~done) >> v & 1
            for r in range(1, sketch[v].rows):
                ready &= done >> sketch[v].tested[r]
            if ready:
                _match(sketch, v, facts, reading)
                done |= 1 << v
        if done == before:
            return 0
    return _score(sketch, facts, reading, most_graphs)


@inner
def _match(sketch: Sketch, v: int, facts: Facts, reading: Reading) -> None:
    """Of an example's several values it takes the best where it is, and a dislike sticks."""
    own, held, row, value, beaten = sketch[v], facts.held, reading.row, reading.value, reading.beaten
    examples, beats, disliked, end = held.shape[1], reading.notes, 0, end_of(own.domain)
    for n in range(examples):
        row[v, n] = value[v, n] = beaten[v, n] = 0
    for r in range(own.rows):
        origin, tested, passing = own.origin[r], own.tested[r], own.passing[r]
        for n in range(examples if r else 0):
            row[v, n] = r if (row[v, n] == origin) & (passing >> value[tested, n] & 1) else row[v, n]
        for k in range(end):
            if own.domain >> k & 1:
                count, level = 0, own.level[r, k]
                for j in range(end):
                    count += (own.domain >> j & 1) & (own.level[r, j] < level)
                beats[r, k] = count
                reading.stated[v] |= (count > 0) << r
                disliked |= (level < own.level[r, 0]) << k
    for r in range(own.rows):
        if facts.steps[own.attribute]:
            column, stated = facts.starts[own.attribute] + (beats[r, 0] > 0), reading.stated[v] >> r & 1
            for n in range(examples * stated):
                beaten[v, n] = held[column, n] if row[v, n] == r else beaten[v, n]
            continue
        for k in range(end):  # One key holds whether it is disliked, what it beats and which it is.
            if own.domain >> k & 1:
                key, column = np.int32((2 * (disliked >> k & 1) + (k > 0)) << 10 | beats[r, k] << 5 | k), own.column[k]
                for n in range(examples):
                    found = (row[v, n] == r) & ((held[column, n] > 0) | (k == 0))
                    value[v, n] = max(value[v, n], key if found else np.int32(0))
    for n in range(0 if facts.steps[own.attribute] else examples):
        beaten[v, n], value[v, n] = value[v, n] >> 5 & 31, value[v, n] & 31


@inner
def _score(sketch: Sketch, facts: Facts, reading: Reading, most_graphs: int) -> int:
    """Goes through each graph J that some outcome has, whether or not an example has it."""
    allowed, notes, examples = reading.allowed, reading.notes, len(reading.scores)
    graphs, outcomes = 1, 1
    for v in range(VARIABLES):
        notes[_ALWAYS, v], notes[_CHOICES, v] = 0, 1
        steps = facts.steps[sketch[v].attribute]
        notes[_SIZES, v] = 1 if not sketch[v].rows else steps + 1 if steps else size_of(sketch[v].domain)
        outcomes *= notes[_SIZES, v]
    for v in range(VARIABLES):
        for r in range(sketch[v].rows):
            edges = _outweighed(sketch, reading, v, r)
            notes[_CHOICES, v] = sketch[v].rows if edges != _outweighed(sketch, reading, v, 0) else notes[_CHOICES, v]
            for u in range(VARIABLES):
                if allowed[v, r, u] != sketch[u].domain and reading.stated[v] >> r & 1:
                    notes[_ALWAYS, u] |= 1 << v | edges
        graphs *= notes[_CHOICES, v]
    if graphs > most_graphs or outcomes >> 31:
        return 0
    for graph in range(graphs):
        rest, possible = graph, True
        for v in range(VARIABLES):
            notes[_CHOSEN, v], rest = rest % notes[_CHOICES, v], rest // notes[_CHOICES, v]
            notes[_BELOW, v] = notes[_ALWAYS, v] | _outweighed(sketch, reading, v, notes[_CHOSEN, v])
        for u in range(VARIABLES):
            common = -1
            for v in range(VARIABLES):
                common &= allowed[v, notes[_CHOSEN, v], u] if notes[_CHOICES, v] > 1 else -1
                notes[_BELOW, v] |= notes[_BELOW, u] if notes[_BELOW, v] >> u & 1 else 0
            possible &= common != 0 or not sketch[u].rows
        if not possible:
            continue
        for v in range(VARIABLES):
            if notes[_BELOW, v] >> v & 1:
                return 0
        _count(reading)
        for v in range(VARIABLES):
            for n in range(examples if notes[_CHOICES, v] > 1 else 0):
                reading.products[-1, n] = reading.products[-1, n] if reading.row[v, n] == notes[_CHOSEN, v] else -1
        for n in range(examples):
            reading.scores[n] = reading.products[-1, n] if reading.products[-1, n] >= 0 else reading.scores[n]
    return outcomes


@inner
def _outweighed(sketch: Sketch, reading: Reading, v: int, r: int) -> int:
    return int(sketch[v].irrespective[r]) if reading.stated[v] >> r & 1 else 0


@inner
def _count(reading: Reading) -> None:
    """The score as a sum over the antichains of J. A circuit takes longer to build than a hundred of these."""
    products, notes, beaten = reading.products, reading.notes, reading.beaten
    total, examples = len(products) - 1, products.shape[1]
    for n in range(examples):
        products[0, n], products[total, n] = 1, 0
    notes[_FREE, 0] = 0
    for v in range(VARIABLES):
        for rest in range(1 << v):
            chain, under = rest | 1 << v, notes[_FREE, rest] | notes[_BELOW, v]
            notes[_FREE, chain] = under if reading.stated[v] and not under & chain else -1
            if notes[_FREE, chain] >= 0:
                factor = np.int32(1)
                for u in range(VARIABLES):
                    factor *= notes[_SIZES, u] if under >> u & 1 else 1
                for n in range(examples):
                    products[chain, n] = products[rest, n] * beaten[v, n]
                for n in range(examples):
                    products[total, n] += factor * products[chain, n]
