"""The user's words for the parts of an explanation, such as "position 7 is a vowel"."""

from typing import NamedTuple

import numpy as np

from eqcm.analysis.attribution import Codes
from eqcm.encoding.inputs import Column, Inputs, Sequences
from eqcm.encoding.shuffling import places_from_ends
from eqcm.estimators import presets
from eqcm.estimators.base import EQCM
from eqcm.layout import Layout, Placements

LENGTH = 0  # the number of the statement about a row's length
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


class Wording:
    """Numbers the statements that a model makes about a batch of inputs."""

    def __init__(self, model: EQCM, layout: Layout) -> None:
        self.model, self.layout = model, layout
        self.known = {Statement("length", ""): LENGTH}

    def statements(self, block: int, placed: Placements) -> tuple[Codes, Codes]:
        """For each site of each register, the position that it speaks of, and the number of what it says."""
        symbols = self.model.encoder_.symbols_
        what = "a vowel" if set(symbols) == set(presets.VOWELS) else self.layout.blocks[block].question
        numbers = [
            self.known.setdefault(Statement(f"is {what}", f"is {no}{what}"), len(self.known)) for no in ("", "not ")
        ]
        return placed.positions, np.where(self.layout.patterns[placed.patterns] < 0, *numbers)


def name(by: str, place: Place, statement: Statement) -> str:
    if by == "question":
        return f"{place.name} {statement.question}" if place.is_column else statement.question
    subject = f"{place.name} ({place.holding})" if place.holding else place.name
    return subject if by == "position" else f"{subject} {statement.answer}".strip()


def places_of_row(inputs: Inputs, row: int, positions: Codes) -> tuple[Codes, list[Place]]:
    """Names for one row's positions, with what it holds there, and which name each of `positions` has."""
    if isinstance(inputs, Sequences):
        symbols = [symbol if symbol.strip() else repr(symbol) for symbol in inputs.symbols(row)]
        places = [Place(f"position {number}", symbol) for number, symbol in enumerate(symbols, start=1)]
    else:
        places = [Place(column.name, _cell(column, row), True) for column in inputs.columns]
    return positions % (len(places) + 1), [*places, Place("length", str(len(places)))]


def shared_places(inputs: Inputs, rows: Codes, positions: Codes) -> tuple[Codes, list[Place]]:
    """The same for many rows. Ragged sequences are lined up at both ends."""
    if not isinstance(inputs, Sequences):
        places = [Place(column.name, is_column=True) for column in inputs.columns]
    elif not np.ptp(inputs.lengths):
        places = [Place(f"position {number + 1}") for number in range(inputs.lengths[0])]
    else:
        last = [f"position {number} from the end" for number in range(_ENDS, 1, -1)] + ["the last position"]
        places = list(map(Place, [*(f"position {number + 1}" for number in range(_ENDS)), "the middle", *last]))
        outer = np.append(places_from_ends(inputs.offsets, _ENDS), 0)[inputs.offsets[rows] + positions]
        positions = np.select([positions < 0, outer == 0, outer > 0], [-1, _ENDS, outer - 1], len(places) + outer)
    return positions % (len(places) + 1), [*places, Place("length")]


def _cell(column: Column, row: int) -> str:
    value = column.values[row]
    return "missing" if np.isnan(value) else f"{value:g}" if column.kind == "number" else column.levels[int(value)]
