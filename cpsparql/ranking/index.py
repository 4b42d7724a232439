"""The lists that have been read from a store on disk, saved for the next process.

It is one SQLite file, which may be deleted at any time. It names the state of the store that it was read
from, and is ignored for any other. If it cannot be read or written, the store is read in its place.
"""

from __future__ import annotations

import io
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from cpsparql.ranking.arrays import Arrays
from cpsparql.ranking.vocabulary import Texts, Vocabulary
from cpsparql.theory import limits
from cpsparql.version import VERSION

FORMAT = 1  # Raise it whenever the arrays under a key change.
_SCHEMA = (
    # Numbers mean the same within one epoch, in which terms are only ever added.
    "CREATE TABLE IF NOT EXISTS head (state TEXT, epoch TEXT, terms INTEGER, texts BLOB)",
    "CREATE TABLE IF NOT EXISTS lists (key TEXT PRIMARY KEY, epoch TEXT, terms INTEGER, arrays BLOB)",
)


def _dump(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez(file, *arrays)  # Its checksums catch a damaged file.
    return file.getvalue()


def _load(blob: bytes) -> Arrays:
    with np.load(io.BytesIO(blob), allow_pickle=False) as saved:
        return tuple(saved.values())


class Index:
    def __init__(self, path: Path, state: object) -> None:
        self._path, self._state = path, repr((FORMAT, VERSION, state))
        self._epoch: str | None = None
        self._shared = 0  # how many of our terms the file has under the same numbers
        self.vocabulary = Vocabulary()
        with self._open() as db:
            for epoch, texts in db.execute("SELECT epoch, texts FROM head WHERE state = ?", [self._state]):
                self.vocabulary = Vocabulary(Texts(*_load(texts)))
                self._epoch, self._shared = epoch, len(self.vocabulary)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            db = sqlite3.connect(self._path, timeout=2)
        except sqlite3.Error:  # as in a folder that we may only read
            db = sqlite3.connect(":memory:")
        try:
            with closing(db), db:
                yield db
        except (sqlite3.OperationalError, sqlite3.DataError):  # new, busy, full or read-only
            pass
        except (sqlite3.Error, BadZipFile, ValueError, TypeError, EOFError):  # damaged
            with suppress(OSError):
                self._path.unlink()

    def get(self, key: str) -> Arrays | None:
        query = "SELECT arrays FROM lists WHERE key = ? AND epoch = ? AND terms <= ?"
        with self._open() as db:
            for (blob,) in db.execute(query, [key, self._epoch, self._shared]):
                return _load(blob)
        return None

    def put(self, lists: Mapping[str, Arrays]) -> None:
        """All at once, unless another process has numbered other terms meanwhile."""
        terms, epoch = len(self.vocabulary), self._epoch or secrets.token_hex(16)
        with self._open() as db:
            db.execute("PRAGMA auto_vacuum = FULL")
            db.execute("BEGIN IMMEDIATE")
            for statement in _SCHEMA:
                db.execute(statement)
            head = db.execute("SELECT epoch, terms FROM head WHERE state = ?", [self._state]).fetchone()
            if head and head != (epoch, self._shared):
                return
            if not head:
                epoch = secrets.token_hex(16)
                db.execute("DELETE FROM lists")
            if not head or terms > self._shared:
                db.execute("DELETE FROM head")
                texts = _dump(self.vocabulary.packed().arrays)
                db.execute("INSERT INTO head VALUES (?, ?, ?, ?)", [self._state, epoch, terms, texts])
            rows = ((key, epoch, terms, _dump(arrays)) for key, arrays in lists.items())
            db.executemany("INSERT OR REPLACE INTO lists VALUES (?, ?, ?, ?)", rows)
            self._trim(db)
            db.commit()
            self._epoch, self._shared = epoch, terms

    def _trim(self, db: sqlite3.Connection) -> None:
        """The oldest lists make room."""
        room = limits.INDEX_BYTES - db.execute("SELECT length(texts) FROM head").fetchone()[0]
        if room < 0:
            db.execute("DELETE FROM head")
        sizes = db.execute("SELECT rowid, length(key) + length(arrays) FROM lists ORDER BY rowid DESC").fetchall()
        for row, size in sizes:
            if (room := room - size) < 0:
                db.execute("DELETE FROM lists WHERE rowid <= ?", [row])
                break
