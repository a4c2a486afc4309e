"""From measured bits to expectation values and their standard errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eqcm.arrays import Floats, Ints
from eqcm.engines.base import Expectations, Refusal
from eqcm.engines.shots.settings import Settings
from eqcm.jit import kernel

Bits = NDArray[np.uint8]

_LEAST_CONTRAST = 0.1


@dataclass(frozen=True, eq=False)
class Calibration:
    """What a 0 and a 1 read on each site are worth, of shape (sites, 2), and the variance of that worth by site."""

    worth: Floats
    variance: Floats

    @classmethod
    def perfect(cls, sites: int) -> "Calibration":
        return cls(np.tile([1.0, -1.0], (sites, 1)), np.zeros(sites))

    @classmethod
    def measured(cls, ones: Floats, shots: Floats) -> "Calibration":
        """Invert each site's confusion matrix. Preparing 0 and 1 for `shots` (2,) read `ones` (2, sites).

        A site reads offset + contrast * <Z> on average, so (reading - offset) / contrast is unbiased, and so are
        products of these as long as sites err independently.
        """
        up, down = means = 1 - 2 * ones / shots[:, None]
        offset, contrast = (up + down) / 2, (up - down) / 2
        if contrast.min() < _LEAST_CONTRAST:
            raise Refusal(
                f"mitigate=True cannot undo the readout of site {contrast.argmin()}: it tells 0 from 1 with a "
                f"contrast of {contrast.min():.2f}. Choose other qubits with layout=, or set mitigate=False."
            )
        worth = (np.array([1.0, -1.0]) - offset[:, None]) / contrast[:, None]
        return cls(worth, ((1 - means**2) / shots[:, None]).max(axis=0) / contrast**2)


class Tally:
    """Running sums for each cell (one pattern at one time) and observable.

    An observable's estimate is its mean over the shots of every setting that covers it.
    """

    def __init__(self, cells: int, settings: Settings, calibration: Calibration | None = None) -> None:
        self._settings = settings
        self._calibration = calibration or Calibration.perfect(settings.axes.shape[1])
        self._moments = np.zeros((cells, settings.covers.shape[1], 3))

    def add(self, cell: int, settings: ArrayLike, bits: Bits, counts: ArrayLike) -> None:
        """Outcomes `bits` (outcomes, sites), each seen `counts` times in one of `settings`; those two broadcast."""
        covers, supports = self._settings.covers, self._settings.supports
        _accumulate(
            self._moments[cell],
            np.full(len(bits), settings, dtype=np.intp),
            np.ascontiguousarray(bits),
            np.full(len(bits), counts, dtype=np.float64),
            self._calibration.worth,
            (covers.indptr, covers.indices),
            (supports.indptr, supports.indices),
        )

    def estimates(self, times: int) -> Expectations:
        """Of shape (patterns, times, observables)."""
        shots, total, squares = np.moveaxis(self._moments.reshape(-1, times, *self._moments.shape[1:]), -1, 0)
        values = total / shots
        # Shots that all agree do not prove a value exact: the floor is half the spread that one dissent would give.
        spread = np.maximum(squares / shots - values**2, 2 / (shots + 1))
        variance = spread / np.maximum(shots - 1, 1) + self._settings.supports @ self._calibration.variance
        return Expectations(values, np.sqrt(variance), sampled=True)


@kernel
def _accumulate(
    moments: Floats, settings: Ints, bits: Bits, counts: Floats, worth: Floats, covers: Any, supports: Any
) -> None:
    (cover_starts, observables), (support_starts, sites) = covers, supports
    for outcome in range(len(bits)):
        setting, count = settings[outcome], counts[outcome]
        for cover in range(cover_starts[setting], cover_starts[setting + 1]):
            observable, value = observables[cover], 1.0
            for factor in range(support_starts[observable], support_starts[observable + 1]):
                value *= worth[sites[factor], bits[outcome, sites[factor]]]
            moments[observable, 0] += count
            moments[observable, 1] += count * value
            moments[observable, 2] += count * value * value
