"""How large each weight may be, learned from the evidence (empirical Bayes).

The log of a weight's prior variance is a sum of effects: of the whole model, of its view, of the places that it
reads, of the questions that it asks, and its own. Each effect has a normal prior, so a position or a question
gains or loses weight only as far as all of its features agree.
"""

from typing import NamedTuple

import numpy as np

from eqcm.checks import Floats
from eqcm.readout.operators import Ints

T = dict(sg=1.5, sv=1.5, sp=1.0, sq=0.7, sf=0.7, ow=0.5, relax=3.0)


class _Factor(NamedTuple):
    features: Ints  # with `levels` and `loads`, a sparse matrix
    levels: Ints
    loads: Floats
    curvature: Floats
    spread: float
    effects: Floats


class Relevance:
    """`kinds` has one entry for each feature. `places` and `questions` have several, where -1 is none."""

    def __init__(self, variances: Floats, kinds: Ints, places: Ints, questions: Ints) -> None:
        self.variances = variances
        own = np.arange(len(kinds))[:, None]
        levels = (
            (0 * own, T["sg"]),
            (own, T["sf"]),
            (questions, T["sq"]),
            (places, T["sp"]),
            (kinds[:, None], T["sv"]),
        )
        self.factors = [_factor(*pair) for pair in levels if (pair[0] >= 0).any()]

    def update(self, used: Floats, allowed: Floats) -> None:
        """Take a step up the marginal likelihood, whose slope in a log variance is (`used` - `allowed`) / 2.

        `used` is a weight's square over its prior variance, and `allowed` the degrees of freedom that it takes.
        Both vary as a known power of the variance near here, which gives cheap Newton steps for each factor in turn.
        """
        change, reach = np.zeros(len(used)), T["relax"]
        for features, levels, loads, curvature, spread, effects in 2 * self.factors:
            growth = np.exp(change / reach)
            gain, cost = used / growth, allowed * growth
            slope = np.bincount(levels, loads * (gain - cost)[features]) / 2 - effects / spread**2
            bend = np.bincount(levels, curvature * (gain + cost)[features]) / (2 * reach) + spread**-2
            step = (slope / bend).clip(-1, 1)
            effects += step
            change += np.bincount(features, loads * step[levels], len(change))
        self.variances = self.variances * np.exp(change)


def _factor(levels: Ints, spread: float) -> _Factor:
    features, sites = np.nonzero(levels >= 0)
    counts = np.bincount(features)[features]
    loads = counts ** -T["ow"]
    return _Factor(features, levels[features, sites], loads, loads**2 * counts, spread, np.zeros(levels.max() + 1))
