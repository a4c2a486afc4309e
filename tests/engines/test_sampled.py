import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqcm import GOE, Circuits, QuantumFeatures, Refusal, Sampled, presets
from eqcm.engines.shots import settings
from eqcm.paper.words import WordLists
from eqcm.physics import PauliString, WeakMeasurements
from eqcm.physics.observables import observable_strings


def patterns(count, sites=4, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, sites))


def measured(z, engine, **machine):
    """The deviations from the exact values, and the standard errors, without the identity."""
    exact = QuantumFeatures(tau=2.0, **machine).fit_transform(z)
    found = QuantumFeatures(engine=engine, tau=2.0, **machine).fit_measure(z)
    assert found.sampled
    return (found.values - exact)[:, :-1], found.error[:, :-1]


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("family", ["local", "extended"])
@pytest.mark.parametrize("sites", [2, 7, 60])
def test_the_papers_families_take_three_settings(family, sites):
    assert settings.grouped(observable_strings(family, sites), sites) == [axis * sites for axis in "XYZ"]


def test_all_pairs_on_four_sites_take_the_nine_settings_of_an_orthogonal_array():
    strings = [PauliString(a + b, pair) for pair in itertools.combinations(range(4), 2) for a in "XYZ" for b in "XYZ"]
    assert len(settings.grouped(strings, 4)) == 9


@given(st.sets(st.text("IXYZ", min_size=5, max_size=5), min_size=1, max_size=25), st.sampled_from([None, 1, 6]))
def test_every_observable_is_covered_by_just_the_settings_that_agree_with_it(words, shadows):
    words = sorted(words)
    strings = [PauliString(w.replace("I", ""), tuple(k for k, axis in enumerate(w) if axis != "I")) for w in words]
    chosen = settings.choose(strings, 5, shadows, seed=0)
    agree = [[all(a in ("I", b) for a, b in zip(w, name, strict=True)) for w in words] for name in chosen.names]
    assert chosen.covers.toarray().tolist() == agree
    assert np.any(agree, axis=0).all()


def test_the_shot_error_falls_as_one_over_the_root_of_the_shots():
    shots = np.array([10, 100, 1000, 10_000, 100_000])
    errors = [rms(measured(patterns(40), Sampled(int(count)))[0]) for count in shots]
    assert np.polyfit(np.log(shots), np.log(errors), 1)[0] == pytest.approx(-0.5, abs=0.02)


@pytest.mark.parametrize(
    ("engine", "machine"),
    [
        (Sampled(200), {}),
        (Sampled(200), {"hamiltonian": GOE(), "observables": "extended"}),
        (Sampled(200), {"initial_state": np.full(16, 0.25)}),
        (Sampled(1, shadows=400), {}),
        (Sampled(50, shadows=5), {"observables": "extended"}),
    ],
)
def test_standard_errors_are_the_true_spread(engine, machine):
    deviations, errors = measured(patterns(100), engine, **machine)
    assert rms(deviations) / rms(errors) == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("shadows", [2, 30])
def test_shadows_are_unbiased_even_when_few(shadows):
    z, names = [[1.0, -1.0, 0.6]], ["X0", "Y1", "Z2", "X0 Y1", "Z0 Z1", "Y0 Z2", "Z0 Z1 Z2", "X0 Y1 Z2", "I"]
    exact = QuantumFeatures(tau=0.4, observables=names).fit_transform(z)[0]
    machines = (QuantumFeatures(tau=0.4, observables=names, engine=Sampled(2, s, shadows)) for s in range(200))
    found = np.array([features.fit_transform(z)[0] for features in machines])
    assert (np.abs(found.mean(axis=0) - exact) <= 4 * found.std(axis=0) / np.sqrt(200) + 1e-12).all()
    assert np.abs(exact[:-1]).max() > 0.5


def test_values_are_means_of_whole_outcomes_with_the_states_correlations():
    bell = np.array([1, 0, 0, 1]) / np.sqrt(2)
    features = QuantumFeatures(tau=0, initial_state=bell, engine=Sampled(7))
    found = dict(zip(features.fit([[1, 1]]).get_feature_names_out(), features.transform([[1, 1]])[0], strict=True))
    assert (found["X0 X1"], found["Y0 Y1"], found["Z0 Z1"]) == (1, -1, 1)
    assert found["Z0"] == found["Z1"]
    assert round(7 * found["Z0"]) % 2 == 1


def test_shots_that_all_agree_still_have_an_error():
    found = QuantumFeatures(tau=0, observables=["Z0", "Z1"], engine=Sampled(100)).fit_measure([[1, -1]])
    assert found.values.tolist() == [[1, -1]]
    assert (found.error > 0.01).all()


@pytest.mark.parametrize("engine", [Sampled(100), Circuits(steps=2, shots=100)])
def test_noise_is_independent_across_patterns_settings_times_and_draws(engine):
    # Nearly the same fully mixed state every time, so that shared draws would give equal outcomes.
    z = 1e-9 * patterns(400, sites=2)
    features = QuantumFeatures(tau=[0.0, 1e-9], observables=["X0", "Y0", "Z0"], engine=engine)
    training, prediction = features.fit_transform(z), features.transform(z)
    correlations = np.corrcoef(np.hstack([training, prediction, np.roll(training, 1, axis=0)]).T)
    assert np.abs(correlations - np.eye(18)).max() < 0.2


@pytest.mark.parametrize("engine", [Sampled(100), Circuits(steps=2, shots=100)])
def test_a_rows_noise_does_not_depend_on_its_batch(engine):
    z = patterns(6)
    features = QuantumFeatures(tau=1.0, engine=engine).fit(z)
    assert np.array_equal(features.transform(z)[4], features.transform(z[[4, 1]])[0])
    assert not np.array_equal(features.transform(z), features.set_params(engine__seed=1).transform(z))


def test_the_penalty_for_shot_variance_keeps_the_papers_accuracy_at_100_shots():
    lists, gaps = WordLists.read(), []
    for seed in range(6):
        words = lists.draw("english", np.random.default_rng(seed))
        models = (presets.ising().set_params(features__engine=engine) for engine in ("auto", Sampled(100, seed)))
        exact, noisy = (m.fit(words.train, words.train_labels).score(words.test, words.test_labels) for m in models)
        gaps.append(noisy - exact)
    assert np.mean(gaps) > -0.015


@pytest.mark.parametrize("bad", [{"shots": 0}, {"shots": 1.5}, {"seed": -1}, {"shadows": 0}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Sampled(**bad)


def test_what_cannot_be_sampled_is_refused():
    with pytest.raises(Refusal, match="whole states"):
        QuantumFeatures(engine=Sampled()).fit_transform(np.ones((1, 80)))
    with pytest.raises(Refusal, match="weak measurements"):
        QuantumFeatures(engine=Sampled(), weak=WeakMeasurements()).fit_transform(np.ones((1, 3)))
