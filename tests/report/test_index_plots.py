from itertools import product

import numpy as np
from matplotlib.figure import Figure

from eqcm import presets
from eqcm.report.index_plots import plot_confusion, plot_index, plot_weights

WORDS = ["".join(letters) for letters in product("ab", repeat=4)]


def test_one_register_shows_every_weight_by_family():
    model = presets.goe().fit(WORDS, [word[0] for word in WORDS])
    ax = plot_weights(Figure().subplots(), model)
    assert [bar.get_height() for bar in ax.patches] == model.coef_[0].tolist()
    assert [text.get_text() for text in ax.get_xticklabels()] == ["X", "Y", "Z", "XX", "YY", "ZZ", "Z runs", "I"]


def test_labels_that_look_like_broken_formulas_are_drawn_as_text():
    classes = [r"$\oops{$", "_hidden", "c"]
    labels = [classes[min(word.count("a"), 2)] for word in WORDS]
    model, figure = presets.ising().fit(WORDS, labels), Figure()
    weights, index, confusion = figure.subplots(1, 3)
    plot_weights(weights, model, largest=5)
    plot_index(index, model.decision_function(WORDS)[:, 0], labels)
    plot_confusion(confusion, np.eye(3), classes)
    figure.draw_without_rendering()
    assert [abs(bar.get_width()) for bar in weights.patches] == sorted(np.abs(model.coef_).ravel())[::-1][:5]
    assert [text.get_text() for text in index.get_legend().get_texts()] == classes
    assert [steps.get_data().values.sum() for steps in index.patches] == [1, 4, 11]
