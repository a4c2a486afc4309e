"""What is particular to the two Chebyshev engines: expansion, bounds, formats, threads and random estimates."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.linalg import expm_multiply
from scipy.special import jv

from eqcm import GOE, Attention, Ising, PauliSum, QuantumFeatures, Refusal, Uniform
from eqcm.engines import batched
from eqcm.engines.base import Job
from eqcm.engines.chebyshev import evolution
from eqcm.engines.chebyshev.precision import recurrence
from eqcm.engines.ensemble import ensemble
from eqcm.engines.expansion import expand
from eqcm.physics.pauli import sparse_matrix
from eqcm.physics.states import basis_index


def signs(*shape):
    return np.random.default_rng(0).choice([-1.0, 1.0], shape)


@given(angle=st.one_of(st.floats(-3000, 3000), st.sampled_from([0.0, 1e-200, 2.404825557695773])))
def test_the_expansion_is_the_exponential_within_its_error(angle):
    expansion, x = expand(1.0, [angle], 1e-9), np.linspace(-1, 1, 41)
    weights = expansion.weights[0]
    series = np.polynomial.chebyshev.chebval(x, weights * 1j ** (np.arange(len(weights)) % 2))
    assert 2 * np.abs(series - np.exp(-1j * angle * x)).max() <= expansion.error + 1e-11 <= 1.01e-9
    assert weights[0] == pytest.approx(jv(0, angle), abs=1e-12)


def interval(features, z):
    run = evolution.Evolution(Job(features.fit([z]).machine_, z[None], 1e-6))
    diagonal = run.operator.diagonal(run.job.machine.attention_coefficients(z))
    return run.operator, diagonal, *run.bounds(diagonal)


def true_edges(features, z):
    return np.linalg.eigvalsh(sparse_matrix(features.machine_.terms_for(z), len(z)).toarray())[[0, -1]]


@given(seed=st.integers(0, 10**6))
def test_the_bounds_hold_the_spectrum_of_any_terms(seed):
    random = np.random.default_rng(seed)
    supports = [random.choice(8, random.integers(1, 4), replace=False) for _ in range(10)]
    terms = {" ".join(f"{random.choice(list('XYZ'))}{k}" for k in sites): random.normal() for sites in supports}
    features, z = QuantumFeatures(PauliSum(terms), Attention(*random.random(2), "all")), random.uniform(-1, 1, 8)
    *_, low, high = interval(features, z)
    bottom, top = true_edges(features, z)
    assert low - 1e-12 <= bottom <= top <= high + 1e-12


def test_the_bounds_are_tight_for_the_papers_chain():
    features, z = QuantumFeatures(), signs(9)
    *_, low, high = interval(features, z)
    assert high - low < 1.05 * np.ptp(true_edges(features, z))


@pytest.mark.parametrize(("allowed", "dtype"), [(9e-5, np.float32), (9e-7, np.int32), (9e-9, np.float64)])
def test_the_format_follows_the_tolerance(allowed, dtype):
    assert recurrence(*interval(QuantumFeatures(), signs(12)), time=20, allowed=allowed).dtype is dtype


@pytest.mark.parametrize("hamiltonian", [Ising(), Ising(Bx=Uniform(0.2, 1), bonds="ring")])
@pytest.mark.parametrize("tol", [1e-4, 1e-6, 1e-9])
def test_threads_within_one_state_match_scipy(monkeypatch, hamiltonian, tol):
    monkeypatch.setattr(evolution, "SHARED", 2**10)
    z = signs(1, 12)
    features = QuantumFeatures(hamiltonian, tau=3, engine="chebyshev", tol=tol, n_jobs=3)
    found, machine = features.fit_transform(z)[0], features.machine_
    start = np.zeros(2**12)
    start[basis_index(z)] = 1
    state = expm_multiply(-3j * sparse_matrix(machine.terms_for(z[0]), 12), start)
    matrices = (sparse_matrix(PauliSum({string.name: 1}).declare(12), 12) for string in machine.observables)
    np.testing.assert_allclose(found, [np.vdot(state, q @ state).real for q in matrices], rtol=0, atol=tol)


def test_threads_over_a_mixtures_members_match_one_thread():
    one, three = (QuantumFeatures(engine="chebyshev", n_jobs=n).fit_transform(0.7 * signs(1, 7)) for n in (1, 3))
    np.testing.assert_allclose(one, three, rtol=0, atol=1e-13)


def test_a_random_estimate_meets_its_tolerance_on_independent_spins():
    z = np.random.default_rng(1).uniform(-0.6, 0.6, 14)
    assert len(ensemble(z, 0.02).weights) > len(ensemble(z, 0.02).indices)
    arguments = {"hamiltonian": Ising(J=0), "attention": Attention(g2=0), "tau": 0.8}
    found = QuantumFeatures(**arguments, tol=0.02).fit_measure([z])
    spins = QuantumFeatures(**arguments, engine="dense").fit_transform(z[:, None])[:, :3].T
    exact = np.concatenate([spins.ravel(), (spins[:, 1:] * spins[:, :-1]).ravel(), [1]])
    assert (np.abs(found.values[0] - exact) <= found.error[0]).all()
    assert found.error.max() <= 0.02


def test_a_refused_mixture_names_a_tolerance_that_is_accepted():
    z = 0.8 * signs(1, 16)
    with pytest.raises(Refusal, match="16 mixed sites") as refusal:
        QuantumFeatures().plan(z)
    offered = float(re.search(r"tol=(\S+) could be met", str(refusal.value))[1])
    assert QuantumFeatures(tol=offered).plan(z).engine.name == "chebyshev"


@pytest.mark.parametrize("shrink", [0.02, 0.6, 0.93])
def test_the_certificate_catches_an_interval_that_is_too_narrow(monkeypatch, shrink):
    estimate = batched._estimated_interval
    monkeypatch.setattr(batched, "_estimated_interval", lambda *args: np.multiply(estimate(*args), [1, shrink]))
    found, exact = (QuantumFeatures(GOE(), tau=10, engine=e).fit_transform(signs(4, 5)) for e in ("batched", "dense"))
    np.testing.assert_allclose(found, exact, rtol=0, atol=1e-8)


@pytest.mark.parametrize("processor", ["haswell", "generic"])
def test_narrower_vector_registers_give_the_same_features(processor):
    """Generic code has the 128-bit registers of Arm's NEON."""
    from numba.core.codegen import get_host_cpu_features

    if processor == "haswell" and "+avx2" not in get_host_cpu_features():
        pytest.skip("needs AVX2")
    script = (
        "import numpy as np; from eqcm import QuantumFeatures as Q; z = [[1, -1, -1, 1, 1, 1, -1, 1]];"
        "print(np.abs(Q(engine='chebyshev', tol=1e-6).fit_transform(z) - Q(engine='dense').fit_transform(z)).max())"
    )
    target = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma" if processor == "haswell" else ""}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | target, capture_output=True, check=True)
    assert float(done.stdout) <= 1e-6
