"""The matrix-product engine on chains too long for the conformance suite: its error estimate, reach and refusals."""

import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import ThreadpoolController

from eqcm import Attention, Ising, MatrixProduct, PauliSum, QuantumFeatures, Refusal, Uniform, grid
from eqcm.blas import one_blas_thread
from eqcm.engines import suzuki
from eqcm.engines.base import Job
from eqcm.engines.mps.blocks import arrange
from eqcm.engines.mps.spectra import PairHamiltonians
from eqcm.engines.mps.splitting import _PLAIN, _evolve_windows, layer_times
from eqcm.physics import Machine

OFF = Attention(g1=0, g2=0)


def repeated(sites, **strengths):
    """Each run of axes, such as XY=0.5, at every place along the chain."""
    return PauliSum(
        {
            " ".join(f"{axis}{start + k}" for k, axis in enumerate(axes)): strength
            for axes, strength in strengths.items()
            for start in range(sites - len(axes) + 1)
        }
    )


def signs(sites, seed=0):
    return np.random.default_rng(seed).choice([-1.0, 1.0], (1, sites))


def hard_patterns(sites):
    return np.vstack([np.ones(sites), -np.ones(sites), (-1.0) ** np.arange(sites), signs(sites)])


def measure(z, tol, engine="mps", **arguments):
    return QuantumFeatures(engine=engine, tol=tol, n_jobs=1, **arguments).fit_measure(z)


def assert_error_is_covered(z, tol, **arguments):
    found, exact = measure(z, tol, **arguments), measure(z, tol / 100, "chebyshev", **arguments)
    assert found.error.max() <= tol
    assert (np.abs(found.values - exact.values) <= found.error + exact.error).all()


HARD = {
    "paper chain": (13, 1e-4, {}),
    "no attention": (12, 1e-3, {"attention": OFF, "tau": 8}),
    "long time": (10, 1e-3, {"tau": 120}),
    "tight": (12, 1e-8, {"tau": 1.5}),
    "loose": (14, 0.1, {}),
    "times in any order": (12, 1e-5, {"tau": [2, -1.3, 0, 0.01, 1.99, -3]}),
    "weak links": (12, 1e-4, {"hamiltonian": Ising(J=([-1, -1, 1e-2] * 4)[:11]), "attention": OFF, "tau": 200}),
    "slow exchange": (10, 1e-2, {"hamiltonian": repeated(10, XX=0.5, YY=0.5), "attention": Attention(2, 0), "tau": 60}),
    "complex terms": (11, 1e-4, {"hamiltonian": repeated(11, XY=0.4, ZX=-0.3, Y=0.6), "tau": 2}),
    "three-site terms": (12, 1e-3, {"hamiltonian": repeated(12, ZXZ=0.3, X=0.7, Z=1.5), "tau": 2}),
    "ladder numbered along its legs": (14, 1e-3, {"hamiltonian": Ising(bonds=grid(2, 7)), "tau": 2}),
    "strip of width four": (16, 1e-2, {"hamiltonian": Ising(bonds=grid(4, 4)), "tau": 0.3}),
    "shuffled chain": (12, 1e-3, {"hamiltonian": Ising(bonds=list(pairwise([5, 11, 0, 7, 2, 9, 4, 1, 10, 3, 8, 6])))}),
    "folded ring": (12, 1e-3, {"hamiltonian": Ising(bonds="ring"), "tau": 2}),
}


@pytest.mark.parametrize("case", HARD)
def test_the_estimate_covers_the_true_error(case):
    sites, tol, arguments = HARD[case]
    assert_error_is_covered(hard_patterns(sites), tol, **arguments)


@pytest.mark.parametrize("sites", [17, 18])
def test_a_long_ring_is_closed_on_itself(sites):
    strings = [f"X0 X{sites - 1}", "Y0", "Y1 Z8 Y16", " ".join(f"Z{k}" for k in range(sites)), "Z9", "I"]
    ring = Ising(bonds="ring", Bx=Uniform(0.4, 0.9))
    assert arrange(Machine.build(sites, ring, Attention(), [3], strings)).ring
    assert_error_is_covered(signs(sites), 1e-4, hamiltonian=ring, tau=3, observables=strings)


@settings(max_examples=15)
@given(
    sites=st.integers(7, 12),
    seed=st.integers(0, 10**6),
    strength=st.sampled_from([0, 0.5, 2]),
    tau=st.floats(-4, 4),
    tol=st.sampled_from([1e-2, 1e-3, 1e-5]),
)
def test_random_machines(sites, seed, strength, tau, tol):
    hamiltonian = Ising(Uniform(-2, 2), Uniform(0, 1.2), Uniform(-3, 3), seed=seed)
    arguments = {"hamiltonian": hamiltonian, "attention": Attention(strength, strength), "observables": "extended"}
    assert_error_is_covered(signs(sites, seed), tol, tau=tau, **arguments)


