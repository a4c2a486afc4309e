"""The user's words for the parts of an explanation, such as "position 7 is a vowel"."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eqcm.arrays import Ints
from eqcm.encoding.inputs import Column, Inputs, Sequences
from eqcm.encoding.shuffling import places_from_ends
from eqcm.estimators import presets
from eqcm.estimators.base import EQCM
from eqcm.layout import Layout, Question, StructuredLayout

_ENDS = 5


class Statement(NamedTuple):
    """An answer, such as "is not a vowel", and its question, "is a vowel"."""

    question: str
    answer: str


class Place(NamedTuple):
    """A position or column. `holding` is what one row has there; a column's questions are its own."""

    name: str
    holding: str = ""
    is_column: bool = False


LENGTH, _MIDDLE = Statement("length", ""), Place("the middle")
LOW, MIDDLING, HIGH, MISSING, AT_END = range(5)


def site_questions(model: EQCM, layout: Layout, block: int) -> tuple[Question | None, ...]:
    """What z = +1 affirms on each site."""
    if isinstance(layout, StructuredLayout):
        return layout.site_questions(block)
    by_vowels = set(getattr(model.encoder_, "symbols_", ())) == set(presets.VOWELS)
    return (Question(f"is not {'a vowel' if by_vowels else layout.blocks[block].question}"),) * layout.patterns.shape[1]


@lru_cache(maxsize=2**14)
def statements(question: Question) -> tuple[Statement, ...]:
    """What is said by a low, a middling and a high z, of an absent cell, and by a window that overhangs an end."""
    text = re.sub(r"^is (\W)$", r"is '\1'", question.text)
    if question.graded:
        # A column's z is 0 at its mean, which may lie near one end of its range.
        answers = [text.replace("high", g, 1) for g in ("low", "typical" if text == "is high" else "middling", "high")]
    else:
        opposites = (("is not ", "is "), ("is at most ", "is above "), ("is above ", "is at most "), ("is ", "is not "))
        opposite = next(
            (new + text.removeprefix(old) for old, new in opposites if text.startswith(old)), f"not: {text}"
        )
        answers = [opposite, "is unknown", text]
        text = opposite if text.startswith(("is not ", "is at most ")) else text
    return tuple(Statement(text, answer) for answer in (*answers, "is missing", "is at an end"))


def name(by: str, place: Place, statement: Statement) -> str:
    if by == "question":
        return f"{place.name} {statement.question}" if place.is_column else statement.question
    subject = f"{place.name} ({place.holding})" if place.holding else place.name
    if by == "position" or not statement.answer:
        return subject
    if statement.answer == f"is {place.holding}":
        subject = place.name
    return f"{'a symbol in the middle' if place == _MIDDLE else subject} {statement.answer}"


def places_of_row(inputs: Inputs, row: int, positions: Ints) -> tuple[Ints, list[Place]]:
    """Names for one row's positions, with what it holds there, and which name each of `positions` has."""
    if isinstance(inputs, Sequences):
        symbols = [repr(symbol) if re.fullmatch(r"\W", symbol) else symbol for symbol in inputs.symbols(row)]
        places = [Place(f"position {number}", symbol) for number, symbol in enumerate(symbols, start=1)]
    else:
        places = [Place(column.name, _cell(column, row), True) for column in inputs.columns]
    return positions % (len(places) + 1), [*places, Place("length", str(len(places)))]


def shared_places(inputs: Inputs, rows: Ints, positions: Ints) -> tuple[Ints, list[Place]]:
    """The same for many rows. Ragged sequences are lined up at both ends."""
    if not isinstance(inputs, Sequences):
        places = [Place(column.name, is_column=True) for column in inputs.columns]
    elif not np.ptp(inputs.lengths):
        places = [Place(f"position {number + 1}") for number in range(inputs.lengths[0])]
    else:
        last = [f"position {number} from the end" for number in range(_ENDS, 1, -1)] + ["the last position"]
        places = list(map(Place, [*(f"position {number + 1}" for number in range(_ENDS)), _MIDDLE.name, *last]))
        outer = np.append(places_from_ends(inputs.offsets, _ENDS), 0)[inputs.offsets[rows] + positions]
        positions = np.select([positions < 0, outer == 0, outer > 0], [-1, _ENDS, outer - 1], len(places) + outer)
    return positions % (len(places) + 1), [*places, Place("length")]


def _cell(column: Column, row: int) -> str:
    value = column.values[row]
    return "missing" if np.isnan(value) else f"{value:g}" if column.kind == "number" else column.levels[int(value)]
