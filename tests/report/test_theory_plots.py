import numpy as np
import pytest
from matplotlib.figure import Figure

from eqcm import GOE, QuantumFeatures, presets, spectrum
from eqcm.analysis.diagnostics import entanglement, feature_spread
from eqcm.analysis.level_statistics import level_spacing
from eqcm.analysis.order_effects import order_effect
from eqcm.report import reservoir_plots, spectrum_plots

WORDS = ["".join(word) for word in np.random.default_rng(0).choice(list("aebc"), (30, 4))]
LABELS = ["$\\open$" if word[-1] in "ae" else "_closed" for word in WORDS]


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_running_index_ends_at_each_classs_mean_and_labels_stay_text(ax):
    model = presets.ising().fit(WORDS, LABELS)
    spectrum_plots.plot_running_index(ax, spectrum(model), WORDS, LABELS).figure.draw_without_rendering()
    index = model.decision_function(WORDS)
    means = [index[np.array(LABELS) == label].mean() for label in model.classes_]
    assert [line.get_ydata()[-1] for line in ax.lines[:2]] == pytest.approx(means, abs=1e-6)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == model.classes_.tolist()


def test_both_spacing_laws_are_densities(ax):
    reservoir_plots.plot_level_spacing(ax, level_spacing(QuantumFeatures(GOE()), np.zeros(5)))
    assert [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in ax.lines] == pytest.approx([1, 1], abs=1e-3)


def test_entanglement_is_drawn_in_the_order_of_time(ax):
    reservoir_plots.plot_entanglement(ax, entanglement(QuantumFeatures(), [1, -1], [2, 0, 1]))
    assert ax.lines[0].get_xydata()[0] == pytest.approx([0, 0], abs=1e-6)


def test_only_directions_that_vary_are_drawn(ax):
    reservoir_plots.plot_feature_spread(ax, feature_spread(QuantumFeatures(), [[1, 1], [1, -1], [-1, 1]]))
    assert ax.lines[0].get_xdata().tolist() == [1, 2]


def test_an_order_effect_shows_both_tables(ax):
    reservoir_plots.plot_order_effect(ax, order_effect([1, 0], "Z0", "X0"))
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([0.5, 0.5, 0, 0] + [0.25] * 4)
