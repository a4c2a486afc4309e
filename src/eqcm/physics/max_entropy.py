"""The state of maximum entropy under any constraints (Appendix A).

rho = exp(-sum_a lambda_a O_a) / Z, where the multipliers minimise the convex dual log Z + lambda . m.
"""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import exprel

from eqcm import checks
from eqcm.arrays import Complexes, Floats
from eqcm.physics.hamiltonians import Matrix, PauliSum
from eqcm.physics.operators import hermitian
from eqcm.physics.pauli import PauliString, Term, sparse_matrix
from eqcm.resources import require_memory

Operator = str | PauliSum | Matrix | ArrayLike
Declared = tuple[Term, ...] | NDArray[Any]

PRECISION = 1e-10  # of each expectation, as a share of its operator's norm
_AIM = 1e-14
_MAX_STEPS = 300


def max_entropy_state(constraints: Mapping[str, float] | Iterable[tuple[Operator, float]], sites: int) -> Complexes:
    """The density matrix of greatest von Neumann entropy with Tr(rho O) = m for each constraint.

    `constraints` maps Pauli strings to values, as {"X0": 0.3, "Z0": 0.4}, or lists pairs (O, m) in which O may also
    be a `PauliSum` or a Hermitian matrix. The operators need not commute, and the values may call for a pure state.
    Raises `ValueError` if no state has these values.
    """
    sites = checks.integer("sites", sites, at_least=1)
    require_memory(48 * 4 ** min(sites, 64), f"A density matrix of {sites} sites", "Use fewer sites.")
    try:
        pairs = [(o, m) for o, m in (constraints.items() if isinstance(constraints, Mapping) else constraints)]
    except (TypeError, ValueError) as error:
        wanted = "a mapping such as {'X0': 0.3}, or a list of (operator, value) pairs"
        raise ValueError(f"constraints must be {wanted}; got {reprlib.repr(constraints)}.") from error
    names = [o if isinstance(o, str) else f"operator {number}" for number, (o, _) in enumerate(pairs)]
    values = np.array([checks.number(f"The value of {name}", m) for name, (_, m) in zip(names, pairs, strict=True)])
    return Constraints(names, [declare("constraints", o, sites) for o, _ in pairs], sites).state(values)


def declare(argument: str, operator: Operator, sites: int) -> Declared:
    """A user's operator as terms, or as a matrix, on `sites` sites."""
    if isinstance(operator, str):
        operator = PauliSum({operator: 1.0})
    if isinstance(operator, PauliSum):
        terms = operator.declare(sites)
        for term in terms:
            term.string.require_within(sites, argument)
        return terms
    matrix = operator.h if isinstance(operator, Matrix) else hermitian(f"An operator in {argument}", operator)
    if len(matrix) != 2**sites:
        raise ValueError(f"{argument} holds a matrix of {len(matrix)} rows, but {sites} sites need {2**sites}.")
    return matrix


def dense(operator: Declared, sites: Sequence[int]) -> NDArray[Any]:
    """The matrix of an operator that acts within `sites`, on those alone."""
    if not isinstance(operator, tuple):
        return operator
    moved = (Term(t.coefficient, PauliString(t.string.axes, tuple(map(sites.index, t.string.sites)))) for t in operator)
    return sparse_matrix(moved, len(sites)).toarray()


