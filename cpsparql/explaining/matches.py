"""How many items match each value of a theory."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from cpsparql.ranking.items import Items
from cpsparql.ranking.labels import labels_of, plain_name
from cpsparql.ranking.lists import Lists
from cpsparql.ranking.local import value_cell
from cpsparql.ranking.measures import Measure
from cpsparql.ranking.nearest import Reporter
from cpsparql.ranking.profiles import Feature, in_closed_reading, read_features, unmatched
from cpsparql.sources.table import decode
from cpsparql.sparql.matching import ANY_VALUE
from cpsparql.theory.core import Core
from cpsparql.theory.diagnostics import counted, printable
from cpsparql.theory.model import MISSING, NO, OTHER, Value
from cpsparql.theory.spelling import Spelling


def _counts(feature: Feature, rows: int) -> dict[Value, int]:
    """An item with several values counts for each."""
    if isinstance(feature, Measure):
        lacking = int(np.count_nonzero(feature.sets == feature.size))
        return {f"a number or a date ({counted(feature.size, 'value')})": rows - lacking, OTHER: lacking}
    domain = feature.domain
    flags = {domain.values[number]: flag for number, flag in feature.flags.items() if number != ANY_VALUE}
    rest = ~np.logical_or.reduce([np.zeros(rows, np.bool_), *flags.values()])
    if ANY_VALUE in feature.flags:
        flags[MISSING] = ~feature.flags[ANY_VALUE]
        rest &= feature.flags[ANY_VALUE]
    flags[NO if domain.variable.has else OTHER] = rest
    return {value: int(np.count_nonzero(flag)) for value, flag in flags.items()}


def count_matches(core: Core, lists: Lists) -> str:
    return "".join(f"{printable(line)}\n" for line in _lines(core, *read_features(core, lists)))


def _lines(core: Core, items: Items, features: list[Feature]) -> Iterator[str]:
    rows, source = len(items), items.lists.source
    spelling, counts = Spelling(core.theory.prefixes), [_counts(feature, rows) for feature in features]
    labels = labels_of(source, [value_cell(value) for each in counts for value in each])
    noun = "row" if items.matcher.groups else "item"
    yield "Matches"
    yield f"  {counted(rows, noun)} {'meets' if rows == 1 else 'meet'} the requirements"
    if core.closed:
        yield f"  the closed reading keeps {np.count_nonzero(in_closed_reading(features, rows)):,} of them"
    for domain, each in zip(core.domains, counts, strict=True):
        yield f"  {domain.name}"
        for value, count in each.items():
            label = labels[cell := value_cell(value)]
            known = f" ({label})" * (label != plain_name(decode(cell)))
            yield f"    {count:>{len(f'{rows:,}')},}  {spelling.value(value)}{known}"
    if rows and (absent := unmatched(features)):
        reporter = Reporter(core, source)
        yield from ("", "Unmatched", *(f"  {reporter.report(*each)}" for each in absent))
