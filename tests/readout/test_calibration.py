import numpy as np
import pytest
from scipy.special import expit

from eqcm.readout.calibration import fit_precision_curve, fit_sharpness, probabilities


def test_sharpness_of_a_known_logistic_source():
    rng = np.random.default_rng(0)
    index = rng.normal(0, 0.5, (20_000, 1))
    labels = (rng.random(20_000) < expit(4 * index[:, 0])).astype(int)
    assert fit_sharpness(index, labels, np.ones(20_000)) == pytest.approx(4, rel=0.05)


def test_a_few_separable_rows_are_not_certain():
    index, labels = np.array([[-0.5], [0.5]] * 4), np.array([0, 1] * 4)
    assert probabilities(index, fit_sharpness(index, labels, np.ones(8)))[1, 1] == pytest.approx(9 / 10, abs=1e-3)


def test_cutoff_for_a_precision():
    rng = np.random.default_rng(0)
    probability = rng.random(50_000)
    curve = fit_precision_curve(probability, rng.random(50_000) < probability, np.ones(50_000))
    assert curve.cutoff(0.9) == pytest.approx(0.8, abs=0.02)  # above a cutoff c, the precision is (1 + c) / 2
    assert fit_precision_curve(np.full(5, 0.99), np.ones(5, bool), np.ones(5)).cutoff(0.9) == np.inf
