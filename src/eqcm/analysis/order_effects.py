"""Questions asked one after another, each collapsing the state (Sec. 2)."""

import math
import reprlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eqcm import checks
from eqcm.arrays import Floats
from eqcm.physics.max_entropy import Operator, declare, dense
from eqcm.physics.operators import density_matrix

MAX_SEQUENCES = 2**16
_NEVER = 1e-14


class Answers(NamedTuple):
    """`probabilities[i, j, ...]` is that of hearing `outcomes[0][i]`, then `outcomes[1][j]`, and so on.

    A question's outcomes are its distinct eigenvalues, descending: +1 ("yes") and -1 for a Pauli string.
    """

    outcomes: tuple[Floats, ...]
    probabilities: Floats

    @property
    def means(self) -> Floats:
        """Each question's mean answer, in the context of those before it."""
        tables = (np.moveaxis(self.probabilities, turn, -1) for turn in range(len(self.outcomes)))
        return np.array([(table @ values).sum() for table, values in zip(tables, self.outcomes, strict=True)])


class OrderEffect(NamedTuple):
    """Two questions A and B in both orders. In each table, rows are A's outcomes and columns are B's."""

    outcomes: tuple[Floats, ...]
    a_first: Floats
    b_first: Floats

    @property
    def size(self) -> float:
        """The total variation distance between the tables: 0 if the order does not matter, and at most 1."""
        return float(np.abs(self.a_first - self.b_first).sum() / 2)

    @property
    def shifts(self) -> tuple[float, float]:
        """How much the mean answers to A and to B move when the other question is asked before."""
        a, b = Answers(self.outcomes, self.b_first - self.a_first).means
        return float(a), float(-b)


def ask(state: ArrayLike, questions: Sequence[Operator]) -> Answers:
    """The probability of every sequence of answers, with collapse after each (the Lüders rule).

    `state` is a vector or a density matrix. A question is a Pauli string, a `PauliSum` or a Hermitian matrix.
    """
    factor = _factor(state)
    if isinstance(questions, str) or not np.iterable(questions) or not len(questions):
        raise ValueError(f"questions must be a list such as ['X0', 'Z0']; got {reprlib.repr(questions)}.")
    outcomes, spaces = zip(*(_eigenspaces(question, len(factor)) for question in questions), strict=True)
    shape = tuple(map(len, outcomes))
    if math.prod(shape) > MAX_SEQUENCES:
        raise ValueError(
            f"These questions have {math.prod(shape):,} sequences of answers, and the limit is {MAX_SEQUENCES:,}. "
            "Ask fewer, or follow one sequence with collapse()."
        )
    return Answers(outcomes, np.fromiter(_branches(factor, spaces), float).reshape(shape))


def order_effect(state: ArrayLike, a: Operator, b: Operator) -> OrderEffect:
    """Ask `a` then `b`, and `b` then `a`."""
    return OrderEffect(*ask(state, [a, b]), ask(state, [b, a]).probabilities.T)


def collapse(state: ArrayLike, question: Operator, answer: float) -> NDArray[Any]:
    """The density matrix after `question` was given `answer`, one of its eigenvalues."""
    factor = _factor(state)
    outcomes, spaces = _eigenspaces(question, len(factor))
    nearest = np.abs(outcomes - checks.number("answer", answer)).argmin()
    if abs(outcomes[nearest] - answer) > 1e-6 * np.abs(outcomes).max():
        raise ValueError(f"answer must be one of the outcomes {reprlib.repr(outcomes.tolist())}; got {answer!r}.")
    after = spaces[nearest] @ (spaces[nearest].conj().T @ factor)
    if (probability := np.vdot(after, after).real) < _NEVER:
        raise ValueError(f"This state never gives answer={answer!r}. See ask() for the answers that it can give.")
    return after @ after.conj().T / probability


def _factor(state: ArrayLike) -> NDArray[Any]:
    """F with rho = F F^dagger, so that a pure state stays one column."""
    weights, vectors = np.linalg.eigh(density_matrix("state", state))
    return vectors[:, weights > _NEVER] * np.sqrt(weights[weights > _NEVER])


def _eigenspaces(question: Operator, size: int) -> tuple[Floats, list[NDArray[Any]]]:
    sites = size.bit_length() - 1
    negated, vectors = np.linalg.eigh(-dense(declare("questions", question, sites), range(sites)))
    cuts = 1 + np.flatnonzero(np.diff(negated) > 1e-10 * np.abs(negated).max())
    outcomes = [float(f"{0 - equal.mean():.13g}") for equal in np.split(negated, cuts)]
    return np.array(outcomes), np.split(vectors, cuts, axis=1)


def _branches(factor: NDArray[Any], questions: Sequence[list[NDArray[Any]]]) -> Iterator[float]:
    for space in questions[0]:
        amplitudes = space.conj().T @ factor
        if len(questions) == 1:
            yield np.vdot(amplitudes, amplitudes).real
        else:
            yield from _branches(space @ amplitudes, questions[1:])
