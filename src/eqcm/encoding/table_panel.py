"""The registers for a table."""

import numpy as np

from eqcm.encoding.questions import Questions
from eqcm.encoding.registers import COARSE, FINE, YES_NO, YES_NO_MISSING, Draft, Ints, add_conjunctions, some
from eqcm.layout import View

_MOST_SINGLES = 5000
T = dict(lin=1, step=0.5, cat=1, poly=0.1, rp=0.4, R=(500, 500, 500), neg=0.5, pw=0, rpw=0.2)


def draft_for_table(draft: Draft, questions: Questions, cells: Ints, size: float, rng: np.random.Generator) -> None:
    """Each column by itself, pairs of graded values, and conjunctions of up to four answers."""
    columns, kinds, width = questions.columns, questions.kinds, cells.shape[1]
    _, siblings, counts = np.unique(np.char.add(kinds, columns.astype(str)), return_inverse=True, return_counts=True)
    one_among = 1 / counts[siblings]

    scales = questions.of_kind("scale")
    ordered = len(np.unique(columns[scales])) / width
    singles = (
        (View("values", 1, FINE, T["lin"] * ordered), scales),
        (View("cuts", 1, YES_NO_MISSING, T["step"] * ordered), questions.of_kind("above")),
        (
            View("categories", 1, YES_NO_MISSING, T["cat"] * max(1 - ordered, 0.02), T["pw"]),
            questions.of_kind("symbol", "class", "absent"),
        ),
    )
    for view, asked in singles:
        asked = some(asked, _MOST_SINGLES, rng)
        draft.add(view, asked, columns[asked], emphasis=np.where(kinds[asked] == "above", one_among[asked], 1))

    pairs = some(np.column_stack(np.triu_indices(min(len(scales), 1000), 1)), round(400 * size), rng)
    asked = np.sort(rng.permutation(scales)[pairs], axis=1)
    draft.add(View("pairs of values", 2, COARSE, T["poly"]), asked, columns[asked])

    shared = np.isin(kinds, ("above", "below", "not"))
    odds = np.append(np.where(shared, one_among * np.where(kinds == "not", T["neg"], 1), kinds != "scale"), 0)
    own = np.bincount(columns, minlength=width)
    steps = np.arange(own.max())
    candidates = np.where(steps < own[:, None], columns.searchsorted(np.arange(width))[:, None] + steps, -1)
    for sites, count in zip((2, 3, 4), T["R"], strict=True):
        view = View(f"{sites} answers", sites, YES_NO, T["rp"], T["rpw"])
        add_conjunctions(draft, view, round(count * size), cells, candidates, questions.answers, odds, rng)
