"""What a worker keeps between requests."""

from __future__ import annotations

import time
from collections.abc import Iterable
from functools import lru_cache, partial

from cpsparql.catalogue import Catalogue
from cpsparql.explaining.choices import Choices
from cpsparql.explaining.domains import holds_dates
from cpsparql.ranking.labels import labels_of
from cpsparql.ranking.nearest import Samples
from cpsparql.sources.source import Source
from cpsparql.syntax.drafts import Draft
from cpsparql.theory.diagnostics import CpsparqlError
from cpsparql.theory.model import Theory
from cpsparql.theory.patterns import Path, Pattern, first_steps, inverse
from cpsparql.theory.terms import Iri
from cpsparql.web.guard import check_source, check_theory

_TRUSTED_SECONDS = 300  # for labels and hints from a source that can change unseen; rankings are never kept
_LABELS, _SAMPLES, _DRAFTS, _PROPERTIES = 200_000, 16, 32, 1_000


class Desk:
    def __init__(self, source: Source) -> None:
        self.source, self.catalogue = source, Catalogue(source)
        self.draft = lru_cache(_DRAFTS)(Draft)
        self._start_afresh(None)

    def _start_afresh(self, version: object) -> None:
        self._version, self.choices = version, Choices(self.source)
        self._labels: dict[str, str] = {}
        self.samples: Samples = {}
        self._holds_dates = lru_cache(_PROPERTIES)(partial(holds_dates, self.source))

    def refresh(self) -> None:
        """Forget what may no longer be true."""
        version = self.source.version()
        version = time.monotonic() // _TRUSTED_SECONDS if version is None else version
        if version != self._version or len(self._labels) > _LABELS or len(self.samples) > _SAMPLES:
            self._start_afresh(version)

    def guarded(self, theory: Theory) -> Theory:
        check_theory(theory, self.source.remote)
        return theory

    def theory(self, text: str) -> Theory:
        return self.guarded(self.draft(text).theory)

    def dated(self, source: Path | Pattern) -> bool:
        """Judged by a path's last step alone, since an edit cannot wait for the whole."""
        last = None if isinstance(source, Pattern) else inverse(next(first_steps(source, backwards=True)))
        if not isinstance(last, Iri):
            return False
        try:
            check_source(last, None, self.source.remote)
            return self._holds_dates(last)
        except CpsparqlError:
            return False

    def labels(self, cells: Iterable[str]) -> dict[str, str]:
        if unknown := set(cells) - self._labels.keys():
            self._labels |= labels_of(self.source, list(unknown))
        return self._labels
