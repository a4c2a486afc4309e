import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqcm import PauliSum, max_entropy_state
from eqcm.analysis.order_effects import ask, collapse, order_effect


def test_a_question_between_two_others_erases_the_first_answer():
    np.testing.assert_allclose(ask([1, 0], ["Z0", "Z0"]).probabilities, [[1, 0], [0, 0]])
    answers = ask([1, 0], ["Z0", "X0", "Z0"])
    np.testing.assert_allclose(answers.probabilities, [np.full((2, 2), 0.25), np.zeros((2, 2))], atol=1e-15)
    np.testing.assert_allclose(answers.means, [1, 0, 0], atol=1e-15)
    assert answers.outcomes[1].tolist() == [1, -1]


@given(st.floats(0, np.pi))
def test_two_axes_at_an_angle(angle):
    c, s = np.cos(angle / 2) ** 2, np.sin(angle / 2) ** 2
    effect = order_effect([1, 0], "Z0", PauliSum({"Z0": np.cos(angle), "X0": np.sin(angle)}))
    np.testing.assert_allclose(effect.a_first, [[c, s], [0, 0]], atol=1e-12)
    np.testing.assert_allclose(effect.b_first, [[c * c, s * s], [c * s, s * c]], atol=1e-12)
    assert effect.size == pytest.approx(2 * c * s, abs=1e-12)
    assert effect.shifts == pytest.approx((-(np.sin(angle) ** 2), 0), abs=1e-12)


@given(st.integers(0, 1000))
def test_the_chance_of_agreeing_answers_never_depends_on_the_order(seed):
    rng = np.random.default_rng(seed)
    bases = np.linalg.qr(rng.normal(size=(3, 8, 8, 2)) @ [1, 1j])[0]
    rho, a, b = (
        (basis * values) @ basis.conj().T
        for basis, values in zip(bases, [rng.dirichlet(np.ones(8)), np.arange(8) < 3, np.arange(8) < 5], strict=True)
    )
    effect = order_effect(rho, a, b)
    assert effect.size > 1e-4
    assert np.trace(effect.a_first) == pytest.approx(np.trace(effect.b_first))
    assert effect.a_first[0, 0] == pytest.approx(np.trace(b @ a @ rho @ a).real)


def test_commuting_questions_have_no_order_effect():
    state = max_entropy_state({"X0": 0.3, "Z0 Z1": 0.6, "Y1": 0.2}, sites=2)
    assert order_effect(state, "X0 X1", "Z0 Z1").size < 1e-12


def test_collapse_keeps_coherence_within_the_answers_subspace():
    bell = np.array([1, 0, 0, 1]) / 2**0.5
    np.testing.assert_allclose(collapse(np.full(4, 0.5), "Z0 Z1", 1), np.outer(bell, bell), atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ask([1, 0], "Z0"), "questions must be a list"),
        (lambda: ask([1, 1], ["Z0"]), "unit vector"),
        (lambda: ask([1, 0], ["Z1"]), "questions names 'Z1'"),
        (lambda: ask([1, 0], ["Z0"] * 30), "limit"),
        (lambda: collapse([1, 0], "Z0", -1), "never gives"),
        (lambda: collapse([1, 0], "Z0", 0), "one of the outcomes"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
