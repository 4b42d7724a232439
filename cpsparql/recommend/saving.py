"""A model as one file: a NumPy archive of plain arrays, with a JSON header. Nothing in it is run."""

from __future__ import annotations

import json
import os
import secrets
from dataclasses import asdict
from operator import index
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from cpsparql.recommend.dataset import Dataset, Feedback, Ids
from cpsparql.recommend.features import Features
from cpsparql.recommend.models.base import Model
from cpsparql.recommend.models.registry import by_name
from cpsparql.theory.diagnostics import InputError

FORMAT, VERSION = "cpsparql model", 1
_PARTS = ("data", "indices", "indptr")


def writable(path: Path) -> Path:
    """Checked before training, which may take long."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write a file at {path}", hint="name a file in a folder that exists")
    return path


def save(name: str, model: Model, path: Path) -> None:
    """The file is whole or as it was before."""
    data, arrays, shapes = model.data, dict[str, Any](), {}
    everything = {"ratings": data.feedback.values, "features": data.features.matrix}
    for key, array in (everything | {f"state/{key}": array for key, array in model.state.items()}).items():
        if isinstance(array, np.ndarray):
            arrays[key] = array
        else:
            shapes[key] = list(map(int, array.shape))
            arrays |= {f"{key}.{part}": getattr(array, part) for part in _PARTS}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "model": name,
        "settings": asdict(model),
        "threshold": data.feedback.threshold,
        "sparse": shapes,
        "sources": data.sources,  # An earlier reader knows no model that has any, and so refuses the file.
        **{key: getattr(data, key) for key in ("users", "items", "iris", "labels")},
        "features": [data.features.paths, data.features.values, data.features.labels],
    }
    partial = writable(path).with_name(f".{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as file:
            np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def load(path: Path) -> tuple[str, Model]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["format"] == FORMAT and (header["version"] > VERSION or header["model"] not in by_name()):
                raise InputError(f"{path} was saved by a later cpsparql", hint="upgrade to read it")
            return header["model"], _model(header, dict(archive))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (InputError, MemoryError):
        raise
    except Exception:  # zipfile and NumPy raise errors of many kinds for a damaged archive.
        raise InputError(f"{path} is not a whole cpsparql model", hint="make one with `cpsparql train`") from None


def _model(header: dict[str, Any], arrays: dict[str, Any]) -> Model:
    del arrays["header"]
    for key, shape in header["sparse"].items():
        arrays[key] = sparse.csr_array(tuple(arrays.pop(f"{key}.{part}") for part in _PARTS), shape=tuple(shape))
        arrays[key].check_format()  # The kernels trust their indices.
    users, items, features = (
        Ids(header["users"]),
        Ids(header["items"]),
        Features(arrays.pop("features"), *header["features"]),
    )
    feedback = Feedback(arrays.pop("ratings"), header["threshold"], np.arange(len(users)))
    if feedback.values.shape != (len(users), len(items)) or features.matrix.shape != (len(items), len(features)):
        raise ValueError("the arrays do not fit the header")
    if not 0 <= (sources := index(header.get("sources", 0))) < len(items):
        raise ValueError("the domains do not fit the items")
    model = by_name()[header["model"]][0].configured(header["settings"])
    model.data = Dataset(users, items, header["iris"], header["labels"], features, feedback, sources=sources)
    model.crosses = bool(sources)
    model.state = {key.removeprefix("state/"): array for key, array in arrays.items()}
    return model
