from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from eqcm.readout import flips
from eqcm.readout.design import surprises
from eqcm.readout.relevance import Relevance


def test_surprises_equal_refitting_without_each_unit():
    rng = np.random.default_rng(0)
    x, targets, units = rng.normal(size=(7, 3)), rng.normal(size=(7, 2)), np.array([0, 1, 1, 1, 2, 3, 3])
    gram = x @ x.T + 0.3 * np.eye(7)
    inverse = np.linalg.inv(gram)
    found = surprises(inverse, inverse @ targets, SimpleNamespace(groups=[slice(1, 4), slice(5, 7)]))
    for unit in range(4):
        own, rest = units == unit, units != unit
        predicted = gram[own][:, rest] @ np.linalg.solve(gram[rest][:, rest], targets[rest])
        np.testing.assert_allclose(found[own], targets[own] - predicted)


@pytest.mark.parametrize(("classes", "outputs"), [(2, 1), (4, 4)])
def test_slopes_of_the_loss(classes, outputs):
    rng = np.random.default_rng(0)
    index, totals = rng.normal(size=(5, outputs)), rng.random((5, classes))
    _, slope, rate_slope = flips.log_loss(index, totals, 0.2)
    numeric = approx_fprime(np.append(index, 0.2), lambda p: flips.log_loss(p[:-1].reshape(5, -1), totals, p[-1])[0])
    np.testing.assert_allclose(np.append(slope, rate_slope), numeric, atol=1e-5)


def test_the_flip_rate_and_the_link_are_recovered():
    rng = np.random.default_rng(0)
    index = rng.normal(size=(20_000, 1))
    labels = (rng.random(20_000) < expit(4 * index[:, 0] - 1)) ^ (rng.random(20_000) < 0.2)
    totals = np.eye(2)[labels.astype(int)]
    assert flips.fit_rate(flips.true_chances(4 * index - 1), totals)[0] == pytest.approx(0.2, abs=0.02)
    scale, offset = flips.fit_link(index[None], totals, np.ones(1), 5.0)
    assert (scale[0], offset[0]) == pytest.approx((4, -1), rel=0.15)


def test_relevance_raises_the_evidence_and_finds_the_place_that_matters():
    rng = np.random.default_rng(0)
    x, places = rng.normal(size=(100, 200)), np.arange(200)[:, None] // 10
    t = x[:, 30:40] @ rng.normal(size=10) + rng.normal(size=100)
    relevance, evidence = Relevance(np.full(200, 0.05), np.zeros(200, int), places, -np.ones_like(places)), []
    for _ in range(8):
        scaled = x * np.sqrt(relevance.variances)
        inverse = np.linalg.inv(scaled @ scaled.T + np.eye(100))
        evidence.append(np.linalg.slogdet(inverse)[1] - t @ inverse @ t)
        relevance.update((scaled.T @ inverse @ t) ** 2, np.einsum("ij,ij->j", inverse @ scaled, scaled))
    by_place = np.sort(relevance.variances.reshape(20, 10).mean(axis=1))
    assert evidence[-1] > evidence[0] + 40
    assert relevance.variances[30:40].mean() == pytest.approx(by_place[-1])
    assert by_place[-1] > 10 * by_place[-2]
