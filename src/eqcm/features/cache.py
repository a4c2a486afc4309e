"""Finished patterns on disk. An entry holds one pattern's values and errors, as raw doubles."""

import hashlib
import logging
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np

from eqcm.arrays import Floats
from eqcm.engines.base import Engine, Expectations, Job
from eqcm.features import store
from eqcm.features.fingerprint import fingerprint

FILE_NAME = "eqcm-cache.sqlite"

_log = logging.getLogger(__name__)


class Cache:
    """The entries of one machine, choice of engine and tolerance."""

    def __init__(self, folder: Path, prefix: bytes, shape: tuple[int, int]) -> None:
        self._path, self._prefix, self._shape = folder / FILE_NAME, prefix, (2, *shape)
        self._turn, self._warned = threading.Lock(), False

    @classmethod
    def of(cls, folder: object, job: Job, engines: list[Engine]) -> Self | None:
        """`None` for engines that sample: reused shots would pass old noise off as a new measurement."""
        if not (isinstance(folder, str | os.PathLike) and os.fspath(folder)):
            raise ValueError(f"cache must be the path of a folder, or None; got {folder!r}.")
        if any(engine.sampled for engine in engines):
            return None
        shape = len(job.machine.times), len(job.machine.observables)
        return cls(Path(folder).expanduser().absolute(), fingerprint(job, engines), shape)

    def read(self, patterns: Floats) -> Iterator[tuple[int, Floats, Floats]]:
        """The row, values and errors of each pattern that has a sound entry."""
        with self._tolerated():
            for start in range(0, len(patterns), store.MOST_KEYS):
                keys = self._keys(patterns[start : start + store.MOST_KEYS])
                entries = store.get(self._path, keys)
                for row, key in enumerate(keys, start):
                    if key in entries:
                        values, error = np.frombuffer(entries[key], "<f8").reshape(self._shape)
                        yield row, values, error

    def require_writable(self) -> None:
        """Fail now, and not after hours of work that could not be kept."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            store.put(self._path, {})
        except (OSError, sqlite3.DatabaseError) as error:
            raise OSError(
                f"cache={str(self._path.parent)!r} is not a folder that can be written to "
                f"({getattr(error, 'strerror', error)}). Name another folder."
            ) from error

    def write(self, patterns: Floats, found: Expectations) -> None:
        pairs = np.stack([found.values, found.error], axis=1).astype("<f8", copy=False)
        entries = dict(zip(self._keys(patterns), map(np.ndarray.tobytes, pairs), strict=True))
        with self._turn, self._tolerated():  # threads that met at SQLite's own lock would sleep and retry
            store.put(self._path, entries)

    def _keys(self, patterns: Floats) -> list[bytes]:
        rows = (patterns + 0.0).astype("<f8")  # + 0.0 turns -0.0 into 0.0
        return [hashlib.blake2b(self._prefix + row.tobytes(), digest_size=20).digest() for row in rows]

    @contextmanager
    def _tolerated(self) -> Iterator[None]:
        """A full disk or a stuck lock must not end a run that can still give its result."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if not self._warned:
                _log.warning("The cache %s failed (%s). The run goes on, but may not be resumable.", self._path, error)
            self._warned = True
