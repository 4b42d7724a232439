"""The properties and values that an editor offers. Each survey is made once, and searched as one types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from cpsparql.explaining.suggestions import Common, Suggestion, Suggestions
from cpsparql.explaining.survey import Survey
from cpsparql.ranking.labels import plain_name
from cpsparql.sources.source import Source
from cpsparql.theory.model import Requirements, Theory, Variable
from cpsparql.theory.patterns import Path, Pattern
from cpsparql.theory.terms import PREFIXES, TYPE, Iri, Literal

KIND_PROPERTIES = (TYPE, Iri(PREFIXES["wdt"] + "P31"))
_SURVEYS = 32  # that are kept
_LOCAL, _REMOTE = (
    {"items": 5_000, "properties": 200, "values": 2_000},
    {"items": 1_000, "properties": 40, "values": 500},
)


def is_called(text: str, label: str, term: Iri | Literal) -> bool:
    wanted = text.casefold().replace("_", " ")
    return any(wanted in name.casefold().replace("_", " ") for name in (label, plain_name(term)))


def properties_called(text: str, properties: Sequence[Suggestion]) -> list[Suggestion]:
    """By their own names, and then by those of their common values, which are put first."""
    named, by_value = [], []
    for each in properties:
        if is_called(text, each.label, each.property):
            named.append(each)
        elif found := [common for common in each.values if is_called(text, common.label, common.value)]:
            by_value.append(replace(each, values=(*found, *(common for common in each.values if common not in found))))
    return named + by_value


class Choices:
    """Good for as long as the data stays the same."""

    def __init__(self, source: Source) -> None:
        self.source, self._most = source, _REMOTE if source.remote else _LOCAL
        self._properties = lru_cache(_SURVEYS)(self._survey_properties)
        self._values = lru_cache(_SURVEYS)(self._survey_values)

    def _survey_properties(self, requirements: Requirements) -> Suggestions:
        survey = Survey(self.source, Theory((), (), requirements=requirements))
        return survey.properties(self._most["properties"], self._most["items"])

    def _survey_values(self, items: Requirements, source: Path | Pattern, text: str) -> tuple[tuple[Common, ...], bool]:
        survey = Survey(self.source, Theory((Variable("v", source),), (), requirements=items))
        return survey.values(source, self._most["values"], text)

    def properties(self, requirements: Requirements) -> Suggestions:
        return self._properties(requirements)

    def values(self, requirements: Requirements, source: Path | Pattern, text: str) -> tuple[list[Common], bool]:
        """Commonest first, and whether there are more."""
        values, more = self._values(requirements, source, "")
        if more and text:  # The one that is meant may be rare.
            values, more = self._values(requirements, source, text)
            return list(values), more
        return [value for value in values if is_called(text, value.label, value.value)], more
