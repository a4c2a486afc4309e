"""The Chebyshev expansion of time evolution, for H = centre + radius * x with the spectrum of x in [-1, 1]:

    exp(-i H t) = exp(-i centre t) * (sum over even k + i * sum over odd k) of w_k T_k(x),

where the real weights w_k are Bessel functions J_k(radius * t), doubled for k > 0, with signs + - - + repeating.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eqcm.arrays import Floats
from eqcm.jit import kernel


@dataclass(frozen=True, eq=False)
class Expansion:
    """`weights` has shape (times, terms), with terms a multiple of 4; `error` bounds what that costs a feature."""

    weights: Floats
    error: float


def expand(radius: float, times: Sequence[float], allowed: float) -> Expansion:
    """The shortest expansions that change no feature by more than `allowed`."""
    angles = radius * np.array(times)
    # |T_k| <= 1, so the state is off by at most the weights left out, e, and a feature by 2 e + e^2.
    weights, tail = _weights(angles, most_terms(radius * max(map(abs, times))), min(allowed, 0.2) / 2.1)
    return Expansion(weights, 2.1 * tail)


def most_terms(angle: float) -> int:
    """An order past which J_k(angle) stays below 1e-20: it dies away on the scale angle^(1/3) beyond k = angle."""
    return int(angle + 14 * angle ** (1 / 3)) + 24


def usual_terms(angle: float, allowed: float) -> float:
    """About how many terms `expand` keeps, for estimates of cost."""
    return angle + 0.5 * (3 * math.log(2 / min(allowed, 1))) ** (2 / 3) * angle ** (1 / 3) + 4


@kernel
def _weights(angles: Floats, orders: int, allowed: float) -> tuple[Floats, float]:
    weights = np.zeros((len(angles), orders + 4))
    terms, error = 4, 0.0
    for row in range(len(angles)):
        w = weights[row]
        # The ratios J_k / J_(k-1) follow stably downwards, and J_0 + 2 J_2 + 2 J_4 + ... = 1 fixes the scale.
        for k in range(orders, 0, -1):
            denominator = 2 * k - angles[row] * w[k + 1]
            w[k] = angles[row] / (denominator if denominator else 1e-100)
        w[0], bessel, norm = 1.0, 1.0, 1.0
        for k in range(1, orders + 1):
            bessel *= w[k]
            norm += 0.0 if k & 1 else 2 * bessel
            w[k] = -2 * bessel if (k + 1) & 2 else 2 * bessel
        tail, kept = 0.0, 0
        for k in range(orders, -1, -1):
            w[k] /= norm
            if kept == 0 and k > 0 and tail + abs(w[k]) <= allowed:
                tail += abs(w[k])
                w[k] = 0.0
            elif kept == 0:
                kept = k + 1
        terms, error = max(terms, kept + 3 & ~3), max(error, tail)
    return weights[:, :terms].copy(), error
