"""What is particular to the two Chebyshev engines: expansion, bounds, formats, threads and random estimates."""

import os
import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.linalg import expm_multiply
from scipy.special import jv

from eqcm import GOE, Attention, Ising, Matrix, PauliSum, QuantumFeatures, Refusal, Sampled, Uniform
from eqcm.engines import batched
from eqcm.engines.base import Job
from eqcm.engines.chebyshev import Chebyshev, evolution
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


@pytest.mark.parametrize(("bx", "bz"), [(1, [0] * 14), (0.7, [1.5] * 14), (0.05, [5, -5] + [0] * 12)])
def test_fixed_point_errors_do_not_add_up_over_the_equal_amplitudes_of_free_spins(bx, bz):
    times, z = np.linspace(15, 25, 8), np.ones(14)
    features = QuantumFeatures(
        Ising(0, bx, bz), Attention(0, 0), times, [f"Z{k}" for k in range(14)], "chebyshev", 5e-7
    )
    assert recurrence(*interval(features, z), time=25, allowed=4.5e-7).dtype is np.int32
    rate = np.hypot(bx, bz)
    exact = 1 - 2 * (bx / rate * np.sin(rate * times[:, None])) ** 2
    found = features.fit_measure([z])
    assert np.abs(found.values[0] - exact.ravel()).max() < found.error.max() / 2  # three standard deviations


@pytest.mark.parametrize(
    ("engine", "z", "arguments"),
    [
        (Chebyshev(), signs(3, 16), {"tau": [0.1, 0.2, 0.3]}),
        (Chebyshev(), signs(2, 16), {"tau": 0.1, "attention": Attention(pairs="all")}),
        (Chebyshev(), signs(1, 16) * ([0.5] + [1] * 15), {"tau": [0.1, 0.2, 0.3, 0.4, 0.5]}),
        (Sampled(), signs(2, 12) * ([0.5] * 8 + [1] * 4), {"tau": 0.1}),
    ],
)
def test_a_run_stays_within_its_estimated_memory(engine, z, arguments):
    job = Job(QuantumFeatures(**arguments).fit(z).machine_, z, 1e-8)
    engine.run(job)  # compiles
    tracemalloc.start()
    engine.run(job)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < peak / engine.cost(job).bytes < 1.1


def test_many_times_do_not_delay_the_next_look_at_ctrl_c(monkeypatch):
    monkeypatch.setattr(evolution, "_CALL", 2**16)

    def longest_spell(tau):
        spells, z = [], signs(1, 7)
        Chebyshev().run(Job(QuantumFeatures(tau=tau).fit(z).machine_, z, 1e-8, tick=spells.append))
        assert sum(spells) == pytest.approx(1)
        return max(spells)

    assert longest_spell(np.linspace(1, 20, 100)) < longest_spell(20) / 10


def test_a_time_too_short_to_invert_leaves_the_state_alone():
    found = QuantumFeatures(tau=1e-320, observables=["Z0", "Z1"], engine="chebyshev").fit_transform([[1, -1]])
    np.testing.assert_allclose(found, [[1, -1]], rtol=0, atol=1e-8)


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


def test_a_mixture_is_refused_at_once_beside_a_less_pure_one_that_is_exact():
    with pytest.raises(Refusal, match="14 mixed sites"):
        QuantumFeatures(engine="chebyshev").plan([[0] * 12 + [1, 1], [0.8] * 14])


def test_a_large_constant_in_a_matrix_changes_only_the_phase():
    h, z = np.full((128, 128), 1 / 128), signs(2, 7)
    shifted, plain = (
        QuantumFeatures(Matrix(h + c * np.eye(128)), Attention(0, 0), 3, engine="batched") for c in (1e4, 0)
    )
    np.testing.assert_allclose(shifted.fit_transform(z), plain.fit_transform(z), rtol=0, atol=1e-12)
    np.testing.assert_allclose(shifted.states(z), plain.states(z) * np.exp(-3e4j), rtol=0, atol=1e-10)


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
