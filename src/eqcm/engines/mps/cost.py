"""Estimate time and memory. Both hang on the entanglement, which only a short pilot run can tell."""

import numpy as np

from eqcm.arrays import Floats
from eqcm.blas import one_blas_thread
from eqcm.engines.base import Cost, Job, ignore_progress
from eqcm.engines.mps import levels
from eqcm.engines.mps.blocks import Blocks
from eqcm.engines.mps.evolution import Evolution, TooEntangled
from eqcm.engines.mps.spectra import PairHamiltonians
from eqcm.engines.mps.splitting import Splitting
from eqcm.engines.scale import energy_scale

# Below so many sites an exact engine is quick anyway, and the worst is assumed. A loose tolerance gains sooner.
_FEWEST_PILOT_SITES, _FEWEST_IF_LOOSE, _LOOSE = 19, 17, 1e-4
_PILOT_LEVEL, _PILOT_STEPS, _PILOT_BOND = 2, 50, 32


def estimate_cost(job: Job, blocks: Blocks, max_bond: int) -> Cost:
    machine, d = job.machine, 2**blocks.size
    last = levels.last_level(job.tol)
    cuts = np.arange(blocks.count)
    widest = np.minimum(float(d) ** (np.minimum(cuts, blocks.count - cuts).clip(max=8) + 8 * blocks.ring), max_bond)
    if machine.sites < (_FEWEST_IF_LOOSE if job.tol >= _LOOSE else _FEWEST_PILOT_SITES):
        rate = 0.1 * energy_scale(job) / machine.sites if blocks.pairs > 1 else 0.0
        pilots = [(Splitting((1.0,), 4, rate), widest)]
    else:
        hamiltonians = PairHamiltonians(machine, blocks)
        sample = job.patterns[:: max(len(job.patterns) // 3 + 1, 16)]
        pilots = [_pilot(job, blocks, hamiltonians, z) for z in sample]

    lengths = [len(string.sites) for string in machine.observables]
    seconds, bond = 0.0, 1.0
    for splitting, pilot_bonds in pilots:
        seconds += 2e-3 + 3e-9 * blocks.count * d**5.5
        growth = np.minimum(1.2 + pilot_bonds / 120, 1.6)  # of the bonds, from one level to the next
        for level in range(levels.first_level(job.tol), last + 1):
            bonds = np.minimum(pilot_bonds * growth ** (level - _PILOT_LEVEL), widest)
            steps = levels.steps(level, splitting, machine.longest_time) + len(machine.times)
            seconds += steps * len(splitting.stages) * _step_seconds(bonds, d)
            seconds += len(machine.times) * _reading_seconds(bonds, d, len(lengths) / blocks.count)
        # Memory must not run out, so it allows for faster growth than is usual.
        bond = max(bond, min(2 * (pilot_bonds * growth ** (1.5 * (last - _PILOT_LEVEL))).max(), widest.max()))
    traced = min(bond, max_bond / 4) if blocks.ring else 1
    beginnings = 4 + max(lengths)
    state = d * bond**2 * (6 * d + 3 * blocks.count + traced * (blocks.count + 3 * beginnings))
    values = len(machine.times) * (len(machine.observables) + 3 * machine.sites) * (last + len(job.patterns))
    memory = 16 * (state + values + d**4 * (256 + 8 * blocks.count))
    each, setup = seconds / len(pilots), 2e-7 * sum(lengths)
    return Cost(setup + each * len(job.patterns), memory, batch=1 + int(4 * setup / each))


@one_blas_thread()
def _pilot(job: Job, blocks: Blocks, hamiltonians: PairHamiltonians, z: Floats) -> tuple[Splitting, Floats]:
    """The pattern's splitting, and its bond dimensions at the pilot's level."""
    spectra, time = hamiltonians.spectra(z), job.machine.longest_time
    splitting = Splitting.probe(spectra, blocks.splitting_order(job.machine))
    levels.require_few_steps(splitting, time, job.tol)
    settings = levels.settings(_PILOT_LEVEL, splitting, time, _PILOT_BOND)
    reached = min(time, _PILOT_STEPS * settings.step)
    try:
        [(_, tensors)] = Evolution(z, blocks, spectra).visit([reached], settings, ignore_progress)
    except TooEntangled:
        return splitting, np.full(blocks.count, 4.0 * _PILOT_BOND)
    return splitting, np.array([len(tensor) for tensor in tensors]) * (time / reached if time else 1) ** 0.2


def _step_seconds(bonds: Floats, d: int) -> float:
    entries = np.roll(bonds, 1) * d * d * np.roll(bonds, -1)
    return float((5e-6 + entries * (8e-11 * d * d + 3e-10 * bonds)).sum())


def _reading_seconds(bonds: Floats, d: int, strings_a_block: float) -> float:
    return float(bonds.min() * (4e-5 + strings_a_block * (1e-6 + 2e-10 * d * bonds.min() * bonds**3)).sum())
