"""Compare a table of outcomes and their scores with the oracle's."""

from fractions import Fraction

from cpsparql.sources.table import decode
from tests.generate import EX


def rows_of(catalogue, query):
    """The text of each cell, row by row."""
    return [tuple(decode(cell).value for cell in row) for row in zip(*catalogue.run(query).columns, strict=True)]


def oracle_scores(oracle):
    return {outcome: oracle.score(outcome) for outcome in oracle.outcomes}


def by_value(oracle, rows):
    """Rows of a value for each variable and then a score, in the oracle's terms."""

    def value(name, text):
        domain = oracle.domains[name]
        if oracle.variables[name].kind == "ordered" and text != "other":
            return oracle.ordered_value(name, Fraction(text))
        spellings = [text, text.replace(EX, "ex:"), f'"{text}"', f"'{text}'", f"{text}.0"]
        return next(spelling for spelling in spellings if spelling in domain)

    scores = {tuple(map(value, oracle.names, row)): int(row[-1]) for row in rows}
    assert len(scores) == len(rows), "an outcome is listed twice"
    return scores
