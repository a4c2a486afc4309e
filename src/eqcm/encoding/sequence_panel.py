"""The registers for strings and lists of tokens."""

from itertools import product

import numpy as np

from eqcm.arrays import Ints
from eqcm.encoding.inputs import Sequences
from eqcm.encoding.questions import ABSENT, Questions
from eqcm.encoding.registers import COARSE, YES_NO, Draft, add_conjunctions, affirmed, some, tally
from eqcm.layout import View

_LONGEST_ALIGNED, _ENDS, _MOST_SINGLES = 1000, 3, 4000
# Sites, share of the index, and registers at size 1 that ask for symbols alone and that ask for a class.
_WINDOWS = ((2, 0.5, 400, 300), (3, 0.5, 500, 300), (4, 0.3, 300, 200))
_NEIGHBOURS, _SAMPLED = 1000, 500  # registers for adjacent symbols in place, and the rows that choose them
_EVENNESS = 0.5  # a rare run of symbols says more, each time that it occurs, than a common one


def draft_for_sequences(
    draft: Draft, questions: Questions, rows: Sequences, size: float, rng: np.random.Generator
) -> None:
    """Registers at fixed positions, and windows that slide. `rows.codes` are the panel's own codes."""
    length = int(rows.lengths[0])
    aligned = not np.ptp(rows.lengths) and 0 < length <= _LONGEST_ALIGNED
    positions = np.arange(length) if aligned else np.arange(-_ENDS, _ENDS)
    cells = _at(rows, np.arange(len(rows))[:, None], positions + (positions < 0) * rows.lengths[:, None])
    fixed, sliding = (1.0, 0.5) if aligned else (0.15, 1.0)

    seen = np.zeros((len(positions), questions.answers.shape[1]), np.float32)
    seen[np.arange(len(positions)), cells] = 1
    for kind, levels in (("symbol", YES_NO), ("class", YES_NO), ("scale", COARSE)):
        asked = questions.of_kind(kind)
        place, which = some(np.argwhere(seen @ (questions.answers[asked].T > -1)), _MOST_SINGLES, rng).T
        draft.add(View(f"{kind} in place", 1, levels, fixed), asked[which], positions[place])
        view = View(f"{kind} anywhere", 1, levels, sliding / 2, _EVENNESS, literal=kind == "symbol")
        draft.add(view, asked, 0, sliding=True)

    if aligned:
        asked = questions.of_kind("symbol", "class")
        candidates, odds = np.broadcast_to(asked, (length, len(asked))), np.ones(len(questions.texts))
        for sites, count in ((2, 300), (3, 200)):
            view = View(f"{sites} answers in place", sites, YES_NO, 0.1)
            add_conjunctions(draft, view, round(count * size), cells, candidates, questions.answers, odds, rng)
        symbols = _literal(questions, cells[:_SAMPLED])
        starts = np.tile(np.arange(length - 1), len(symbols))
        seen_pairs = np.column_stack([symbols[:, :-1].ravel(), symbols[:, 1:].ravel(), starts])
        pairs, _ = tally(seen_pairs, round(_NEIGHBOURS * size), rng)
        view = View("2 neighbours in place", 2, YES_NO, 0.4, literal=True)
        draft.add(view, pairs[:, :2], pairs[:, 2:] + np.arange(2))
    else:  # whether a position lies past the end tells the length
        lengths = np.unique(np.quantile(rows.lengths, np.arange(1, 12) / 12, method="lower"))
        draft.add(View("length", 1, YES_NO, 0.1), np.repeat(questions.of_kind("absent"), len(lengths)), lengths)
    if len(rows.codes):
        _add_windows(draft, questions, rows, sliding, size, rng)


def _add_windows(
    draft: Draft, questions: Questions, rows: Sequences, share: float, size: float, rng: np.random.Generator
) -> None:
    kinds = questions.kinds
    odds = np.select([kinds == "symbol", kinds == "scale"], [0.3, 0], 1.0)
    for sites, weight, most, most_mixed in _WINDOWS:
        most, most_mixed, window = round(most * size), round(most_mixed * size), np.arange(sites)
        owners = rows.offsets.searchsorted(rng.integers(len(rows.codes), size=12 * most), side="right") - 1
        starts = rng.integers(np.maximum(rows.lengths[owners] - sites + 3, 1)) - 1
        codes = _at(rows, owners[:, None], starts[:, None] + window)
        asked, _ = tally(_literal(questions, codes), most, rng)
        view = View(f"{sites} symbols", sites, YES_NO, share * weight, _EVENNESS, literal=True)
        draft.add(view, asked, window, sliding=True)
        if (kinds == "class").any():
            drawn = affirmed(questions.answers, np.arange(len(kinds)), odds, codes[: 4 * most_mixed], rng)
            asked, _ = tally(drawn[(kinds[drawn] == "class").any(axis=1)], most_mixed, rng)
            view = View(f"{sites} classes", sites, YES_NO, share * weight / 2, _EVENNESS)
            draft.add(view, asked, window, sliding=True)
    # Residues three or four apart lie on one side of a helix, and those two apart on one side of a sheet.
    if pairs := list(product(questions.of_kind("scale"), range(1, 5))):
        scale, gap = np.array(pairs).T
        view = View("a scale at two places", 2, COARSE, share * 0.15)
        draft.add(view, np.column_stack([scale, scale]), np.column_stack([0 * gap, gap]), sliding=True)


def _literal(questions: Questions, codes: Ints) -> Ints:
    """The question that only this symbol affirms. Those questions are in the order of their codes."""
    return np.append(-1, questions.of_kind("absent", "symbol"))[codes]


def _at(rows: Sequences, owners: Ints, positions: Ints) -> Ints:
    inside = (positions >= 0) & (positions < rows.lengths[owners])
    return np.append(rows.codes, ABSENT)[np.where(inside, rows.offsets[owners] + positions, -1)]
