"""The models by name, and how one is fitted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, fields, replace

import psutil
from threadpoolctl import threadpool_limits

from cpsparql.recommend.dataset import Dataset
from cpsparql.recommend.models.als import Als
from cpsparql.recommend.models.auto import Auto
from cpsparql.recommend.models.base import Model, Progress, quiet
from cpsparql.recommend.models.baselines import Popular, Random
from cpsparql.recommend.models.crel import CrelFm
from cpsparql.recommend.models.cross import CentroidMf, NeighborMf, Related, SimMf
from cpsparql.recommend.models.ease import Ease
from cpsparql.recommend.models.fism import Fism
from cpsparql.recommend.models.heterec import HeteRec
from cpsparql.recommend.models.jaccard import JaccardItemKnn, JaccardUserKnn
from cpsparql.recommend.models.spreading import CbFsr, Ff, FrsCbf, HybridFsr, JaccardFsr
from cpsparql.recommend.models.tanimoto import Tanimoto
from cpsparql.theory.diagnostics import InputError, LimitError, did_you_mean, listing

Settings = Mapping[str, object]
MODELS: dict[str, tuple[type[Model], Settings]] = {
    "auto": (Auto, {}),
    "tanimoto": (Tanimoto, {}),
    "ff": (Ff, {}),
    "jaccard-fsr": (JaccardFsr, {}),
    "cb-fsr": (CbFsr, {}),
    "hybrid-fsr": (HybridFsr, {}),
    "frs-cbf": (FrsCbf, {}),
    "kahfm": (CrelFm, {"recommender": "item-knn", "vectors": "trained"}),
    "crel-fm": (CrelFm, {}),
    "popular": (Popular, {}),
    "random": (Random, {}),
    "item-knn": (CrelFm, {"recommender": "item-knn", "vectors": "ratings", "shrink": 10}),
    "user-knn": (CrelFm, {"recommender": "user-knn", "vectors": "ratings"}),
    "inn": (JaccardItemKnn, {}),
    "unn": (JaccardUserKnn, {}),
    "fism": (Fism, {}),
    "heterec": (HeteRec, {}),
    "vsm": (CrelFm, {"recommender": "vsm", "vectors": "initial"}),
    "bpr": (CrelFm, {"recommender": "fm", "vectors": "ratings", "epochs": 60, "regularisation": 0.01}),
    "als": (Als, {}),
    "ease": (Ease, {}),
}
CROSS_MODELS: dict[str, tuple[type[Model], Settings]] = {
    "sim-mf": (SimMf, {}),
    "neighbor-mf": (NeighborMf, {}),
    "centroid-mf": (CentroidMf, {}),
    "related": (Related, {}),
}
UNION = "cd-"  # before one of `MODELS`, which is then fitted to the ratings of both domains
_FEW_ITEMS = 600
_SHARE_OF_MEMORY = 0.8


def by_name() -> dict[str, tuple[type[Model], Settings]]:
    return MODELS | CROSS_MODELS | {UNION + name: entry for name, entry in MODELS.items()}


@dataclass(frozen=True)
class Recipe:
    """A model's name, and the settings that the user gave."""

    name: str
    given: Settings = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> Recipe:
        """As in `als` or `als:factors=32,alpha=5`."""
        name, _, rest = text.partition(":")
        pairs = [part.partition("=") for part in rest.split(",") if part.strip()]
        if not all(sign for _, sign, _ in pairs):
            raise InputError(f"cannot read the settings in `{text}`", hint="write them as in `als:factors=32,alpha=5`")
        return cls(name.strip().lower(), {key.strip().replace("-", "_"): value.strip() for key, _, value in pairs})

    def __str__(self) -> str:
        return f"{self.name}:{','.join(f'{key}={value}' for key, value in self.given.items())}".rstrip(":")

    def with_settings(self, more: Settings) -> Recipe:
        return replace(self, given={**self.given, **more})

    def model(self, **context: object) -> Model:
        """`context`, such as the seed, applies where the model has such a setting and the user gave none."""
        if self.name not in (models := by_name()):
            hint = did_you_mean(self.name, models, f"use {listing([*MODELS, *CROSS_MODELS], 'or')}")
            raise InputError(f"there is no model `{self.name}`", hint=hint)
        kind, preset = models[self.name]
        known = {each.name: context[each.name] for each in fields(kind) if each.name in context}
        model = kind.configured({**known, **preset, **self.given})
        model.crosses = self.name not in MODELS
        fixed = {"recommender", "vectors"} & set(preset)
        for name in sorted((model.idle() | fixed) & set(self.given)):
            raise InputError(
                f"`{name}` has no effect on `{self}`" if name not in fixed else f"`{self.name}` fixes `{name}`",
                hint="use `crel-fm` to choose it" * (name in fixed),
            )
        return model


def check_domains(recipes: Sequence[Recipe], two_domains: bool, with_graph: bool) -> None:
    """Refuse models that lack a source domain, and a source domain that no model reads."""
    crossing = [recipe.name for recipe in recipes if recipe.model().crosses]
    if crossing and not two_domains:
        raise InputError(f"`{crossing[0]}` needs the ratings of a source domain", hint="give `--source-ratings`")
    if two_domains and not crossing:
        choices = [*(UNION + recipe.name for recipe in recipes[:1]), *CROSS_MODELS]
        hint = f"use {listing([f'`{name}`' for name in choices], 'or')}"
        raise InputError("no model reads the source domain's ratings", hint=hint)
    if not with_graph and (relating := [name for name in crossing if name in CROSS_MODELS]):
        hint = f"give `--data`, `--store` or `--endpoint`, or use `{UNION}als`"
        raise InputError(f"`{relating[0]}` relates items by a knowledge graph, and none is given", hint=hint)


def check(model: Model, data: Dataset, name: str) -> None:
    """Refuse now what would fail, or mean nothing, after a long wait."""
    data = model.input(data)
    if model.uses_features() and not len(data.features):
        raise InputError(f"`{name}` needs features, and no item has any", hint="check the source and the items' IRIs")
    needed, free = model.bytes_needed(data), psutil.virtual_memory().available * _SHARE_OF_MEMORY
    if needed > free:
        raise LimitError(
            f"`{name}` needs about {needed / 1e9:,.1f} GB for this data, and {free / 1e9:,.1f} GB are free",
            hint="use `auto`, which fits any size"
            + ", or keep fewer features with `--min-items`" * model.uses_features(),
        )


def fitted(model: Model, data: Dataset, progress: Progress = quiet) -> Model:
    model.data = model.input(data)
    # On small matrices, waking the threads of BLAS takes up to a hundred times as long as the work.
    with threadpool_limits(1, "blas") if len(model.data.items) < _FEW_ITEMS else nullcontext():
        model.state = model.fit(model.data, progress)
    return model
