"""A picture of the order among the best outcomes that items have."""

from __future__ import annotations

import numpy as np

from cpsparql.explaining.diagrams import Diagram
from cpsparql.explaining.lens import Lens
from cpsparql.explaining.pictures import drawn, order_picture
from cpsparql.ranking.arrays import group
from cpsparql.ranking.labels import labels_of
from cpsparql.ranking.local import Scored
from cpsparql.theory.diagnostics import InputError


def held_picture(scored: Scored, count: int) -> Diagram:
    if not len(scored.rows):
        raise InputError("no item is ranked, so there is no outcome to draw")
    scoring, items = scored.scoring, scored.items
    columns = ((values, scoring.sizes[variable] + 1) for variable, values in sorted(scoring.values.items()))
    outcomes = group(columns, len(scored.profiles))
    top = np.argsort(-scored.order[outcomes.first], kind="stable")[: drawn(count)]
    outcome_of = outcomes.of[scored.profiles.of]
    holders = [np.flatnonzero(outcome_of == outcome) for outcome in top]
    places = np.array([each[items.text_order(scored.rows[each], 1).argmin()] for each in holders])
    cells, values, scores = items.cells(scored.rows[places]), scored.value_cells(places), scored.scores(places)
    labels = labels_of(items.lists.source, [*cells, *(cell for column in values for cell in column)])

    def label(n: int) -> list[str]:
        more = len(holders[n]) - 1
        named = zip(scored.core.domains, values, strict=True)
        return [
            labels[cells[n]] + f" and {more:,} more" * bool(more),
            f"score {scores[n]}",
            *(f"{domain.name} = {labels[column[n]]}" for domain, column in named),
        ]

    lens = Lens(scored, places)
    return order_picture(lens.space, lens.best, label)
