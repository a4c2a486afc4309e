import numpy as np
import pytest
from scipy.special import entr

from eqcm import GOE, Attention, Ising, Matrix, PauliSum, QuantumFeatures, Uniform
from eqcm.analysis.diagnostics import entanglement, feature_spread
from eqcm.analysis.level_statistics import level_spacing
from eqcm.physics import WeakMeasurements

CHAOTIC = {"J": 1, "Bx": 0.9045, "Bz": 0.809}
SWAP = QuantumFeatures(PauliSum({"X0 X1": 1}), Attention(0, 0))


def mean_ratio(hamiltonians, sites, **options):
    return np.mean([level_spacing(QuantumFeatures(h), np.zeros(sites), **options).mean for h in hamiltonians])


def test_the_goe_is_chaotic_and_a_strongly_disordered_chain_is_not():
    assert mean_ratio([GOE(seed=seed) for seed in range(30)], 8) == pytest.approx(0.53, abs=0.015)
    disordered = [Ising(Bz=Uniform(-10, 10), seed=seed) for seed in range(30)]
    assert mean_ratio(disordered, 8) == pytest.approx(0.39, abs=0.02)


@pytest.mark.parametrize("bonds", ["chain", "ring"])
def test_a_uniform_chaotic_chain_shows_it_only_once_split(bonds):
    assert mean_ratio([Ising(**CHAOTIC, bonds=bonds)], 10) == pytest.approx(0.53, abs=0.03)
    assert mean_ratio([Ising(**CHAOTIC, bonds=bonds)], 10, split=False) < 0.44


def test_attention_keeps_the_reflection_only_for_a_palindrome():
    mirrored = level_spacing(QuantumFeatures(), [1, -1, 1, 1, 1, -1, 1])
    assert (mirrored.symmetries, sorted(mirrored.sectors)) == (("reflection",), [(128 - 16) // 2, (128 + 16) // 2])
    assert level_spacing(QuantumFeatures(), [1, 1, 1, 1, 1, -1, 1]).sectors == (128,)


def test_conserved_magnetisation_is_split_off():
    terms = {f"{axis}{k} {axis}{k + 1}": 1.0 for axis in "XY" for k in range(5)} | {"Z0": 0.3}
    assert sorted(level_spacing(QuantumFeatures(PauliSum(terms)), np.zeros(6)).sectors) == [1, 1, 6, 6, 15, 15, 20]


def test_ratios_of_known_levels():
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    found = level_spacing(QuantumFeatures(Matrix(basis * [0, 1, 3, 3.5] @ basis.T)), [0, 0], middle=1)
    np.testing.assert_allclose(found.ratios, [0.5, 0.25])


def test_entanglement_of_two_flipping_spins():
    times = np.linspace(0, 2, 9)
    found = entanglement(SWAP, [1, 1], times)
    np.testing.assert_allclose(
        found.entropy[0], (entr(np.cos(times) ** 2) + entr(np.sin(times) ** 2)) / np.log(2), atol=1e-6
    )
    np.testing.assert_allclose(found.negativity[0], np.log2(1 + np.abs(np.sin(2 * times))), atol=1e-7)


def test_a_mixed_state_has_entropy_without_entanglement():
    found = entanglement(SWAP, [[0, 0], [1 - 1e-9, 1]], [np.pi / 4])
    np.testing.assert_allclose([found.entropy[:, 0], found.negativity[:, 0]], [[1, 1], [0, 1]], atol=1e-7)


def test_a_projective_measurement_ends_the_entanglement_when_the_model_makes_it():
    measured = QuantumFeatures(SWAP.hamiltonian, SWAP.attention, tau=np.pi / 2, weak=WeakMeasurements(1, times=1))
    found = entanglement(measured, [1, 1], [np.pi / 4 - 1e-6, np.pi / 4 + 1e-6])
    np.testing.assert_allclose(found.negativity, [[1, 0]], atol=1e-5)


def test_at_time_zero_the_spread_is_that_of_z():
    z = 0.6 * (1 - 2 * (np.arange(8)[:, None] >> np.arange(3) & 1))
    features = QuantumFeatures(tau=0, observables=["Z0", "Z1", "Z2", "X0", "I"])
    found = feature_spread(features, z, shots=100)
    np.testing.assert_allclose([found.spread, found.noise], [[0.6, 0.6, 0.6, 0], [0.08, 0.08, 0.08, 0.1]])
    np.testing.assert_allclose(found.shots_needed, [16 / 9] * 3 + [np.inf])
    assert (found.effective_rank, found.resolved_rank) == (pytest.approx(3), 3)
    assert feature_spread(features, z, shots=1).resolved_rank == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: level_spacing(QuantumFeatures(), np.zeros(20)), "up to 13 sites"),
        (lambda: level_spacing(QuantumFeatures(), [0]), "more sites"),
        (lambda: entanglement(SWAP, [1, 1], [1], cut=2), "cut must leave"),
        (lambda: feature_spread(SWAP, [[1, 1]], shots=0), "shots"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
