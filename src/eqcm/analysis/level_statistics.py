"""The level-spacing ratio, which tells a chaotic reservoir from an integrable or localised one (Sec. 8)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.base import clone

from eqcm import checks, resources
from eqcm.arrays import Floats
from eqcm.features import QuantumFeatures
from eqcm.physics.pauli import sparse_matrix

POISSON, GOE_MEAN = 2 * np.log(2) - 1, 0.5307
MAX_SITES = 13


class LevelSpacing(NamedTuple):
    """r_n = min(s_n, s_n+1) / max(s_n, s_n+1) for the gaps s_n within each sector, and what the sectors are."""

    ratios: Floats
    symmetries: tuple[str, ...]
    sectors: tuple[int, ...]

    @property
    def mean(self) -> float:
        """About 0.53 for a chaotic real H, 0.60 for a complex one, and 0.39 for an integrable or localised one."""
        return float(self.ratios.mean())


def level_spacing(features: QuantumFeatures, z: ArrayLike, *, middle: float = 0.8, split: bool = True) -> LevelSpacing:
    """The spacing ratios of H0 + H_I(z) for one pattern `z`. Zeros give those of H0 alone.

    Levels of different symmetry sectors do not repel, so H is first `split` by its reflection, translation and
    spin-flip symmetries and its conserved diagonal charges. Only the `middle` share of each sector's levels counts.
    """
    if checks.number("middle", middle, above=0) > 1:
        raise ValueError(f"middle must be a share in (0, 1]; got {middle!r}.")
    pattern = np.array(checks.numbers("z", z))
    if len(pattern) > MAX_SITES and features.initial_state is None:
        raise ValueError(f"level_spacing diagonalises up to {MAX_SITES} sites, but z has {len(pattern)}. Use fewer.")
    machine = clone(features).fit(pattern[None]).machine_
    resources.require_memory(64 * 4**machine.sites, f"Diagonalising {machine.sites} sites", "Use fewer sites.")
    h = machine.free_matrix() + sparse_matrix(machine.attention_terms(pattern), machine.sites).toarray()
    symmetries = dict(_symmetries(h, machine.sites)) if split else {}
    blocks = [basis.conj().T @ h @ basis for basis in _sectors(symmetries)] if symmetries else [h]
    ratios = np.concatenate([_ratios(np.linalg.eigvalsh(block), middle) for block in blocks])
    if not len(ratios):
        raise ValueError("No symmetry sector of this Hamiltonian has levels enough for a ratio. Use more sites.")
    return LevelSpacing(ratios, tuple(symmetries), tuple(map(len, blocks)))


def _ratios(levels: Floats, middle: float) -> Floats:
    dropped = int(len(levels) * (1 - middle) / 2)
    gaps = np.diff(levels[dropped : len(levels) - dropped])
    gaps[gaps < 1e-12 * np.abs(levels).max()] = 0
    smaller, larger = np.minimum(gaps[1:], gaps[:-1]), np.maximum(gaps[1:], gaps[:-1])
    return smaller[larger > 0] / larger[larger > 0]


def _symmetries(h: NDArray[Any], sites: int) -> Iterator[tuple[str, Any]]:
    """Sparse matrices that commute with h."""
    basis, noise = np.arange(len(h)), 1e-13 * np.abs(h).max()
    grid = basis.reshape((2,) * sites)
    orders = {"reflection": grid.T.ravel(), "translation": np.moveaxis(grid, 0, -1).ravel(), "spin flip": basis[::-1]}
    orders["reflection with spin flip"] = orders["reflection"][::-1]
    kept = [name for name, order in orders.items() if np.abs(h[np.ix_(order, order)] - h).max() <= noise]
    for name in kept[:-1] if {"reflection", "spin flip"} <= set(kept) else kept:
        yield name, sparse.eye_array(len(h), format="csr")[orders[name]]
    count, charges = connected_components(sparse.csr_array(np.abs(h) > noise), directed=False)
    if count > 1:
        yield "diagonal charge", sparse.diags_array(charges / count)


def _sectors(symmetries: dict[str, Any]) -> list[Any]:
    """An orthonormal basis of each sector.

    They are the eigenspaces of a generic Hermitian polynomial in the symmetries, also where these do not commute.
    """
    rng, size = np.random.default_rng(0), next(iter(symmetries.values())).shape[0]
    generators, generic = [sparse.eye_array(size), *symmetries.values()], sparse.eye_array(size)
    for _ in range(3):
        # Complex numbers part the momenta k and -k, which a real H makes degenerate.
        weights = rng.normal(size=(len(generators), 2)) @ ([1, 1j] if "translation" in symmetries else [1, 0])
        generic = generic @ sum(weight * generator for weight, generator in zip(weights, generators, strict=True))
    generic = sparse.csr_array(generic + generic.conj().T)
    orbits = connected_components(abs(generic), directed=False)[1]
    order, ends = np.argsort(orbits, kind="stable"), np.cumsum(np.bincount(orbits))
    ordered = generic[order][:, order].toarray()
    found = [np.linalg.eigh(ordered[a:b, a:b]) for a, b in zip([0, *ends[:-1]], ends, strict=True)]
    labels = np.concatenate([values for values, _ in found])
    vectors = sparse.csc_array(sparse.block_diag([block for _, block in found], format="csr")[np.argsort(order)])
    ranked = np.argsort(labels)
    return [vectors[:, members] for members in np.split(ranked, 1 + np.flatnonzero(np.diff(labels[ranked]) > 1e-10))]
