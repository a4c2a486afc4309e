"""How many Trotter steps a tolerance needs: measured on small registers, and bounded on large ones."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eqcm.arrays import Floats
from eqcm.engines import choice
from eqcm.engines.base import Job, Refusal
from eqcm.engines.circuits import ideal
from eqcm.engines.circuits.formula import Formula
from eqcm.engines.shots import settings, simulated
from eqcm.physics.pauli import anticommute

MAX_MEASURED_SITES = 12
MAX_ROTATIONS = 10_000_000

_ALL_PROBED_SITES = 7
_PROBES = 16

Magnitudes = dict[tuple[int, int], float]


def needed(job: Job, formula: Formula, tol: float) -> int:
    """About the fewest steps that bring every feature within `tol` of the exact machine's.

    The count comes from probes that depend on the machine alone, so that training and prediction run the same
    circuit. It is raised only if one of the job's own patterns then misses `tol`.
    """
    sites = job.machine.sites
    if sites > MAX_MEASURED_SITES:
        return _allowed(formula, _bounded(formula, tol), tol)
    if sites <= _ALL_PROBED_SITES:
        bits, aim = np.arange(2**sites)[:, None] >> np.arange(sites) & 1, tol
    else:
        bits, aim = np.random.default_rng(0).integers(2, size=(_PROBES, sites)), tol / 2
        bits[:2] = [[0], [1]]
    probes = 1.0 - 2.0 * bits
    strongest = np.abs(formula.coefficients(probes)).max(initial=0)
    start = math.ceil(4 * strongest * job.machine.longest_time / formula.order) or 1
    steps = _search(_error_of(job, probes, formula, aim), formula, aim, 0, start)
    if sites <= _ALL_PROBED_SITES and (np.abs(job.patterns) == 1).all():
        return steps
    return _search(_error_of(job, job.patterns, formula, tol), formula, tol, steps - 1, steps)


def _error_of(job: Job, patterns: Floats, formula: Formula, tol: float) -> Callable[[int], float]:
    """The largest error of a feature, as a function of the steps."""
    job = replace(job, patterns=patterns, tol=tol / 100, tick=lambda _, tick=job.tick: tick(0))  # type: ignore[misc]
    exact = choice.plan(job).engine.run(job)
    grouped = settings.choose(job.machine.observables, job.machine.sites, None, 0)

    def error(steps: int) -> float:
        found = simulated.measure(job, ideal.states(job, formula, steps), grouped, None, 0)
        return float((np.abs(found.values - exact.values) + exact.error).max())

    return error


def _search(error: Callable[[int], float], formula: Formula, tol: float, too_few: int, steps: int) -> int:
    """Follow error ~ steps^-order until a count that passes is within a tenth of one that fails."""
    enough = math.inf
    while True:
        excess = error(_allowed(formula, steps, tol)) / tol
        too_few, enough = (steps, enough) if excess > 1 else (too_few, steps)
        guess = math.ceil(1.02 * steps * excess ** (1 / formula.order))
        if enough <= 1.1 * max(too_few, guess if excess <= 1 else 0) + 1:
            return int(enough)
        steps = guess if too_few < guess < enough else int(too_few + enough) // 2


def _allowed(formula: Formula, steps: int, tol: float) -> int:
    if formula.rotations(steps) > MAX_ROTATIONS:
        raise Refusal(
            f"A Trotter error below {tol:.2g} at tau={formula.machine.longest_time:g} takes about {steps:,} steps of "
            f"order {formula.order}, past the limit of {MAX_ROTATIONS:,} rotations. Give steps= yourself, or use a "
            "higher order, a larger tol or a shorter tau."
        )
    return steps


def _bounded(formula: Formula, tol: float) -> int:
    """From the commutator bound on the error of the unitary, which counts twice in an expectation value.

    With A a layer and B the sum of the later ones, a step of length t errs by at most the sum over layers of
    t^2 |[B, A]| / 2 at order 1, and of t^3 (|[B, [B, A]]| / 12 + |[A, [A, B]]| / 24) at order 2.
    """
    machine = formula.machine
    if formula.order > 2:
        raise Refusal(
            f"Steps of order {formula.order} can be chosen for at most {MAX_MEASURED_SITES} sites, and the input has "
            f"{machine.sites}. Give steps= yourself, or use order=2."
        )
    largest: Magnitudes = defaultdict(float)
    for term in machine.terms_for(np.ones(machine.sites)):
        largest[term.string.masks(machine.sites)] += abs(term.coefficient)
    masks, constant = [string.masks(machine.sites) for string in formula.strings], 0.0
    for layer in formula.layers[:-1]:
        a, b = ({key: largest[key] for key in keys} for keys in (masks[layer.start : layer.stop], masks[layer.stop :]))
        once = _commutator(b, a)
        if formula.order == 1:
            constant += sum(once.values()) / 2
        else:
            constant += sum(_commutator(b, once).values()) / 12 + sum(_commutator(a, once).values()) / 24
    return math.ceil((2 * constant * machine.longest_time ** (formula.order + 1) / tol) ** (1 / formula.order)) or 1


def _commutator(first: Magnitudes, second: Magnitudes) -> Magnitudes:
    """Bounds on the coefficients of the commutator's strings, from bounds on those of its arguments."""
    found: Magnitudes = defaultdict(float)
    for left, size in first.items():
        reach = left[0] | left[1]
        for right, other in second.items():
            if reach & (right[0] | right[1]) and anticommute(left, right):
                found[left[0] ^ right[0], left[1] ^ right[1]] += 2 * size * other
    return found
