"""The engine: run each pattern at finer and finer levels until two in a row agree within `tol`."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from eqcm import checks
from eqcm.arrays import Floats
from eqcm.blas import one_blas_thread
from eqcm.engines.base import Cost, Engine, Expectations, Job, Refusal, require_precision
from eqcm.engines.mps import levels
from eqcm.engines.mps.blocks import arrange
from eqcm.engines.mps.cost import estimate_cost
from eqcm.engines.mps.evolution import Evolution, Settings, TooEntangled
from eqcm.engines.mps.reading import Reader
from eqcm.engines.mps.spectra import PairHamiltonians
from eqcm.engines.mps.splitting import Splitting
from eqcm.engines.scale import rounding_error
from eqcm.physics import PauliString

_BOND_GROWTH = 1.15  # bonds widen by more than this from one level to the next


@dataclass(frozen=True)
class MatrixProduct(Engine):
    """Pure states of long chains, rings and narrow strips, as matrix-product states.

    The error given is an estimate, from the largest difference between two runs of different step and truncation.
    A pattern that needs a bond dimension above `max_bond` is refused; time grows as its cube.
    """

    max_bond: int = 160

    name = "mps"
    takes_mixed = False
    takes_matrix = False

    def __post_init__(self) -> None:
        checks.integer("max_bond", self.max_bond, at_least=1)

    def cost(self, job: Job) -> Cost:
        blocks = arrange(job.machine)
        require_precision(job, rounding_error(job))
        return estimate_cost(job, blocks, self.max_bond)

    @one_blas_thread()
    def run(self, job: Job) -> Expectations:
        machine, solver = job.machine, _Solver(job, self.max_bond)
        values, error = np.empty((2, len(job.patterns), len(machine.times), len(machine.observables)))
        for row, z in enumerate(job.patterns):
            found, error[row] = solver.solve(z)
            values[row] = found[:, : len(machine.observables)]
        return Expectations(values, error)


class _Solver:
    """What the patterns of a job share, and the search for a level that meets its tolerance."""

    def __init__(self, job: Job, max_bond: int) -> None:
        machine = job.machine
        self._job, self._max_bond, self._blocks = job, max_bond, arrange(machine)
        self._order = self._blocks.splitting_order(machine)
        self._hamiltonians = PairHamiltonians(machine, self._blocks)
        # Two runs can agree on a few observables by chance, so they are always compared on every spin as well.
        spins = (PauliString(axis, (site,)) for axis in "XYZ" for site in range(machine.sites))
        strings = list(dict.fromkeys([*machine.observables, *spins]))
        self._reader = cache(lambda first: Reader(strings, self._blocks, first))
        self._shape, self._rounding = (len(machine.times), len(strings)), rounding_error(job)
        self._can_overflow = 2 ** (machine.sites // 2) > max_bond
        self._unreported = 0.0

    def solve(self, z: Floats) -> tuple[Floats, float]:
        """The values of one pattern, and their error."""
        tol, time, spectra = self._job.tol, self._job.machine.longest_time, self._hamiltonians.spectra(z)
        evolution, splitting = Evolution(z, self._blocks, spectra), Splitting.probe(spectra, self._order)
        levels.require_few_steps(splitting, time, tol)
        runs: dict[int, Floats] = {}
        level, ceiling = levels.first_level(tol), levels.level_for(self._rounding) + 3
        best, reason, self._unreported = math.inf, "", 1.0
        while level < ceiling:
            to_come = max(levels.level_for(tol) - level, 0)
            # Once there is a tolerance to offer, give up as soon as the bonds show that later levels would not fit.
            reserve = _BOND_GROWTH**to_come if best < math.inf and self._can_overflow else 1
            try:
                if level not in runs:
                    settings = levels.settings(level, splitting, time, math.ceil(self._max_bond / reserve))
                    runs[level] = self._run(evolution, settings, share=0.3 ** (to_come + 1))
            except TooEntangled as overflow:
                reason = reason or f"by t={overflow.time:.2g} it is too entangled for max_bond={self._max_bond}"
                if best < math.inf:
                    break
                level, ceiling = 0, level if level > 1 else 0  # see what the coarser levels can offer
                continue
            if level - 1 in runs:
                difference = float(np.abs(runs[level] - runs[level - 1]).max())
                error = max(levels.checked_error(level, difference), self._rounding)
                if error <= tol:
                    self._job.tick(self._unreported)
                    return runs[level], error
                best = min(best, error)
            level += 1
        raise Refusal(self._refusal(z, reason or "rounding errors are in the way", best))

    def _run(self, evolution: Evolution, settings: Settings, share: float) -> Floats:
        """The values at each time. The run counts as `share` of the progress still to be made on this pattern."""
        machine = self._job.machine
        pace = share * self._unreported / (machine.longest_time or 1)

        def pulse(time: float = 0.0) -> None:
            done = min(pace * time, self._unreported)
            self._unreported -= done
            self._job.tick(done)

        values = np.empty(self._shape)
        for index, tensors in evolution.visit(machine.times, settings, pulse):
            thinnest = int(np.argmin([len(tensor) for tensor in tensors]))
            if len(tensors[thinnest]) > max(settings.max_bond // 4, 1):  # closing a ring costs bond^5
                raise TooEntangled(machine.times[index])
            values[index] = self._reader(thinnest).read(tensors, pulse)
        return values

    def _refusal(self, z: Floats, reason: str, best: float) -> str:
        pattern = "".join("+" if value > 0 else "-" for value in z[:60]) + "..." * (len(z) > 60)
        offer = "No tolerance could be checked for it."
        if best < 1:
            unit = 10.0 ** math.floor(math.log10(best))
            offer = f"For it, tol={math.ceil(best / unit) * unit:.0e} could be met."
        return (
            f"engine='mps' cannot meet tol={self._job.tol:g} on the pattern {pattern}: {reason}. {offer} Other ways "
            "out: a shorter tau, stronger attention, fewer sites (such as windows of the input), or, at eight times "
            f"the cost, engine=MatrixProduct(max_bond={2 * self._max_bond})."
        )