class Constraints:
    """Operators, prepared once for many values. Groups of sites that no operator links are solved apart."""

    def __init__(self, names: Sequence[str], operators: Sequence[Declared], sites: int) -> None:
        supports = [
            ({site for term in o for site in term.string.sites} or {0}) if isinstance(o, tuple) else set(range(sites))
            for o in operators
        ]
        groups = [{site} for site in range(sites)]
        for support in supports:
            groups = [g for g in groups if not g & support] + [support.union(*(g for g in groups if g & support))]
        self.names, self.parts = names, []
        for group in groups:
            members = [number for number, support in enumerate(supports) if support <= group]
            what = f"Solving {len(members)} constraints that link {len(group)} sites"
            require_memory(80 * (len(members) + 2) * 4 ** len(group), what, "Link fewer sites.")
            matrices = np.array([dense(operators[number], sorted(group)) for number in members] or np.empty((0, 2, 2)))
            norms = np.abs(matrices).sum(axis=2).max(axis=1)
            norms[norms == 0] = 1
            self.parts.append((members, matrices / norms[:, None, None], norms))
        self.order = np.argsort([site for group in groups for site in sorted(group)])

    def state(self, values: Floats) -> Complexes:
        factors = []
        for members, matrices, norms in self.parts:
            factor = _solve(matrices, values[members] / norms)
            if factor is None:
                listed = ", ".join(f"<{self.names[number]}> = {values[number]:g}" for number in members)
                raise ValueError(
                    f"The constraints are infeasible: no quantum state has {listed}. Move the values toward 0: a "
                    "Pauli string's lies in [-1, 1], and the squares of anticommuting ones add up to at most 1."
                )
            factors.append(factor)
        sites = len(self.order)
        tensor = reduce(np.kron, factors).reshape((2,) * 2 * sites).transpose(*self.order, *(self.order + sites))
        return tensor.reshape(2**sites, 2**sites).astype(complex)


class _Gibbs(NamedTuple):
    """The state for some multipliers. `energies` are those of sum_a lambda_a (O_a - m_a), ascending."""

    multipliers: Floats
    energies: Floats
    vectors: NDArray[Any]
    weights: Floats
    dual: float


def _gibbs(shifted: NDArray[Any], multipliers: Floats) -> _Gibbs:
    energies, vectors = np.linalg.eigh(np.tensordot(multipliers, shifted, 1))
    weights = np.exp(energies[0] - energies)
    return _Gibbs(multipliers, energies, vectors, weights / weights.sum(), np.log(weights.sum()) - energies[0])


def _solve(operators: NDArray[Any], values: Floats) -> NDArray[Any] | None:
    """Damped Newton steps on the dual, or `None` if infeasible. Toward a pure state the multipliers just grow."""
    shifted = operators - values[:, None, None] * np.eye(operators.shape[1])
    now = best = _gibbs(shifted, np.zeros(len(values)))
    least = np.inf
    for _ in range(_MAX_STEPS):
        size = np.abs(now.multipliers).sum()
        if now.energies[0] > PRECISION * size:  # then every state misses some value by more than PRECISION
            return None
        rotated = now.vectors.conj().T @ shifted @ now.vectors
        misses = np.einsum("aii,i->a", rotated, now.weights).real
        miss, stalled = np.abs(misses).max(initial=0), least <= PRECISION / 100
        if miss < least:
            best, least, stalled = now, miss, False
        if miss <= _AIM or stalled:
            break
        step = _newton_step(now, rotated, misses)
        step *= min(1, (4 + size) / np.abs(step).sum())
        rounding = 8 * np.finfo(float).eps * (1 + size)
        for _ in range(60):
            trial = _gibbs(shifted, now.multipliers + step)
            if trial.dual <= now.dual - 0.1 * (misses @ step) + rounding:
                break
            step /= 2
        now = trial
    return (best.vectors * best.weights) @ best.vectors.conj().T if least <= PRECISION else None


def _newton_step(now: _Gibbs, rotated: NDArray[Any], misses: Floats) -> Floats:
    """The dual's Hessian is the Kubo-Mori covariance, which weighs each pair of levels by their logarithmic mean."""
    means = np.maximum.outer(now.weights, now.weights) * exprel(-np.abs(now.energies[:, None] - now.energies))
    centred = rotated - misses[:, None, None] * np.eye(len(means))
    factor = (centred * np.sqrt(means)).reshape(len(misses), -1)
    curvatures, directions = np.linalg.eigh((factor @ factor.conj().T).real)
    # Dependent operators have no curvature: the floor keeps rounding from driving the multipliers along them.
    floor = 1e-3 * np.abs(misses).max() ** 2 + 1e-15 * curvatures[-1]
    return directions @ (misses @ directions / (np.abs(curvatures) + floor))
