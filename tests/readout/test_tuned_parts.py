import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit

from eqcm import Panel, QuantumFeatures
from eqcm.readout import flips, members, sparse
from eqcm.readout.descent import refined
from eqcm.readout.design import Design
from eqcm.readout.operators import Operators
from eqcm.readout.relevance import Relevance
from eqcm.readout.sample import Sample
from eqcm.readout.solver import Solver
from eqcm.readout.sparse import Centred, compressed, in_lines
from eqcm.readout.tuned import tuned_readout


def random_columns(rng, rows, width):
    """A mostly constant matrix, centred: sparse, and plain."""
    x = (1 + rng.normal(size=(rows, width)) * (rng.random((rows, width)) < 0.3)).astype(np.float32)
    columns = Centred(compressed(x, np.ones(width, np.float32)), x.mean(axis=0) - 1, x.var(axis=0), map)
    return columns, x - x.mean(axis=0, dtype=float)


def problem(labels, units=None):
    """The design of a small table, and its columns as a plain matrix."""
    X = np.random.default_rng(0).integers(4, size=(len(labels), 6))
    layout, rows = Panel(size=0.03).fit(X).encode(X), np.arange(len(labels))
    values = QuantumFeatures(tau=[0.3, 2]).fit_transform(layout.patterns)
    sample = Sample(rows, np.eye(2)[labels], np.ones(len(rows)), rows if units is None else units)
    design, columns = Design.of(Operators.of(layout, values, 0 * values), sample, map)
    return design, columns, sample, columns.entries.toarray() - columns.centre.astype(float)


def ridge(x, variances, precisions, targets):
    return np.linalg.solve((x.T * precisions) @ x + np.diag(1 / variances), (x.T * precisions) @ targets)


@given(st.integers(1, 40), st.integers(1, 30), st.integers(1, 40), st.sampled_from([3, 10**6]))
def test_a_sweep_equals_dense_products(rows, width, problems, entries_a_task):
    rng = np.random.default_rng(0)
    columns, x = random_columns(rng, rows, width)
    weights, precisions, pulls = (rng.normal(size=(count, problems)) for count in (width, rows, rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparse, "_ENTRIES_A_TASK", entries_a_task)
        indices, slopes = columns.sweep(*map(in_lines, (weights, precisions, pulls)))
    np.testing.assert_allclose(indices[:, :problems], x @ weights, atol=1e-4)
    np.testing.assert_allclose(slopes[:, :problems], x.T @ (pulls - precisions * (x @ weights)), atol=1e-3)


@pytest.mark.parametrize(("rows", "width"), [(200, 20), (20, 200)])
def test_descent_reaches_the_ridge_solution(rows, width):
    rng = np.random.default_rng(0)
    columns, x = random_columns(rng, rows, width)
    variances, precisions, targets = 0.1 + rng.random(width), 0.1 + rng.random((rows, 2)), rng.normal(size=(rows, 2))
    found = refined(columns, np.ones((width, 2)), variances, precisions, precisions * targets, 1e-12)
    for k in range(2):
        np.testing.assert_allclose(found[:, k], ridge(x, variances, precisions[:, k], targets[:, k]), atol=1e-4)


def test_held_out_indices_and_their_error_equal_refitting_without_each_fold(monkeypatch):
    monkeypatch.setattr("eqcm.readout.solver._TOLERANCE", 1e-12)
    design, columns, sample, x = problem(np.random.default_rng(1).integers(2, size=400))
    solver, errors = Solver(design, columns, sample, 1.0, 1.0), []
    variances = solver.variances[:, 0]
    held_out, variance = solver.solve(sample.deviations, np.ones((400, 1)))
    for fold in range(solver.models):
        own = solver.folds == fold
        np.testing.assert_allclose(held_out[own], x[own] @ ridge(x, variances, ~own, sample.deviations), atol=1e-3)
        errors += list(np.diag(x[own] @ np.linalg.inv(x[~own].T @ x[~own] + np.diag(1 / variances)) @ x[own].T))
    assert variance == pytest.approx(np.mean(errors), rel=0.25)
    np.testing.assert_allclose(x @ solver.fit().weights, x @ ridge(x, variances, 1, sample.deviations), atol=1e-3)


def test_a_units_own_labels_hardly_reach_its_held_out_index(monkeypatch):
    """What does reach it goes through the mean label, the noise level and the probes, which all folds share."""
    monkeypatch.setattr(Sample, "folds", lambda sample, count: sample.units % count)
    labels, units = np.random.default_rng(1).integers(2, size=400), np.arange(400) // 4
    found = []
    for own in (0, 1):
        labels[:4] = own
        fit = members.least_squares(*problem(labels, units)[:3])[0].fit()
        found.append(fit.held_out[:4])
    assert np.abs(found[1] - found[0]).max() < 0.05  # the targets differ by 2


def test_threads_do_not_change_the_model(monkeypatch):
    monkeypatch.setattr(sparse, "_ENTRIES_A_TASK", 1000)
    design, _, sample, _ = problem(np.random.default_rng(1).integers(2, size=200))
    one, three = (tuned_readout(design.operators, sample, np.ones(2), threads).coef for threads in (1, 3))
    np.testing.assert_array_equal(one, three)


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
    relevance, evidence = Relevance(np.full((200, 1), 0.05), np.zeros(200, int), places, -np.ones_like(places)), []
    for _ in range(8):
        scaled = x * np.sqrt(relevance.variances.T)
        inverse = np.linalg.inv(scaled @ scaled.T + np.eye(100))
        evidence.append(np.linalg.slogdet(inverse)[1] - t @ inverse @ t)
        relevance.update((scaled.T @ inverse @ t[:, None]) ** 2, (inverse @ scaled * scaled).sum(axis=0)[:, None])
    by_place = np.sort(relevance.variances.reshape(20, 10).mean(axis=1))
    assert evidence[-1] > evidence[0] + 40
    assert relevance.variances[30:40].mean() == pytest.approx(by_place[-1])
    assert by_place[-1] > 10 * by_place[-2]
