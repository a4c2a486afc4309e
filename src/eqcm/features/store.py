"""A bounded map from bytes to bytes in one SQLite file, which any number of processes may share."""

import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

MAX_BYTES = 2**31
MOST_KEYS = 500  # in one query
_PATIENCE_SECONDS = 60
_TABLE = "CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, data BLOB, checksum INTEGER)"
_USED_BYTES = (
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_DROP_OLDEST = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid LIMIT ?)"
# The statements are fixed, so a plain error means that the file's header or schema is no longer ours.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)

_log = logging.getLogger(__name__)
T = TypeVar("T")


def get(path: Path, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    """The entries among `keys` that exist and match their checksum."""

    def select(database: sqlite3.Connection) -> dict[bytes, bytes]:
        database.execute("BEGIN")
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'entries'").fetchone():
            return {}
        query = f"SELECT key, CAST(data AS BLOB), checksum FROM entries WHERE key IN ({','.join('?' * len(keys))})"
        found = database.execute(query, keys)
        return {key: data for key, data, checksum in found if data and checksum == _checksum(key, data)}

    return _transact(path, select) if path.is_file() else {}


def put(path: Path, entries: Mapping[bytes, bytes]) -> None:
    """Store all of `entries` or none, in place of the oldest once the file is full."""

    def insert(database: sqlite3.Connection) -> None:
        database.execute("BEGIN IMMEDIATE")
        database.execute(_TABLE)
        database.execute("PRAGMA user_version = 1")  # a write, so that even no entries prove the file writable
        room = MAX_BYTES - sum(map(len, entries.values()))
        while database.execute(_USED_BYTES).fetchone()[0] > room:
            if not database.execute(_DROP_OLDEST, [max(len(entries), 16)]).rowcount:
                break
        rows = [(key, data, _checksum(key, data)) for key, data in entries.items()]
        database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
        database.execute("COMMIT")

    _transact(path, insert)


def _transact(path: Path, work: Callable[[sqlite3.Connection], T]) -> T:
    def attempt() -> T:
        # The default rollback journal stays, since write-ahead logging does not work between a cluster's nodes.
        with closing(sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None)) as database:
            database.text_factory = bytes
            return work(database)

    try:
        return attempt()
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message may quote a damaged schema
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        locked_by_header = code == sqlite3.SQLITE_READONLY and os.access(path, os.W_OK)
        if code & 0xFF not in _DAMAGE and not locked_by_header:
            raise
        _log.warning("The cache %s is damaged (%s), and starts again empty.", path, error)
    os.truncate(path, 0)  # unlike a new file, this keeps other processes' locks in force
    return attempt()


def _checksum(key: bytes, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(key))
