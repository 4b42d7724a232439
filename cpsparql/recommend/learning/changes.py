"""Random changes to a sketch. One may leave it no theory at all, which `read` finds."""

from __future__ import annotations

import numpy as np

from cpsparql.recommend.learning.sketch import ROWS, VALUES, VARIABLES, Facts, Sketch, end_of, inner, size_of
from cpsparql.recommend.matrices import Dense


@inner
def _below(count: int) -> int:
    return int(np.random.random() * count)


@inner
def _one_of(bits: int) -> int:
    """-1 if there is none."""
    skipped = _below(size_of(bits))
    for place in range(32):
        if bits >> place & 1:
            if not skipped:
                return place
            skipped -= 1
    return -1


@inner
def _move(sketch: Sketch, v: int, r: int, k: int) -> None:
    """Levels are kept odd, so that an even one lies between two tiers."""
    own, taken = sketch[v], 0
    beside = _one_of(own.domain & ~(1 << k))
    own.level[r, k] = own.level[r, beside] + _below(3) - 1
    for j in range(end_of(own.domain)):
        taken |= (own.domain >> j & 1) << own.level[r, j]
    for j in range(end_of(own.domain)):
        own.level[r, j] = 2 * size_of(taken & (1 << own.level[r, j]) - 1) + 1


@inner
def _names(sketch: Sketch, v: int, column: int) -> bool:
    found = False
    for k in range(1, end_of(sketch[v].domain)):
        found |= (sketch[v].domain >> k & 1 > 0) & (sketch[v].column[k] == column)
    return found


@inner
def _name(sketch: Sketch, v: int, column: int) -> None:
    """Lists one more value, which conditions treat as they treat `other`."""
    own = sketch[v]
    k = end_of(own.domain + 1 & ~own.domain) - 1
    if k == VALUES or _names(sketch, v, column):
        return
    own.domain |= 1 << k
    own.column[k], like = column, _one_of(own.domain & ~(1 << k)) * _below(2)
    for u in range(VARIABLES):
        for r in range(1, sketch[u].rows):
            if sketch[u].tested[r] == v:
                sketch[u].passing[r] = sketch[u].passing[r] & ~(1 << k) | (sketch[u].passing[r] >> like & 1) << k
    for r in range(own.rows):
        _move(sketch, v, r, k)


@inner
def _outweigh(sketch: Sketch, v: int, more: int, fewer: int) -> None:
    for r in range(ROWS):
        sketch[v].irrespective[r] = sketch[v].irrespective[r] & ~fewer | more & ~(1 << v)


@inner
def _lift(sketch: Sketch, v: int) -> None:
    """Out of the order of importance, which closes over it."""
    for u in range(VARIABLES):
        for r in range(ROWS):
            if sketch[u].irrespective[r] >> v & 1:
                sketch[u].irrespective[r] = sketch[u].irrespective[r] & ~(1 << v) | sketch[v].irrespective[0]
    _outweigh(sketch, v, 0, -1)


@inner
def _place(sketch: Sketch, v: int, others: int) -> None:
    """Into the order of importance: nowhere, last, first, or beside, under, after or before another."""
    _lift(sketch, v)
    way, u = _below(8), _one_of(others)
    if u < 0 or way == 0:
        return
    under = sketch[u].irrespective[0]
    for w in range(VARIABLES):
        if others >> w & 1:
            above = sketch[w].irrespective[0] >> u & 1
            if (way <= 2 and not sketch[w].irrespective[0]) or (way in (4, 7) and above) or (way in (5, 6) and w == u):
                _outweigh(sketch, w, 1 << v, under if way == 6 else 1 << u if way == 7 else 0)
    _outweigh(sketch, v, others if way == 3 else under if way in (4, 6) else 1 << u if way == 7 else 0, 0)


