"""An Oxigraph store on disk. Its folder is a plain one, which Oxigraph's own tools open too."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from pyoxigraph import Quad, Store

from cpsparql.sources.files import bases, format_of, opened, quads_of
from cpsparql.sources.oxigraph import OxigraphSource
from cpsparql.sources.skipping import OnSkipped
from cpsparql.syntax.loading import refuse_url
from cpsparql.theory.diagnostics import SourceError

INDEX = "cpsparql-index.sqlite"
_UNFINISHED = "cpsparql-unfinished"  # is there until the first load is whole, so that a killed one leaves no store
_ROCKSDB = re.compile(r"CURRENT|IDENTITY|LOCK|LOG(\.old.*)?|(MANIFEST|OPTIONS)-.*|[0-9]+\.(log|sst|dbtmp)|bulk-.*\.sst")
_ATTEMPTS = 20


def _is_store(folder: Path) -> bool:
    return (folder / "CURRENT").is_file()


def _state(folder: Path) -> Hashable:
    """Every write to RocksDB grows a log or a manifest, or makes a new one."""
    files = (e for e in os.scandir(folder) if e.name.startswith(("MANIFEST", "IDENTITY")) or e.name.endswith(".log"))
    return tuple(sorted((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in files))


class StoreSource(OxigraphSource):
    """Each request reads the store as it was at one moment: the last one at which nothing was being committed."""

    def __init__(self, folder: Path) -> None:
        refuse_url(folder)
        if not _is_store(folder):
            raise SourceError(f"there is no store in {folder}", hint="make one with `cpsparql load FILE --store DIR`")
        if (folder / _UNFINISHED).exists():
            raise SourceError(f"the first load into {folder} has not finished", hint="wait for it, or run it again")
        self.folder = folder.resolve()
        self.index_file = self.folder / INDEX
        self._opened: Hashable = None
        self.version()

    def __getstate__(self) -> dict[str, object]:
        """Another process opens it when it first reads."""
        return {"folder": self.folder, "index_file": self.index_file, "_opened": None}

    def version(self) -> Hashable:
        """Oxigraph promises nothing to a reader beside a writer. But a reader reads the logs only as it opens,
        and after that only files that never change; so it is sound if the logs stood still meanwhile.
        """
        reason = "it is being written to"
        for _ in range(_ATTEMPTS):
            try:
                if (state := _state(self.folder)) == self._opened:
                    return state
                store = Store.read_only(str(self.folder))
                if _state(self.folder) == state:
                    self.store, self._opened = store, state
                    return state
            except (OSError, RuntimeError) as error:
                reason = str(error)
            time.sleep(0.05)
        raise SourceError(f"cannot open the store in {self.folder}: {reason}", hint="if it is in use, try again later")

    def _current(self) -> Store:
        if self._opened is None:  # A ranking reads its labels when they are first used, which may be after `close`.
            self.version()
        return self.store

    def _failure(self, error: Exception) -> SourceError:
        if isinstance(error, SyntaxError) or _state(self.folder) == self._opened:
            return super()._failure(error)
        return SourceError(f"the store in {self.folder} was written to while it was read", hint="try again")

    def close(self) -> None:
        self.store, self._opened = Store(), None


def load_files(
    paths: Sequence[Path],
    folder: Path,
    progress: Callable[[int, int], None] | None = None,
    on_skipped: OnSkipped = None,
) -> list[Path]:
    """One bulk load takes all the files, and Oxigraph commits it in one step or not at all. Returns the empty ones."""
    for path in paths:
        format_of(path)
        if not path.is_fifo():  # What is read from a pipe now would be gone.
            with opened(path):
                pass
    sizes = [path.stat().st_size for path in paths]
    empty: list[Path] = []

    def tell(before: int, done: int) -> None:
        if progress:
            progress(before + done, sum(sizes))

    def quads() -> Iterator[Quad]:
        for number, path in enumerate(paths):
            own = quads_of(path, bases([path])[0], on_skipped, partial(tell, sum(sizes[:number])))
            if (first := next(own, None)) is None:
                empty.append(path)
            else:
                yield first
                yield from own

    absent = list(takewhile(lambda each: not os.path.lexists(each), (folder, *folder.parents)))
    unfinished = folder / _UNFINISHED
    store = _open_to_write(folder)
    try:
        for leftover in folder.glob("bulk-*.sst"):  # of a load that was killed
            leftover.unlink()
        store.bulk_extend(quads())
        unfinished.unlink(missing_ok=True)
        with suppress(OSError, RuntimeError):  # The load is committed, and must not be reported as failed.
            store.optimize()
    except (OSError, RuntimeError) as error:
        raise SourceError(f"cannot write to the store in {folder}: {error}") from None
    finally:
        unused = unfinished.exists() and next(iter(store), None) is None
        del store  # A traceback would keep it, and so its lock.
        if unused:
            _remove(folder, absent)
    return empty


def _remove(folder: Path, made: Sequence[Path]) -> None:
    """Only RocksDB's files, as someone may have put others there since."""
    with suppress(OSError):
        for entry in folder.iterdir():
            if _ROCKSDB.fullmatch(entry.name):
                entry.unlink()
        (folder / _UNFINISHED).unlink()
        for each in made:
            each.rmdir()


def _open_to_write(folder: Path) -> Store:
    refuse_url(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not _is_store(folder):
            if not any((folder / name).exists() for name in ("LOCK", _UNFINISHED)) and any(folder.iterdir()):
                raise SourceError(f"{folder} is not a store, and has other files", hint="name a new or an empty folder")
            (folder / _UNFINISHED).touch()
        return Store(folder)
    except (OSError, RuntimeError) as error:
        if "lock" in str(error).lower().replace(str(folder).lower(), ""):
            raise SourceError(f"the store in {folder} is open for writing elsewhere", hint="try again later") from None
        raise SourceError(f"cannot open a store in {folder}: {getattr(error, 'strerror', None) or error}") from None
