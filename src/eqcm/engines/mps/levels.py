"""The levels of accuracy at which a pattern is run. Each has shorter steps and a lower cutoff than the one before.

They do not depend on `tol`, so a tolerance that a refusal offers is met when it is asked for. The constants only
balance the two sources of error, for speed; the error itself is found by comparing runs.
"""

import math

from eqcm.engines.base import Refusal
from eqcm.engines.mps.evolution import Settings
from eqcm.engines.mps.splitting import Splitting

_COARSEST = 0.018
_GAIN = 6  # in accuracy, from one level to the next
_CANCELLATION = 15  # the errors of the steps add up to about this much less than their sum
_TIGHTEST_START = 1e-3  # runs coarser than the last two cost little, and tell early what can be met
_MOST_STEPS = 10**6


def nominal_error(level: int) -> float:
    """What a run at `level` typically errs by."""
    return _COARSEST / _GAIN**level


def level_for(error: float) -> int:
    """The coarsest level whose nominal error is within `error`."""
    return max(math.ceil(math.log(_COARSEST / error, _GAIN)), 0)


def first_level(tol: float) -> int:
    return level_for(max(tol, _TIGHTEST_START))


def last_level(tol: float) -> int:
    """Where the search is expected to end: the difference between two runs is about the error of the coarser."""
    return level_for(tol) + 1


def require_few_steps(splitting: Splitting, time: float, tol: float) -> None:
    needed = steps(last_level(tol), splitting, time)
    if needed > _MOST_STEPS:
        raise Refusal(
            f"a matrix-product state would need {needed:.0e} steps to reach tau={time:g} at tol={tol:g}, and takes at "
            f"most {_MOST_STEPS:.0e}; use a shorter tau, weaker couplings or a larger tol"
        )


def steps(level: int, splitting: Splitting, time: float) -> int:
    count = splitting.steps(time, _CANCELLATION * _COARSEST)
    for _ in range(level):
        count = math.ceil(count * _GAIN ** (1 / splitting.order))
    return count


def settings(level: int, splitting: Splitting, time: float, max_bond: int) -> Settings:
    """Truncation errors add up like a random walk, and fall a little faster than the cutoff does.

    A run of few steps gets no looser a cutoff, since what it drops is simple enough to show in local observables.
    In a run of many, a slow process that is dropped at every step would have grown to (steps * cutoff)^2.
    """
    count, error = steps(level, splitting, time), nominal_error(level)
    cutoff = min(2.5 * error**0.8 / math.sqrt(count + 20), math.sqrt(3 * error) / count)
    return Settings(splitting.stages, time / count or 1.0, cutoff, max_bond)


def checked_error(level: int, difference: float) -> float:
    """The error of a run that is `difference` from the level before. Coarse runs can agree by luck, hence the floor."""
    return max(2 * difference, 3 * nominal_error(level))
