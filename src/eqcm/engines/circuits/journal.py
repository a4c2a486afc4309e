"""The outcomes of finished jobs, kept on disk so that none has to be paid for twice."""

import os
import tempfile
from pathlib import Path

import numpy as np

from eqcm.engines.shots.tally import Bits


class JobFailed(OSError):
    """A device did not finish a job. The message says where the finished ones are kept."""


class Journal:
    """Outcomes by the key of their job. Without a `folder` they stay in memory until `rescue` is called."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser()
        self._unwritten: dict[str, Bits] = {}
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()  # fail now, and not after the first job

    def find(self, key: str) -> Bits | None:
        if self._folder is None or not (path := self._folder / f"{key}.npy").exists():
            return None
        return np.load(path, allow_pickle=False)

    def keep(self, key: str, outcomes: Bits) -> None:
        if self._folder is None:
            self._unwritten[key] = outcomes
            return
        with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as file:
            np.save(file, outcomes, allow_pickle=False)
        Path(file.name).replace(self._folder / f"{key}.npy")

    def rescue(self) -> str:
        """Write out whatever is only in memory, and say how to resume."""
        if self._folder is not None:
            return f"The finished jobs are in {self._folder}: call again, and only the others are sent."
        if not self._unwritten:
            return "No job had finished."
        self._folder = Path(tempfile.mkdtemp(prefix="eqcm-journal-"))
        for key, outcomes in self._unwritten.items():
            self.keep(key, outcomes)
        return (
            f"The finished jobs are saved: with Circuits(..., journal={str(self._folder)!r}) only the others are sent."
        )
