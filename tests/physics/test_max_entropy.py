import itertools
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from eqcm import PauliSum, max_entropy_state
from eqcm.physics import PauliString

PAULI = {"I": np.eye(2), "X": np.array([[0, 1], [1, 0]]), "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}
WORDS = ["".join(word) for word in itertools.product("IXYZ", repeat=3)]
words = st.lists(st.sampled_from(WORDS[1:]), min_size=1, max_size=25, unique=True)


def matrix(word):
    return reduce(np.kron, [PAULI[axis] for axis in word])


def name(word):
    return " ".join(f"{axis}{site}" for site, axis in enumerate(word) if axis != "I") or "I"


def expectations(rho, chosen):
    return {name(word): np.trace(rho @ matrix(word)).real for word in chosen}


@pytest.mark.parametrize(("x", "z"), [(0.3, 0.4), (0.6, 0.8), (0, -1), (0, 0)])
def test_one_site_is_its_bloch_vector(x, z):
    expected = (PAULI["I"] + x * PAULI["X"] + z * PAULI["Z"]) / 2
    np.testing.assert_allclose(max_entropy_state({"X0": x, "Z0": z}, sites=1), expected, atol=1e-12)


def test_the_papers_constraints_give_its_product_state_and_free_sites_stay_mixed():
    expected = np.diag(reduce(np.kron, [[0.75, 0.25], [0.5, 0.5], [0, 1]]))
    np.testing.assert_allclose(max_entropy_state({"Z2": -1, "Z0": 0.5}, sites=3), expected, atol=1e-12)
    np.testing.assert_allclose(max_entropy_state({}, sites=2), np.eye(4) / 4)


@given(words, st.integers(0, 1000))
def test_a_gibbs_state_is_recovered_from_its_expectations(chosen, seed):
    multipliers = np.random.default_rng(seed).normal(0, 0.5, len(chosen))
    rho = expm(-sum(value * matrix(word) for value, word in zip(multipliers, chosen, strict=True)))
    rho /= np.trace(rho)
    np.testing.assert_allclose(max_entropy_state(expectations(rho, chosen), sites=3), rho, atol=1e-8)


@given(words, st.integers(0, 1000))
def test_the_expectations_of_any_pure_state_are_feasible(chosen, seed):
    psi = np.random.default_rng(seed).normal(size=(8, 2)) @ [1, 1j]
    wanted = expectations(np.outer(psi, psi.conj()) / np.vdot(psi, psi), chosen)
    rho = max_entropy_state(wanted, sites=3)
    assert expectations(rho, chosen) == pytest.approx(wanted, abs=1e-10)
    assert np.linalg.eigvalsh(rho)[0] > -1e-14


def test_two_stabilisers_force_a_bell_state():
    bell = np.array([1, 0, 0, 1]) / 2**0.5
    np.testing.assert_allclose(max_entropy_state({"X0 X1": 1, "Z0 Z1": 1}, sites=2), np.outer(bell, bell), atol=1e-10)


def test_a_given_energy_gives_the_thermal_state_from_terms_or_a_matrix_even_twice_over():
    h, terms = 50 * (matrix("ZZ") + 0.7 * matrix("XI")), PauliSum({"Z0 Z1": 50, "X0": 35})
    rho = expm(-0.01 * h) / np.trace(expm(-0.01 * h))
    energy = np.trace(rho @ h)
    for constraints in ([(h, energy)], [(terms, energy)], [(h, energy), (terms, energy), ("I", 1)]):
        np.testing.assert_allclose(max_entropy_state(constraints, sites=2), rho, atol=1e-10)


@pytest.mark.parametrize(
    "constraints",
    [
        {"Z0": 1.01},
        {"X0": 0.8, "Z0": 0.8},
        {"X0": 1e-3, "Z0": 1},
        {"X0 X1": 0.5, "Y0 Y1": 0.5, "Z0 Z1": 0.5},
        {"Z0": 0.9, "Z1": 0.9, "Z0 Z1": 0},
        {"I": 0.5},
        [("X0", 0.1), ("X0", 0.2)],
    ],
)
def test_infeasible_constraints_are_named(constraints):
    with pytest.raises(ValueError, match=r"infeasible: no quantum state has <[IXZ]"):
        max_entropy_state(constraints, sites=2)


@pytest.mark.parametrize(
    ("constraints", "sites", "message"),
    [
        ({"Z3": 0}, 2, "constraints names 'Z3'"),
        ({"Z0": np.nan}, 1, "value of Z0"),
        (["Z0 Z1"], 2, "constraints must be a mapping"),
        ([(np.eye(4), 1)], 1, "4 rows"),
        ([([[0, 1], [0, 0]], 0)], 1, "Hermitian"),
        ({"Z0": 0}, 40, "memory"),
    ],
)
def test_bad_input(constraints, sites, message):
    with pytest.raises(ValueError, match=message):
        max_entropy_state(constraints, sites)


@given(st.sampled_from(WORDS), st.sampled_from(WORDS))
def test_products_of_strings(first, second):
    a, b = PauliString.parse(name(first)), PauliString.parse(name(second))
    phase, product = a.times(b)
    word = next(word for word in WORDS if name(word) == product.name)
    np.testing.assert_array_equal(phase * matrix(word), matrix(first) @ matrix(second))
    assert a.anticommutes(b) == (phase.imag != 0)