def test_hundreds_of_sites_match_free_fermions():
    """XX + YY moves the flipped spins as free fermions, and Z attention is their potential."""
    sites, tau, z = 200, 1.2, signs(200)
    arguments = {"hamiltonian": repeated(sites, XX=0.4, YY=0.4), "attention": Attention(0.25, 0), "tau": tau}
    found = measure(z, 1e-3, observables=[f"Z{k}" for k in range(sites)], **arguments)
    energies, modes = np.linalg.eigh(0.8 * (np.eye(sites, k=1) + np.eye(sites, k=-1)) + np.diag(0.5 * z[0]))
    exact = np.abs(modes * np.exp(-1j * tau * energies) @ modes.T) ** 2 @ z[0]
    assert (np.abs(found.values - exact) <= found.error).all()
    assert np.abs(exact - z).max() > 0.5


@pytest.mark.parametrize(
    ("hamiltonian", "plain_order", "stages", "order"),
    [
        (Ising(), 6, _PLAIN, 6),
        (repeated(12, XX=1, YY=0.7, ZZ=0.4, X=0.5), 4, _PLAIN, 4),
        (Ising(bonds=grid(6, 2)), 2, _PLAIN, 2),
        (Ising(bonds=grid(6, 2)), 2, suzuki.STAGES, 4),
    ],
)
def test_the_splitting_has_the_order_that_it_claims(hamiltonian, plain_order, stages, order):
    machine = Machine.build(12, hamiltonian, OFF, [1], "local")
    blocks = arrange(machine)
    spectra = PairHamiltonians(machine, blocks).spectra(np.ones(12))
    coarse, middle, fine = (_evolve_windows(spectra, layer_times(stages, 1 / n, n)) for n in (8, 16, 32))
    assert blocks.splitting_order(machine) == plain_order
    assert np.log2(np.linalg.norm(coarse - middle) / np.linalg.norm(middle - fine)) == pytest.approx(order, abs=0.2)


def test_a_row_does_not_depend_on_its_batch():
    z = hard_patterns(24)
    np.testing.assert_array_equal(measure(z, 1e-3, tau=4).values[3], measure(z[3:], 1e-3, tau=4).values[0])


@pytest.mark.parametrize(("max_bond", "tol"), [(12, 1e-3), (30, 1e-8)])
def test_the_tolerance_that_a_refusal_offers_is_met(max_bond, tol):
    arguments = {"engine": MatrixProduct(max_bond), "tau": 8}
    with pytest.raises(Refusal, match="too entangled") as refusal:
        measure(np.ones((1, 30)), tol, **arguments)
    offered = float(re.search(r"tol=(\S+) could be met", str(refusal.value))[1])
    assert tol < measure(np.ones((1, 30)), offered, **arguments).error.max() <= offered


@pytest.mark.parametrize(
    ("z", "arguments", "reason"),
    [
        (signs(40), {"attention": OFF, "engine": MatrixProduct(16)}, "No tolerance"),
        (signs(40), {"attention": Attention(pairs="all")}, "short-range"),
        (signs(49), {"hamiltonian": Ising(bonds=grid(7, 7))}, "short-range"),
        (0.9 * signs(40), {}, "pure states"),
        (signs(40), {"tau": 1e7}, "steps"),
    ],
)
def test_refusals_give_their_reason(z, arguments, reason):
    with pytest.raises(Refusal, match=reason):
        measure(z, 1e-3, **arguments)


def test_max_bond_is_checked():
    with pytest.raises(ValueError, match="max_bond must be a whole number"):
        MatrixProduct(max_bond=0)


@pytest.mark.parametrize(("attention", "name"), [(Attention(), "mps"), (OFF, "chebyshev")])
def test_auto_picks_it_only_where_entanglement_stays_low(attention, name):
    assert QuantumFeatures(attention=attention, tol=1e-3).plan(signs(21)).engine.name == name


def test_progress_comes_in_small_parts_that_add_up():
    ticks = []
    machine = Machine.build(24, Ising(), Attention(), [-5, 10], "local")
    MatrixProduct().run(Job(machine, hard_patterns(24)[2:], 1e-4, tick=ticks.append))
    assert sum(ticks) == pytest.approx(2)
    assert min(ticks) >= 0
    assert np.count_nonzero(ticks) > 10


def test_blas_gets_its_threads_back_when_the_last_of_two_overlapping_runs_ends():
    blas = ThreadpoolController().select(user_api="blas")
    with blas.limit(limits=2):
        before, first, second = blas.info(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert all(library["num_threads"] == 1 for library in blas.info())
        assert blas.info() == before