@inner
def _split(sketch: Sketch, v: int, others: int) -> None:
    own, u = sketch[v], _one_of(others)
    if u < 0 or own.rows == ROWS:
        return
    r, origin = own.rows, _below(own.rows)
    own.rows += 1
    own.origin[r], own.tested[r], own.irrespective[r] = origin, u, own.irrespective[origin]
    own.passing[r] = 1 << _one_of(sketch[u].domain) ^ -_below(2) if _below(4) else _below(1 << VALUES)
    way = _below(4)
    for k in range(VALUES):
        own.level[r, k] = 2 * VALUES - own.level[origin, k] if way == 1 else 1 if way == 2 else own.level[origin, k]
    if way in (0, 2):
        for _ in range(_below(2) + (way == 0)):
            _move(sketch, v, r, _one_of(own.domain))


@inner
def _add(sketch: Sketch, used: int, attribute: int, column: int, second: int) -> None:
    """A variable, at times with a second value or a condition: what it tells may show only with those."""
    v = _one_of((1 << VARIABLES) - 1 & ~used)
    if v < 0:
        return
    own, better = sketch[v], _below(2)
    own.attribute, own.rows, own.domain, own.column[1] = attribute, 1, 3, column
    own.level[0, better], own.level[0, 1 - better] = 3, 1
    if not _below(3):
        _name(sketch, v, second)
    _place(sketch, v, used)
    if not _below(3):
        _split(sketch, v, used)


@inner
def _revalue(sketch: Sketch, v: int, column: int) -> None:
    """Drops a value, names another in its place, or lets it change places with `other`."""
    own, k, way = sketch[v], _one_of(sketch[v].domain), _below(11)
    if way < 8 and k and size_of(own.domain) > 2:
        own.domain &= ~(1 << k)
    elif way < 8:
        _lift(sketch, v)
        own.rows = 0
    elif k and not _names(sketch, v, column):
        own.column[k] = column
        for r in range(own.rows * _below(2)):
            own.level[r, 0], own.level[r, k] = own.level[r, k], own.level[r, 0]


@inner
def _reweigh(sketch: Sketch, v: int, others: int) -> None:
    u, way = _one_of(others), _below(21)
    if way < 10 or u < 0:
        _place(sketch, v, others)
    elif way < 18:
        _outweigh(sketch, v, ~sketch[v].irrespective[0] & 1 << u, 1 << u)
        _outweigh(sketch, u, 0, 1 << v)
    else:
        sketch[v].irrespective[_below(sketch[v].rows)] ^= 1 << u


@inner
def _recondition(sketch: Sketch, v: int, others: int) -> None:
    own, r, way = sketch[v], _below(sketch[v].rows), _below(16)
    if way < 9 or own.rows == 1:
        own.rows -= own.rows > 1 and way < 3
        _split(sketch, v, others)
    elif r and way < 12:
        own.passing[r] ^= 1 << _one_of(sketch[own.tested[r]].domain)
    else:
        own.rows -= 1
        for k in range(VALUES * _below(2)):
            own.level[own.origin[own.rows], k] = own.level[own.rows, k]


@inner
def _any_column(facts: Facts, attribute: int) -> int:
    """An ordered attribute has only its first to name."""
    first, end = facts.starts[attribute], facts.starts[attribute + 1]
    return int(first + _below(end - first) * (facts.steps[attribute] == 0))


@inner
def change(sketch: Sketch, facts: Facts, proposals: Dense) -> None:
    """`proposals` holds attributes with a column of each, the promising ones many times."""
    proposal, way, used, alike = _below(len(proposals)), _below(100), 0, 0
    attribute, column = proposals[proposal, 0], proposals[proposal, 1]
    for w in range(VARIABLES):
        used |= (sketch[w].rows > 0) << w
        alike |= (sketch[w].attribute == attribute) << w
    v = _one_of(used)
    if v < 0 or way < 18:
        _add(sketch, used, attribute, column, _any_column(facts, attribute))
    elif way < 36 and alike & used:
        _name(sketch, _one_of(alike & used), column)
    elif way < 36:
        _name(sketch, v, _any_column(facts, sketch[v].attribute))
    elif way < 47:
        _revalue(sketch, v, _any_column(facts, sketch[v].attribute))
    elif way < 63:
        r = _below(sketch[v].rows)
        for _ in range(1 + (way > 59)):
            _move(sketch, v, r, _one_of(sketch[v].domain))
    elif way < 84:
        _reweigh(sketch, v, used & ~(1 << v))
    else:
        _recondition(sketch, v, used & ~(1 << v))
