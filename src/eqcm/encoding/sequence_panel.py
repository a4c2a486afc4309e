"""The registers for strings and lists of tokens."""

from itertools import product

import numpy as np

from eqcm.encoding.inputs import Sequences
from eqcm.encoding.questions import ABSENT, Questions
from eqcm.encoding.registers import COARSE, YES_NO, Draft, Ints, add_conjunctions, affirmed, some, tally
from eqcm.layout import View

_LONGEST_ALIGNED, _ENDS, _MOST_SINGLES = 1000, 3, 4000
T = dict(
    pa=1,
    pe=0.15,
    ps=0.5,
    s1=0.5,
    one=1,
    cls=1,
    scale=1,
    pw=0,
    spw=0.5,
    sr=0.1,
    SR=(500, 300),
    G=(400, 500, 300),
    GC=(300, 300, 200),
    gp=(0.5, 0.5, 0.3),
    gc=0.5,
    mix=0.3,
    gg=0.15,
    ln=0.1,
)


def draft_for_sequences(
    draft: Draft, questions: Questions, rows: Sequences, size: float, rng: np.random.Generator
) -> None:
    """Registers at fixed positions, and windows that slide. `rows.codes` are the panel's own codes."""
    length = int(rows.lengths[0])
    aligned = not np.ptp(rows.lengths) and 0 < length <= _LONGEST_ALIGNED
    positions = np.arange(length) if aligned else np.arange(-_ENDS, _ENDS)
    cells = _at(rows, np.arange(len(rows))[:, None], positions + (positions < 0) * rows.lengths[:, None])
    fixed, sliding = (T["pa"], T["ps"]) if aligned else (T["pe"], 1.0)

    seen = np.zeros((len(positions), questions.answers.shape[1]), np.float32)
    seen[np.arange(len(positions)), cells] = 1
    for kind, levels, share in (
        ("symbol", YES_NO, T["one"]),
        ("class", YES_NO, T["cls"]),
        ("scale", COARSE, T["scale"]),
    ):
        asked = questions.of_kind(kind)
        place, which = some(np.argwhere(seen @ (questions.answers[asked].T > -1)), _MOST_SINGLES, rng).T
        draft.add(View(f"{kind} in place", 1, levels, fixed * share, T["pw"]), asked[which], positions[place])
        draft.add(View(f"{kind} anywhere", 1, levels, sliding * share * T["s1"], T["spw"]), asked, 0, sliding=True)

    if aligned:
        asked = questions.of_kind("symbol", "class")
        candidates, odds = np.broadcast_to(asked, (length, len(asked))), np.ones(len(questions.texts))
        for sites, count in zip((2, 3), T["SR"], strict=True):
            view = View(f"{sites} answers in place", sites, YES_NO, T["sr"])
            add_conjunctions(draft, view, round(count * size), cells, candidates, questions.answers, odds, rng)
    else:  # whether a position lies past the end tells the length
        lengths = np.unique(np.quantile(rows.lengths, np.arange(1, 12) / 12, method="lower"))
        draft.add(View("length", 1, YES_NO, T["ln"]), np.repeat(questions.of_kind("absent"), len(lengths)), lengths)
    if len(rows.codes):
        _add_windows(draft, questions, rows, sliding, size, rng)


def _add_windows(
    draft: Draft, questions: Questions, rows: Sequences, share: float, size: float, rng: np.random.Generator
) -> None:
    kinds = questions.kinds
    literal = questions.of_kind("absent", "symbol")  # in the order of their codes
    odds = np.select([kinds == "symbol", kinds == "scale"], [T["mix"], 0], 1.0)
    for sites, weight, most, most_mixed in zip((2, 3, 4), T["gp"], T["G"], T["GC"], strict=True):
        most, most_mixed, window = round(most * size), round(most_mixed * size), np.arange(sites)
        owners = rows.offsets.searchsorted(rng.integers(len(rows.codes), size=12 * most), side="right") - 1
        starts = rng.integers(np.maximum(rows.lengths[owners] - sites + 3, 1)) - 1
        codes = _at(rows, owners[:, None], starts[:, None] + window)
        asked, _ = tally(np.append(-1, literal)[codes], most, rng)
        draft.add(View(f"{sites} symbols", sites, YES_NO, share * weight, T["spw"]), asked, window, sliding=True)
        if (kinds == "class").any():
            drawn = affirmed(questions.answers, np.arange(len(kinds)), odds, codes[: 4 * most_mixed], rng)
            asked, _ = tally(drawn[(kinds[drawn] == "class").any(axis=1)], most_mixed, rng)
            view = View(f"{sites} classes", sites, YES_NO, share * weight * T["gc"], T["spw"])
            draft.add(view, asked, window, sliding=True)
    if pairs := list(product(questions.of_kind("scale"), range(1, 5))):
        scale, gap = np.array(pairs).T
        view = View("a scale at two places", 2, COARSE, share * T["gg"])
        draft.add(view, np.column_stack([scale, scale]), np.column_stack([0 * gap, gap]), sliding=True)


def _at(rows: Sequences, owners: Ints, positions: Ints) -> Ints:
    inside = (positions >= 0) & (positions < rows.lengths[owners])
    return np.append(rows.codes, ABSENT)[np.where(inside, rows.offsets[owners] + positions, -1)]
