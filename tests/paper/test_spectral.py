import numpy as np
import pytest

from eqcm import presets, spectrum
from eqcm.paper.experiments import draw
from eqcm.paper.saturation import COUNTS, lightest_first, saturation
from eqcm.paper.words import WordLists


def name(number):
    flips, signs = divmod(number, 128)
    axes = ["IZXY"[2 * (flips >> bit & 1) + (signs >> bit & 1)] for bit in range(6, -1, -1)]
    return " ".join(f"{axis}{site}" for site, axis in enumerate(axes) if axis != "I") or "I"


def test_the_saturation_curve_is_the_classifier_with_those_observables():
    sample, column = draw(WordLists.read(), 0, 0).samples["english"], 5
    names = list(map(name, lightest_first(np.random.default_rng(3))[: COUNTS[column]].tolist()))
    assert [len(name.split()) for name in names] == [1] * 22 + [2] * 42
    model = presets.ising().set_params(features__observables=names).fit(sample.train, sample.train_labels)
    found, curve = spectrum(model), saturation(presets.ising(), [sample], seed=3)
    accuracies = model.score(sample.train, sample.train_labels), model.score(sample.test, sample.test_labels)
    expected = [*accuracies, found.radius, found.radius_bound, found.semicircle_distance()]
    assert [values[0, column] for values in curve] == pytest.approx(expected, rel=1e-4)
