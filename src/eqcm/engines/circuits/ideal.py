"""The circuit on a perfect device: its rotations applied to state vectors."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eqcm.arrays import Complexes, Floats, Ints, Longs
from eqcm.engines.base import Cost, Job
from eqcm.engines.circuits.formula import Formula
from eqcm.engines.measure import parity
from eqcm.jit import kernel
from eqcm.physics.states import mixed_sites, mixture

_UPDATES_A_CALL = 2**27  # Ctrl-C waits for the kernel


def states(job: Job, formula: Formula, steps: int) -> Iterator[Complexes]:
    """As `StateEngine.states`."""
    sites, times = job.machine.sites, job.machine.times
    masks = np.array([string.masks(sites) for string in formula.strings], dtype=np.int64).reshape(-1, 2)
    phases = np.array([string.phase for string in formula.strings], dtype=complex)
    schedule = formula.schedule(steps)
    kinds = {turn: kind for kind, turn in enumerate(dict.fromkeys(schedule))}
    sequence = np.array([kinds[turn] for turn in schedule], dtype=np.intp)
    spans = np.array([(formula.layers[layer].start, formula.layers[layer].stop) for layer, _ in kinds], dtype=np.intp)
    shares = np.array([share for _, share in kinds], dtype=float)
    for z, coefficients in zip(job.patterns, formula.coefficients(job.patterns), strict=True):
        indices, weights = mixture(z)
        evolved = np.zeros((len(times), len(indices), 2**sites), dtype=complex)
        evolved[:, np.arange(len(indices)), indices] = np.sqrt(weights)
        stride = max(_UPDATES_A_CALL // (evolved[0].size * (len(masks) + 1)), 16)
        for members, time in zip(evolved, times, strict=True):
            for first in range(0, len(sequence), stride):
                _apply(members, sequence[first : first + stride], spans, shares * time, coefficients, masks, phases)
                job.tick(0)
        yield evolved
        job.tick(1)


def cost(job: Job, formula: Formula, steps: int) -> Cost:
    members, size = 2.0 ** mixed_sites(job.patterns), 2.0**job.machine.sites * len(job.machine.times)
    seconds = 5e-10 * size * members.sum() * formula.rotations(steps)
    return Cost(seconds, 16 * size * (2 * members.max() + 4))


@kernel
def _sign(bits: int) -> float:
    return 1.0 - 2.0 * parity(bits)


@kernel
def _apply(
    members: Complexes,
    sequence: Ints,
    spans: Ints,
    durations: Floats,
    coefficients: Floats,
    masks: Longs,
    phases: Complexes,
) -> None:
    """Each kind of turn evolves the strings in its span for its duration; `sequence` lists the kinds in order."""
    size = members.shape[1]
    energies = np.zeros(size)
    for term in np.flatnonzero(masks[:, 0] == 0):
        for basis in range(size):
            energies[basis] += coefficients[term] * _sign(basis & masks[term, 1])
    angles = np.outer(durations, coefficients)
    cosines, sines = np.cos(angles), np.sin(angles)
    diagonal = masks[spans[:, 0], 0] == 0
    slots, factors = np.cumsum(diagonal) - 1, np.exp(-1j * np.outer(durations[diagonal], energies))
    for state in members:
        for kind in sequence:
            if diagonal[kind]:
                for basis in range(size):
                    state[basis] *= factors[slots[kind], basis]
                continue
            for string in range(spans[kind, 0], spans[kind, 1]):
                sine = -1j * phases[string] * sines[kind, string]
                _rotate(state, masks[string, 0], masks[string, 1], cosines[kind, string], sine)


@kernel
def _rotate(state: Complexes, flips: Any, signs: Any, cosine: float, sine: complex) -> None:
    """state <- (cosine + sine X^flips Z^signs) state."""
    below = np.uint64((flips & -flips) - 1)
    for pair in range(np.uint64(len(state) // 2)):  # unsigned indices spare the check for negative ones
        low = (pair & below) | (pair & ~below) << np.uint64(1)
        high = low ^ np.uint64(flips)
        first, second = state[low], state[high]
        to_high, to_low = sine * first, sine * second
        if signs:
            to_high, to_low = to_high * _sign(np.int64(low) & signs), to_low * _sign(np.int64(high) & signs)
        state[low] = complex(cosine * first.real, cosine * first.imag) + to_low
        state[high] = complex(cosine * second.real, cosine * second.imag) + to_high
