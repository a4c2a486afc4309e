"""Every engine in the table against the dense reference, which is itself checked against QuTiP and closed forms."""

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from eqcm import GOE, Attention, Ising, Matrix, PauliSum, QuantumFeatures, Refusal, Uniform, grid
from eqcm.engines.base import StateEngine
from eqcm.engines.choice import ENGINES, candidates

CONTENDERS = [name for name in ENGINES if name != "dense"]
OFF = Attention(g1=0, g2=0)
HEISENBERG = PauliSum({f"{axis}{k} {axis}{k + 1}": 0.4 for axis in "XYZ" for k in range(7)})
COMPLEX = PauliSum({"Y0": 0.6, "X1 Y2": -0.4, "Z0 X1": 0.3, "Y3 Y4": 0.5, "X4": 0.7, "Z2": 0.2, "I": 3.0})


def hermitian(size):
    half = np.random.default_rng(0).normal(0, 0.2, (size, size, 2)) @ [1, 1j]
    return Matrix(half + half.conj().T)


# name: (sites, delta, arguments)
CASES = {
    "paper chain": (7, 1, {}),
    "no attention": (8, 1, {"attention": OFF, "tau": 3}),
    "one site": (1, 1, {}),
    "two sites": (2, 1, {"observables": "extended"}),
    "ring": (7, 1, {"hamiltonian": Ising(bonds="ring"), "tau": 3}),
    "grid": (8, 1, {"hamiltonian": Ising(bonds=grid(2, 4)), "tau": 2}),
    "disorder": (8, 1, {"hamiltonian": Ising(Uniform(-1, 1), Uniform(0, 1), Uniform(-2, 2), seed=3), "tau": 4}),
    "all pairs": (8, 1, {"attention": Attention(0.1, 0.4, "all"), "tau": 2, "observables": "extended"}),
    "heisenberg": (8, 1, {"hamiltonian": HEISENBERG, "tau": 2}),
    "complex terms": (5, 1, {"hamiltonian": COMPLEX, "tau": 5}),
    "complex terms past a tile": (8, 1, {"hamiltonian": COMPLEX, "tau": 2}),
    "listed observables": (8, 1, {"observables": ["Y0 X7", "I", "X1 Y3 Z5", "Y2 Y3 Y6", "Z0 Z7"], "tau": 2}),
    "several times": (7, 1, {"tau": [3, 0, -1.5, 0.01]}),
    "very long time": (4, 1, {"tau": 2000}),
    "mixed": (5, 0.8, {"tau": 5}),
    "graded": (4, np.array([0, 0.3, 1, 0.9]), {"tau": [0.3, 5]}),
    "goe": (6, 1, {"hamiltonian": GOE(), "attention": Attention(0.1, 0.4, "all"), "tau": [10, -0.5]}),
    "mixed goe": (4, 0.6, {"hamiltonian": GOE(), "tau": 10}),
    "complex matrix": (4, 1, {"hamiltonian": hermitian(16), "tau": 7}),
}


def patterns(sites, count=3):
    """Uniform, alternating, then random signs."""
    random = np.random.default_rng(sites).choice([-1.0, 1.0], (count, sites))
    return np.vstack([np.ones(sites), (-1.0) ** np.arange(sites), random])


def usable(name, z, arguments):
    """The engine, unless it declares that it does not take such a machine or its hardware is absent."""
    (engine,) = candidates(name)
    if isinstance(arguments.get("hamiltonian"), GOE | Matrix) and not engine.takes_matrix:
        pytest.skip("takes no dense matrix")
    if (np.abs(z) < 1).any() and not engine.takes_mixed:
        pytest.skip("takes no mixed state")
    if not ENGINES[name].automatic:
        try:
            QuantumFeatures(engine=name).plan([[1, -1]])
        except Refusal as refusal:
            pytest.skip(str(refusal))
    return engine


def assert_within_bound(name, z, arguments, tol):
    found = QuantumFeatures(**arguments, engine=name, tol=tol).fit_measure(z)
    exact = QuantumFeatures(**arguments, engine="dense").fit_measure(z)
    assert found.error.max() <= tol
    assert (np.abs(found.values - exact.values) <= found.error + exact.error).all()


@pytest.mark.parametrize("tol", [1e-4, 1e-6, 1e-8])
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", CONTENDERS)
def test_values_lie_within_the_reported_error(name, case, tol):
    sites, delta, arguments = CASES[case]
    z = delta * patterns(sites, count=1)
    usable(name, z, arguments)
    assert_within_bound(name, z, arguments, tol)


@pytest.mark.parametrize("case", ["paper chain", "complex terms", "several times", "mixed", "goe", "complex matrix"])
@pytest.mark.parametrize("name", CONTENDERS)
def test_states_agree_phase_included(name, case):
    sites, delta, arguments = CASES[case]
    z = delta * patterns(sites, count=1)
    engine = usable(name, z, arguments)
    if not isinstance(engine, StateEngine):
        pytest.skip("gives no states")
    found, exact = (QuantumFeatures(**arguments, engine=e).fit(z).states(z) for e in (name, "dense"))
    if engine.takes_general and delta == 1:  # it evolves density matrices, which have no global phase
        found = found * np.vecdot(found, exact)[..., None]
    np.testing.assert_allclose(found, exact, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", ENGINES)
def test_at_time_zero_each_site_holds_its_own_input(name):
    z = np.array([[-1.0, -1, 1, -1, 1, 1, 1]])
    usable(name, z, {})
    found = QuantumFeatures(tau=0, observables=[f"Z{k}" for k in range(7)], engine=name).fit_transform(z)
    np.testing.assert_allclose(found, z, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", ENGINES)
def test_a_tolerance_below_rounding_is_refused(name):
    usable(name, patterns(3), {})
    with pytest.raises(Refusal, match="could be met"):
        QuantumFeatures(engine=name, tol=1e-17).fit_transform(patterns(3))


strengths = st.one_of(st.sampled_from([0.0, 1e-7, -40.0, 40.0]), st.floats(-2, 2))


@pytest.mark.parametrize("name", CONTENDERS)
def test_extreme_machines_are_right_or_refused(name):
    usable(name, patterns(2), {})

    @given(
        sites=st.sampled_from([1, 2, 3, 7]),
        hamiltonian=st.builds(Ising, strengths, strengths, strengths),
        attention=st.builds(Attention, strengths, strengths, st.sampled_from(["nearest", "all"])),
        tau=st.one_of(st.sampled_from([0.0, 1e-12, -20.0, 300.0]), st.floats(-5, 5)),
        tol=st.sampled_from([1e-3, 1e-6, 1e-8]),
    )
    def check(sites, tol, **arguments):
        if sites > 3:
            arguments["tau"] = np.clip(arguments["tau"], -3, 3)
        try:
            assert_within_bound(name, patterns(sites, count=1), arguments, tol)
        except Refusal:
            reject()

    check()
