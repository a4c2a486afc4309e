"""The list of circuit executions that a job needs, and the features that their outcomes give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eqcm import resources
from eqcm.arrays import Flags, Floats, Longs
from eqcm.engines.base import Expectations, Job
from eqcm.engines.shots.noise import pattern_stream
from eqcm.engines.shots.settings import Settings
from eqcm.engines.shots.tally import Bits, Calibration, Tally
from eqcm.physics.states import mixed_sites

CALIBRATION = -1
_CALIBRATION_REPEATS = 4

Outcomes = Callable[[int], tuple[Bits, Floats]]  # run -> bits (outcomes, sites), and how often each was seen


@dataclass(frozen=True, eq=False)
class Runs:
    """Run r prepares the basis state `prepared[r]`, evolves it as `cells[r]` asks, and reads it in `settings[r]`.

    A cell is pattern * times + time. The runs that calibrate the readout come first; their cell and setting are
    `CALIBRATION`.
    """

    cells: Longs
    settings: Longs
    prepared: Bits
    shots: Longs

    @classmethod
    def build(cls, job: Job, settings: int, shots: int, seed: int, mitigate: bool) -> Self:
        sites, times = job.machine.sites, len(job.machine.times)
        most = np.minimum(shots.bit_length() * 2.0 ** np.minimum(mixed_sites(job.patterns), 64), shots)
        count = times * settings * np.where(mixed_sites(job.patterns) > 0, most, 1).sum()
        resources.require_memory(count * (2 * sites + 64), f"Listing {count:,.0f} circuits", "Use fewer rows or shots.")
        parts = []
        if mitigate:
            prepared = np.repeat([[0] * sites, [1] * sites], _CALIBRATION_REPEATS, axis=0)
            parts.append(_rows(CALIBRATION, CALIBRATION, prepared, shots))
        for row, z in enumerate(job.patterns):
            cells = range(row * times, (row + 1) * times)
            if not mixed_sites(z):
                parts += [_rows(cell, np.arange(settings), np.tile(z < 0, (settings, 1)), shots) for cell in cells]
                continue
            rng = pattern_stream(seed, job.draw, z)
            parts += [_rows(cell, setting, *_drawn(z, shots, rng)) for cell in cells for setting in range(settings)]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def __len__(self) -> int:
        return len(self.shots)

    def at_most(self, shots: int) -> "Runs":
        """The same runs, with any that is longer than `shots` cut into pieces."""
        pieces = -(-self.shots // shots)
        rows = np.repeat(np.arange(len(self)), pieces)
        lengths = np.full(len(rows), shots)
        lengths[pieces.cumsum() - 1] = self.shots - (pieces - 1) * shots
        return Runs(self.cells[rows], self.settings[rows], self.prepared[rows], lengths)

    def jobs(self, max_circuits: int | None, max_shots: int) -> list[Longs]:
        """The runs of each job, calibration first. A job's runs all have the same shots, as some samplers demand."""
        jobs = []
        for kind in (self.cells == CALIBRATION, self.cells != CALIBRATION):
            for shots in np.unique(self.shots[kind])[::-1].tolist():
                rows = np.flatnonzero(kind & (self.shots == shots))
                size = min(max_circuits or len(rows), max_shots // shots)
                jobs += [rows[first : first + size] for first in range(0, len(rows), size)]
        return jobs

    def calibration(self, outcomes: Outcomes) -> Calibration | None:
        ones, shots = np.zeros((2, self.prepared.shape[1])), np.zeros(2)
        for run in np.flatnonzero(self.cells == CALIBRATION).tolist():
            bits, counts = outcomes(run)
            ones[self.prepared[run, 0]] += counts @ bits
            shots[self.prepared[run, 0]] += counts.sum()
        return Calibration.measured(ones, shots) if shots.any() else None

    def estimates(self, outcomes: Outcomes, settings: Settings, times: int) -> Expectations:
        tally = Tally(self.cells.max() + 1, settings, self.calibration(outcomes))
        for run in np.flatnonzero(self.cells != CALIBRATION).tolist():
            tally.add(self.cells[run], self.settings[run], *outcomes(run))
        return tally.estimates(times)


def _rows(
    cell: int, setting: int | Longs, prepared: NDArray[np.generic], shots: int | Longs
) -> tuple[Longs, Longs, Bits, Longs]:
    count = len(prepared)
    return np.full(count, cell), np.full(count, setting), prepared.astype(np.uint8), np.full(count, shots)


def _drawn(z: Floats, shots: int, rng: np.random.Generator) -> tuple[Flags, Longs]:
    """A basis state for every shot, drawn from rho_0(z), as distinct states and their shots.

    Each state's shots are cut into powers of two, so that a few jobs of equal shots hold them all.
    """
    states, counts = (z < 0)[None], np.array([shots])
    for site in np.flatnonzero(np.abs(z) < 1):
        down = rng.binomial(counts, (1 - z[site]) / 2)
        states = np.concatenate([states, states])
        states[:, site] = np.arange(len(states)) >= len(counts)
        counts = np.concatenate([counts - down, down])
        states, counts = states[counts > 0], counts[counts > 0]
    if len(counts) == 1:
        return states, counts
    rows, powers = np.nonzero(counts[:, None] >> np.arange(shots.bit_length()) & 1)
    return states[rows], 1 << powers
