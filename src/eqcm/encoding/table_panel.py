"""The registers for a table."""

import numpy as np

from eqcm.arrays import Ints
from eqcm.encoding.questions import Questions
from eqcm.encoding.registers import COARSE, FINE, YES_NO, YES_NO_MISSING, Draft, add_conjunctions, some
from eqcm.layout import View

_MOST_SINGLES = 5000
_PAIRS, _CONJUNCTIONS = 800, 1100  # registers of each view, at size 1


def draft_for_table(draft: Draft, questions: Questions, cells: Ints, size: float, rng: np.random.Generator) -> None:
    """Each column by itself, pairs of graded values, and conjunctions of up to four answers."""
    columns, kinds, width = questions.columns, questions.kinds, cells.shape[1]
    _, siblings, counts = np.unique(np.char.add(kinds, columns.astype(str)), return_inverse=True, return_counts=True)
    one_among = 1 / counts[siblings]

    scales = questions.of_kind("scale")
    ordered = len(np.unique(columns[scales])) / width
    singles = (
        (View("values", 1, FINE, ordered), scales),
        (View("cuts", 1, YES_NO_MISSING, ordered / 2, secondary=True), questions.of_kind("above")),
        (
            View("categories", 1, YES_NO_MISSING, max(1 - ordered, 0.02)),
            questions.of_kind("symbol", "class", "absent"),
        ),
    )
    for view, asked in singles:
        asked = some(asked, _MOST_SINGLES, rng)
        draft.add(view, asked, columns[asked], emphasis=np.where(kinds[asked] == "above", one_among[asked], 1))

    pairs = some(np.column_stack(np.triu_indices(min(len(scales), 1000), 1)), round(_PAIRS * size), rng)
    asked = np.sort(rng.permutation(scales)[pairs], axis=1)
    draft.add(View("pairs of values", 2, COARSE, 0.1), asked, columns[asked])

    shared = np.isin(kinds, ("above", "below", "not"))
    odds = np.append(np.where(shared, one_among * np.where(kinds == "not", 0.5, 1), kinds != "scale"), 0)
    own = np.bincount(columns, minlength=width)
    steps = np.arange(own.max())
    candidates = np.where(steps < own[:, None], columns.searchsorted(np.arange(width))[:, None] + steps, -1)
    count = round(_CONJUNCTIONS * size)
    for sites in (2, 3, 4):
        view = View(f"{sites} answers", sites, YES_NO, 0.4, evenness=0.2)
        add_conjunctions(draft, view, count, cells, candidates, questions.answers, odds, rng)
