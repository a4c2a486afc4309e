"""Outcomes drawn from simulated states by the Born rule."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Complexes, Floats, Ints
from eqcm.engines.base import Expectations, Job
from eqcm.engines.shots.noise import pattern_stream
from eqcm.engines.shots.settings import Settings
from eqcm.engines.shots.tally import Bits, Tally
from eqcm.jit import kernel
from eqcm.physics.states import mixed_sites

_OUTCOMES_AT_ONCE = 2**18
_AMPLITUDES_AT_ONCE = 2**23  # Ctrl-C waits for the kernel


def measure(job: Job, states: Iterable[Complexes], settings: Settings, shots: int | None, seed: int) -> Expectations:
    """Take `shots` in each setting, independently for every pattern, time and setting. `None` is the exact limit."""
    sites, times = job.machine.sites, len(job.machine.times)
    tally = Tally(len(job.patterns) * times, settings)
    for row, (z, by_time) in enumerate(zip(job.patterns, states, strict=True)):
        rng = pattern_stream(seed, job.draw, z)
        stride = max(min(_OUTCOMES_AT_ONCE >> sites, _AMPLITUDES_AT_ONCE // by_time[0].size), 1)
        for time, members in enumerate(by_time):
            for first in range(0, len(settings), stride):
                chances = _chances(np.ascontiguousarray(members), settings.axes[first : first + stride])
                counts = chances if shots is None else rng.multinomial(shots, chances)
                setting, outcome = np.nonzero(counts)
                tally.add(row * times + time, first + setting, _bits(outcome, sites), counts[setting, outcome])
                job.tick(0)
    return tally.estimates(times)


def measuring_cost(job: Job, settings: int) -> tuple[float, float]:
    """The seconds and bytes of `measure`."""
    machine, members = job.machine, (2.0 ** mixed_sites(job.patterns)).mean()
    members = 2.0**machine.sites if machine.general else members
    cells, size = len(job.patterns) * len(machine.times), 2.0**machine.sites
    seconds = cells * (5e-5 + settings * size * (5e-8 + 1e-9 * machine.sites * members))
    return seconds, (64 + machine.sites) * max(size, _OUTCOMES_AT_ONCE) + 64 * cells * len(machine.observables)


@kernel
def _chances(members: Complexes, axes: NDArray[np.int8]) -> Floats:
    """(members, 2^sites), (settings, sites) -> (settings, 2^sites). Bit 0 is eigenvalue +1 along the site's axis."""
    size, sites = members.shape[1], axes.shape[1]
    chances = np.zeros((len(axes), size))
    for setting in range(len(axes)):
        for member in members:
            state = member.copy()
            for site in range(sites):
                if axes[setting, site] == 2:
                    continue
                bit, phase = size >> (site + 1), -1j if axes[setting, site] == 1 else 1 + 0j
                for block in range(0, size, 2 * bit):
                    for low in range(block, block + bit):
                        up, down = state[low], phase * state[low + bit]
                        state[low], state[low + bit] = up + down, up - down
            for outcome in range(size):
                chances[setting, outcome] += state[outcome].real ** 2 + state[outcome].imag ** 2
        chances[setting] /= chances[setting].sum()
    return chances


@kernel
def _bits(outcomes: Ints, sites: int) -> Bits:
    bits = np.empty((len(outcomes), sites), dtype=np.uint8)
    for row in range(len(outcomes)):
        for site in range(sites):
            bits[row, site] = outcomes[row] >> (sites - 1 - site) & 1
    return bits
