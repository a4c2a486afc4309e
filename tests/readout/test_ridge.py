import numpy as np
import pytest
from sklearn.linear_model import Ridge

from eqcm.readout.ridge import FOLDS, Problem, fixed_ridge, tuned_ridge


def problem(rows, width, noise=0.0):
    rng = np.random.default_rng(0)
    x, t = rng.normal(1, 1, (rows, width)), rng.normal(size=(rows, 2))
    return Problem(x, t, rng.uniform(0.5, 2, rows), rng.integers(1000, size=rows).astype(np.uint64), noise)


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
@pytest.mark.parametrize("intercept", [False, True])
def test_fit_and_folds_equal_scikit_learns(shape, intercept):
    p = problem(*shape)
    found = fixed_ridge(p, 0.3, intercept=intercept)
    reference = Ridge(0.3, fit_intercept=intercept).fit(p.features, p.targets, p.weights)
    np.testing.assert_allclose(found.coef, reference.coef_, atol=1e-7)
    np.testing.assert_allclose(found.intercept, reference.intercept_, atol=1e-7)
    out = p.units % FOLDS == p.units[0] % FOLDS
    reference.fit(p.features[~out], p.targets[~out], p.weights[~out])
    np.testing.assert_allclose(found.held_out[out], reference.predict(p.features[out]), atol=1e-7)


def test_shot_variance_adds_to_the_penalty():
    p = problem(30, 5, noise=np.arange(5.0))
    weighted = p.features.T * p.weights
    expected = np.linalg.solve(weighted @ p.features + np.diag(0.1 + p.noise), weighted @ p.targets)
    np.testing.assert_allclose(fixed_ridge(p, 0.1).coef, expected.T, atol=1e-12)


def test_copies_in_one_unit_do_not_make_noise_look_learnable():
    p, twice = problem(60, 100), np.tile(np.arange(60), 2)
    copied = Problem(p.features[twice], p.targets[twice], p.weights[twice], p.units[twice])
    assert np.mean((tuned_ridge(copied).held_out - copied.targets) ** 2) > 0.8 * p.targets.var()
