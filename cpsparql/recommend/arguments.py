"""What the library's functions accept as a source, and as a choice of features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from cpsparql.catalogue import Catalogue
from cpsparql.recommend.features import FeatureChoice
from cpsparql.sources.access import Access
from cpsparql.sources.opening import open_source
from cpsparql.theory.diagnostics import InputError

GivenFeatures = FeatureChoice | str | Sequence[str] | None


@contextmanager
def connected(source: object, task: str) -> Iterator[Catalogue]:
    """A catalogue is its caller's to close."""
    if source is None:
        raise InputError(f"{task} needs the source of the items", hint="give `--data`, `--store` or `--endpoint`")
    with nullcontext(source) if isinstance(source, Catalogue) else Catalogue(open_source([source], Access())) as found:
        yield found


@contextmanager
def perhaps_connected(source: object) -> Iterator[Catalogue | None]:
    with nullcontext() if source is None else connected(source, "") as catalogue:
        yield catalogue


def feature_choice(features: GivenFeatures) -> FeatureChoice | None:
    if features is None or isinstance(features, FeatureChoice):
        return features
    return FeatureChoice(features) if isinstance(features, str) else FeatureChoice(paths=tuple(features))
