"""How large each weight may be, learned from the evidence (empirical Bayes).

The log of a weight's prior variance is a sum of effects: of the whole model, of its view, of the places that it
reads, of the questions that it asks, and its own. Each effect has a normal prior, so a position or a question
gains or loses weight only as far as all of its features agree.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from eqcm.arrays import Floats, Ints, Singles

_WHOLE, _VIEW, _PLACE, _NEIGHBOURS, _QUESTION, _OWN = 1.5, 1.9, 1.0, 0.25, 0.7, 0.7  # the effects' spreads
_REACH = 3.0  # 1 gives steps that can never overshoot, and converges slowly


class _Factor(NamedTuple):
    loads: csr_array  # (effects, features)
    transposed: csr_array
    overlap: Singles  # (features, models) the sum of each one's loads
    spread: float
    effects: Singles


class Relevance:
    """`kinds` has one entry for each feature. `places` and `questions` have several, where -1 is none.

    `variances` has the shape (features, models). In a sequence, which is `ordered`, neighbouring places share effects.
    """

    def __init__(self, variances: Floats, kinds: Ints, places: Ints, questions: Ints, ordered: bool = False) -> None:
        self.variances = variances
        own = np.arange(len(kinds))[:, None]
        levels = [
            (0 * own, _WHOLE),
            (own, _OWN),
            (questions, _QUESTION),
            (places, _PLACE),
            (kinds[:, None], _VIEW),
        ]
        if ordered:
            levels += [(np.where(places < 0, -1, (places + shift) // 4), _NEIGHBOURS) for shift in (0, 2)]
        self.factors = [_factor(*pair, variances.shape[1]) for pair in levels if (pair[0] >= 0).any()]

    def update(self, used: Floats, allowed: Floats) -> None:
        """Take a step up the marginal likelihood, whose slope in a log variance is (`used` - `allowed`) / 2.

        `used` is a weight's square over its prior variance, and `allowed` the degrees of freedom that it takes.
        Taking both to vary as a power of the variance gives a cheap Newton step for each factor in turn.
        """
        used, allowed, change = used.astype(np.float32), allowed.astype(np.float32), np.zeros(used.shape, np.float32)
        for loads, transposed, overlap, spread, effects in 2 * self.factors:
            growth = np.exp(change / _REACH)
            gain, cost = used / growth, allowed * growth
            slope = loads @ (gain - cost) / 2 - effects / spread**2
            bend = loads @ (overlap * (gain + cost)) / (2 * _REACH) + spread**-2
            step = (slope / bend).clip(-1, 1)
            effects += step
            change += transposed @ step
        self.variances = self.variances * np.exp(change)


def _factor(levels: Ints, spread: float, models: int) -> _Factor:
    features, sites = np.nonzero(levels >= 0)
    overlap = np.sqrt(np.bincount(features, minlength=len(levels)), dtype=np.float32)
    loads = csr_array((1 / overlap[features], (levels[features, sites], features)), (levels.max() + 1, len(levels)))
    return _Factor(
        loads, loads.T, overlap[:, None].repeat(models, axis=1), spread, np.zeros((loads.shape[0], models), np.float32)
    )
