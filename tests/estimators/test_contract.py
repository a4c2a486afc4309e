import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from eqcm import EQCMClassifier, EQCMRegressor, Panel, QuantumFeatures
from eqcm.encoding import Encoder
from eqcm.encoding.reading import read_inputs
from eqcm.layout import Block, Layout, Placements


class ColumnLayout(Layout):
    def __init__(self, levels):
        self.levels, self.n_rows = levels, len(levels)
        self.patterns = np.linspace(-1, 1, 9)[:, None]
        self.blocks = tuple(Block("size", str(i)) for i in range(levels.shape[1]))

    def placements(self, block):
        rows = np.arange(self.n_rows)
        return Placements(rows, self.levels[:, block], np.full((len(rows), 1), block), np.ones(len(rows)))


class OneQubitPerColumn(Encoder):
    """The least that a user's own encoder must do."""

    def fit(self, X, y=None, sample_weight=None):
        self.ranges_ = [(np.nanmin(c.values), np.nanmax(c.values)) for c in read_inputs(X).columns]
        return self

    def encode(self, X):
        pairs = zip(read_inputs(X).columns, self.ranges_, strict=True)
        levels = [np.digitize(c.values, np.linspace(*ends, 10)[1:-1]) for c, ends in pairs]
        return ColumnLayout(np.column_stack(levels))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [EQCMClassifier, EQCMRegressor])
def test_scikit_learns_checks_pass(kind):
    model = kind(Panel(size=0.1))  # the default model with fewer registers, which fits several times faster
    results = check_estimator(model, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(r["status"] == "passed" for r in results) >= 50
    check_dataframe_column_names_consistency(kind.__name__, model)


def test_a_users_own_encoder():
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = EQCMClassifier(OneQubitPerColumn(), QuantumFeatures(tau=0.3, observables=["Z0"]))
    assert model.fit(X[:100], X[:100, 1] > 0).score(X[100:], X[100:, 1] > 0) > 0.85
