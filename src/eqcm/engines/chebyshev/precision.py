"""The cheapest number format whose rounding errors fit the tolerance.

Rounding errors are taken as independent, and six standard deviations are allowed for them. In fixed point it takes a
dither to make them so, since a symmetric state has thousands of equal amplitudes. An error made at the point
x = cos(theta) of the spectrum grows by 1 / sin(theta) and matters for angle * sin(theta) steps, where the angle is
radius * tau. So widening the interval a little, which keeps theta away from 0, can buy a narrower format.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats
from eqcm.engines.chebyshev.operator import Bands, Diagonal, Operator
from eqcm.tiles import aligned_empty

_SINGLE_EPS = 2.0**-24
_LEAST_SINE, _MOST_SINE = 0.05, 0.35  # an interval wider by 0.1% to 7%


@dataclass(frozen=True, eq=False)
class Recurrence:
    """H = centre + radius * x, in the arguments that the kernel takes. An amplitude of 1 is stored as `unit`."""

    dtype: type[np.generic]
    unit: float
    centre: float
    radius: float
    error: float
    scale: float
    diagonal: Diagonal
    residuals: NDArray[Any] | None
    fields: tuple[float, ...]
    others: Bands | None
    dither: int | None


def recurrence(
    operator: Operator, diagonal: Diagonal, low: float, high: float, time: float, allowed: float
) -> Recurrence:
    """Single precision, else 32-bit fixed point, else double precision, whose error is the caller's to count."""
    centre, radius = (low + high) / 2, max((high - low) / 2 * (1 + 1e-9), 1e-3 / time if time > 1e-100 else 1.0)
    angle, field = radius * time, operator.fields[0]
    # Equal fields need no multiplications. They must be strong enough to stir the last bits, or errors are not random.
    uniform = operator.others is None and (operator.fields == field).all() and abs(field) > 1e-3 * radius
    divisor = field if uniform else radius / 2

    middle = (diagonal.table.max() + diagonal.table.min()) / 2 if allowed > _SINGLE_EPS else 0.0
    table, offsets = (diagonal.table - middle) / divisor, (diagonal.offsets + (middle - centre)) / divisor

    def build(dtype: type[np.generic], unit: float, sine: float, error: float, dither: int | None = None) -> Recurrence:
        real: Any = np.float32 if dtype is np.float32 else np.float64
        scale = float(real(2 * divisor * math.sqrt(1 - sine**2) / radius))
        rounded, others = offsets.astype(real), operator.others
        return Recurrence(
            dtype, unit, centre, 2 * divisor / scale, error, scale,
            Diagonal(_aligned(table, real), diagonal.rows, rounded),
            (offsets - rounded).astype(real) if real is np.float32 else None,
            (True,) * operator.bits if uniform else tuple((operator.fields / divisor).astype(real)),
            others and others._replace(lane_values=_aligned(others.lane_values / divisor, real)),
            dither,
        )  # fmt: skip

    noise = _SINGLE_EPS * (1.0 if uniform else 1.5)
    if _random_error(noise, angle, angle / 4, _MOST_SINE) < allowed:
        # Rounded coefficients are another Hamiltonian, whose error grows in proportion to time.
        off_diagonal = 0.0 if uniform else np.abs(operator.bands.lane_values[:, 0]).sum()
        drift = time * (np.ptp(table - table.astype(np.float32)) * abs(divisor) + 2 * _SINGLE_EPS * off_diagonal)
        if sine := _sine_within(noise, angle, angle / 4, allowed - drift):
            return build(np.float32, 1.0, sine, drift + _random_error(noise, angle, angle / 4, sine))
    if uniform:
        unit = 2**31 // (1.02 * math.sqrt(operator.bits))  # the flips of a unit vector sum to at most sqrt(bits)
        noise = 1 / unit / math.sqrt(12)
        # Summed over an amplitude's neighbours, the dither must move what is rounded by about half the last bit.
        dither = math.ceil(radius / (4 * abs(field) * math.sqrt(operator.bits)))
        direct = angle / 2 + 6 * dither**2
        squares = 2**operator.bits * noise**2 * (3.5 * angle + direct + 64)  # the error's own expectation value
        if sine := _sine_within(noise, angle, direct, allowed - squares):
            return build(np.int32, unit, sine, squares + _random_error(noise, angle, direct, sine), dither)
    return build(np.float64, 1.0, _LEAST_SINE, 0.0)


def _random_error(noise: float, angle: float, direct: float, sine: float) -> float:
    """`direct` counts the roundings that reach the result without growing: those of the sums, and the dither."""
    return 12 * noise * math.sqrt(angle / (2 * sine) + direct + 8)


def _sine_within(noise: float, angle: float, direct: float, allowed: float) -> float | None:
    """The least sine whose `_random_error` is at most `allowed`, if it is worth having."""
    if _random_error(noise, angle, direct, _MOST_SINE) >= allowed:
        return None
    return max(angle / (2 * ((allowed / (12 * noise)) ** 2 - direct - 8)), _LEAST_SINE)


def _aligned(values: Floats, dtype: type[np.generic]) -> NDArray[Any]:
    copy = aligned_empty(values.shape, dtype)
    copy[:] = values
    return copy
