"""Other simulators on one pattern, each tuned for speed. A peer returns its seconds and <Z> on every site.

Only their evolution is timed, while eqcm's time includes setting up and reading all its observables.
"""

import itertools

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import expm_multiply
from timing import timed

from eqcm.physics.pauli import sparse_matrix
from eqcm.physics.states import basis_index, mixture


def magnetisations(probabilities):
    cube = probabilities.reshape([2] * (len(probabilities).bit_length() - 1))
    return np.array([np.moveaxis(cube, site, 0).reshape(2, -1).sum(axis=1) @ [1, -1] for site in range(cube.ndim)])


def sparse_problem(machine, z):
    start = np.zeros(2**machine.sites)
    start[basis_index(z)] = 1
    h = sparse_matrix(machine.terms_for(z), machine.sites)
    h.sort_indices()
    h.indices, h.indptr = h.indices.astype(np.int32), h.indptr.astype(np.int32)
    return h, start, machine.times[0]


def scipy_sparse(machine, z, tol):
    h, start, tau = sparse_problem(machine, z)
    generator = -1j * tau * h
    seconds, state = timed(lambda: expm_multiply(generator, start))
    return seconds, magnetisations(np.abs(state) ** 2)


def quspin_lanczos(machine, z, tol):
    """Real Lanczos without reorthogonalisation, at the lowest order (in steps of 3%) that meets `tol`."""
    from quspin.tools.lanczos import lanczos_full

    h, start, tau = sparse_problem(machine, z)

    def state(energies, vectors, basis):
        weights = vectors @ (np.exp(-1j * tau * energies) * vectors[0])
        return weights.real @ basis[: len(weights)] + 1j * (weights.imag @ basis[: len(weights)])

    ample = min(int(0.65 * tau * np.ptp(h.diagonal())) + 100, len(start) - 1)
    energies, vectors, basis = lanczos_full(h, start, ample, full_ortho=False)
    projected, exact = (vectors * energies) @ vectors.T, state(energies, vectors, basis)
    exact = magnetisations(np.abs(exact) ** 2)

    def good(order):
        shorter = state(*np.linalg.eigh(projected[:order, :order]), basis)
        return np.abs(magnetisations(np.abs(shorter) ** 2) - exact).max() <= tol

    order = min(itertools.takewhile(good, (int(ample * 0.97**k) for k in range(100))))
    return min(timed(lambda: state(*lanczos_full(h, start, order, full_ortho=False)))[0] for _ in range(2)), exact


def scipy_dense(machine, z, tol):
    h, (indices, weights) = machine.free_matrix() + np.diag(machine.attention_diagonal(z)), mixture(z)

    def evolve():
        energies, vectors = scipy.linalg.eigh(h, driver="evd")
        phases, rows = energies * machine.times[0], vectors[indices]
        return (rows * np.cos(phases)) @ vectors.T, (rows * np.sin(phases)) @ vectors.T

    seconds, (real, imag) = min((timed(evolve) for _ in range(2)), key=lambda run: run[0])
    return seconds, magnetisations(weights @ (real**2 + imag**2))


def tenpy_tebd(machine, z, tol):
    """Fourth-order TEBD with a step of 0.2 and 12 states a bond: about as coarse as tol=1e-3 allows, or coarser."""
    from tenpy.algorithms.tebd import TEBDEngine
    from tenpy.models.spins import SpinChain
    from tenpy.networks.mps import MPS

    sites, tau = machine.sites, machine.times[0]
    strength = {"X": np.zeros(sites), "Z": np.zeros(sites), "ZZ": np.zeros(sites - 1)}
    for term in machine.terms_for(z):
        strength[term.string.axes][term.string.sites[0]] += term.coefficient
    couplings = {"Jx": 0, "Jy": 0, "Jz": 4 * strength["ZZ"], "hx": -2 * strength["X"], "hz": -2 * strength["Z"]}
    model = SpinChain({"L": sites, "conserve": "None", "bc_MPS": "finite", **couplings})
    state = MPS.from_product_state(model.lat.mps_sites(), list(np.where(z > 0, "up", "down")), unit_cell_width=sites)
    steps = round(tau / 0.2)
    options = {"order": 4, "dt": tau / steps, "N_steps": steps, "trunc_params": {"chi_max": 12, "svd_min": 1e-5}}
    seconds, _ = timed(TEBDEngine(state, model, options).run)
    return seconds, 2 * state.expectation_value("Sz")
