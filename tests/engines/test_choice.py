import numpy as np
import pytest

from eqcm import GOE, MatrixProduct, PauliSum, QuantumFeatures, Refusal, jit, resources
from eqcm.engines.base import Cost


def signs(rows, sites):
    return np.random.default_rng(0).choice([-1.0, 1.0], (rows, sites))


@pytest.mark.parametrize(
    ("arguments", "z", "expected"),
    [
        ({}, signs(8, 14), "chebyshev"),
        ({}, 0.8 * signs(8, 10), "chebyshev"),
        ({}, np.vstack([signs(200, 10), np.zeros(10)]), "chebyshev"),
        ({"hamiltonian": PauliSum({"I": 2e4, "X0": 1}), "tol": 1e-6}, signs(10, 9), "chebyshev"),
        ({"hamiltonian": GOE()}, signs(64, 8), "batched"),
        ({"hamiltonian": GOE()}, 0.8 * signs(64, 6), "dense"),
        ({"tau": 1e5, "tol": 1e-6}, signs(8, 7), "dense"),
        ({"tol": 1e-3}, signs(2, 60), "mps"),
    ],
)
def test_auto_picks_the_engine_that_suits(arguments, z, expected):
    plan = QuantumFeatures(**arguments).plan(z)
    assert plan.engine.name == expected
    assert plan.cost.seconds > 0
    assert f"{expected}: about" in str(plan)


def test_one_mixed_row_does_not_set_the_cost_of_the_pure_ones():
    pure, mixed = signs(200, 10), np.zeros((1, 10))
    for engine in ("chebyshev", "dense"):
        seconds = [QuantumFeatures(engine=engine).plan(z).cost.seconds for z in (pure, mixed, np.vstack([pure, mixed]))]
        assert 0.9 < seconds[2] / (seconds[0] + seconds[1]) < 3


def test_auto_moves_on_when_an_engine_refuses_in_mid_run(monkeypatch):
    def refuse(self, job):
        raise Refusal("too entangled")

    z = signs(2, 6)
    exact = QuantumFeatures(engine="dense").fit_transform(z)
    monkeypatch.setattr(MatrixProduct, "cost", lambda self, job: Cost(seconds=1e-9, bytes=1))
    monkeypatch.setattr(MatrixProduct, "run", refuse)
    np.testing.assert_allclose(QuantumFeatures().fit_transform(z), exact, atol=1e-8)
    with pytest.raises(Refusal, match="too entangled"):
        QuantumFeatures(engine="mps").fit_transform(z)


def test_a_request_past_the_memory_is_refused_with_the_ways_out(monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 10**9)
    with pytest.raises(Refusal, match=r"(?s)needs 2\.\d GB of memory, and 1\.0 GB is available.*Ways out"):
        QuantumFeatures(engine="chebyshev").fit_transform(signs(1, 26))


@pytest.mark.parametrize(("limit", "key"), [("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss")])
def test_the_limit_of_an_enclosing_control_group_counts(monkeypatch, tmp_path, limit, key):
    (tmp_path / "job" / "step").mkdir(parents=True)
    (tmp_path / "membership").write_text("0::/job/step\n")
    (tmp_path / "job" / "step" / limit).write_text("max\n")
    (tmp_path / "job" / limit).write_text("5000\n")
    (tmp_path / "job" / "memory.stat").write_text(f"file 3000\n{key} 1000\n")
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources, "_CONTROL_GROUPS", [(tmp_path, *rest) for _, *rest in resources._CONTROL_GROUPS])
    assert resources.available_memory() == 4000


def test_a_kernel_runs_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # Numba finds no cache folder for it, as on a read-only install
    assert jit.kernel(namespace["double"])(21) == 42
