"""The compiled loops: bounds on the spectrum, and the Chebyshev recurrence."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.engines.chebyshev.operator import LOW_BITS, Bands, Diagonal
from eqcm.engines.measure import parity
from eqcm.jit import inlined, kernel
from eqcm.tiles import (
    MOST_LANES,
    cast_for,
    flip_sum,
    full_like,
    lanes,
    load,
    load_like,
    maximum,
    permute,
    sqrt,
    store,
)

_LOW = MOST_LANES - 1
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


@inlined
def _diagonal_tile(diagonal: Diagonal, i: int) -> Any:
    return load(diagonal.table, diagonal.rows[i >> LOW_BITS] + (i & _LOW)) + diagonal.offsets[i >> LOW_BITS]


@inlined
def _band_tile(bands: Bands, band: int, i: int) -> Any:
    entries = full_like(load(bands.lane_values, 0), 0)
    for term in range(bands.starts[band], bands.starts[band + 1]):
        entries += load(bands.lane_values, term * MOST_LANES + (i & _LOW)) * (1 - 2 * parity(i & bands.signs[term]))
    return entries


@kernel
def spectral_bounds(diagonal: Diagonal, bands: Bands, start: int, stop: int, edges: NDArray[Any]) -> None:
    """Fill `edges`, of shape (2, lanes), so that the spectrum lies in [-max(edges[0]), max(edges[1])].

    This is Gershgorin's theorem with weights. An entry h between states i and j obeys 2|h x_i x_j| <= p x_i^2 + q x_j^2
    whenever p q = h^2. Taking p, q = sqrt(h^2 + g^2) -+ g, with g a quarter of D[j] - D[i], lets the state that is
    further from an edge bear most of the entry. The edges then move by h^2 / gap, and not by h.
    """
    width = lanes(edges)
    below = above = full_like(load(edges, 0), -np.inf)
    for i in range(start, stop, width):
        own = _diagonal_tile(diagonal, i)
        radius, centre = full_like(own, 0), own
        for band in range(len(bands.flips)):
            flips, entries = bands.flips[band], _band_tile(bands, band, i)
            gap = (permute(_diagonal_tile(diagonal, i ^ flips & -width), flips) - own) * 0.25
            radius += sqrt(gap * gap + entries * entries)
            centre += gap
        below, above = maximum(below, radius - centre), maximum(above, radius + centre)
    store(edges, 0, below)
    store(edges, width, above)


@kernel
def dither(rows: NDArray[np.int32], size: int) -> None:
    """Add -size, 0 or size to each fixed-point amplitude, by a hash of its place in its row.

    Amplitudes that a symmetry makes equal would otherwise round alike at every step, and their errors would add up
    in phase. Once they differ a little, they round independently.
    """
    for member in range(len(rows)):
        for i in range(rows.shape[1]):
            mixed = np.uint64(i + 1) * _GOLDEN
            mixed = (mixed ^ mixed >> np.uint64(32)) * _GOLDEN
            mixed = (mixed ^ mixed >> np.uint64(29)) * _GOLDEN
            top = np.int64(mixed >> np.uint64(62))
            rows[member, i] += size * ((top >> 1) - (top & 1))


@kernel
def advance(
    vectors: NDArray[Any],
    sums: NDArray[Any],
    start: int,
    stop: int,
    first_step: int,
    last_step: int,
    weights: NDArray[Any],
    scale: float,
    diagonal: Diagonal,
    residuals: NDArray[Any] | None,
    fields: tuple[float, ...],
    others: Bands | None,
    dithered: int | None,
) -> None:
    """Step k overwrites v_(k-2) with v_k = scale * H v_(k-1) - v_(k-2), for the amplitudes `start` to `stop`.

    v_k is `vectors[k % 2]`, of shape (members, size). Steps 2 and 3 of every four add both v_k and v_(k-2), with their
    weights, to `sums[time, k % 2]`, which halves the traffic to the sums. Several steps need whole members.
    `diagonal` is one for all members, or one for each.

    Small weights would round nearly equal amplitudes alike. So a `dithered` sum also takes in v_k before rounding and
    gives it back after, which leaves only a random fraction of the last bit.
    """
    width, size, plane = lanes(vectors), vectors.shape[2], vectors.shape[1] * vectors.shape[2]
    table, span = diagonal.table, min(size, stop - start)
    for member in range(start, stop, span):
        first_high = ((member & -size) >> LOW_BITS) % len(diagonal.rows)
        for k in range(first_step, last_step):
            target = (k & 1) * plane
            source = plane - target
            for tile in range(span // width):
                i = member + tile * width
                high = np.uint64(first_high + ((i & size - 1) >> LOW_BITS))  # unsigned: no test for negatives
                own = cast_for(load(vectors, source + i), table)
                product = cast_for(flip_sum(vectors, source + i, fields), table)
                if others is not None:
                    for band in range(len(others.flips)):
                        flips = others.flips[band]
                        partner = permute(load(vectors, source + i ^ flips & -width), flips)
                        product += partner * _band_tile(others, band, i)
                if residuals is not None:
                    product += own * residuals[high]
                product += own * load_like(own, table, diagonal.rows[high] + (i & _LOW))
                product += own * diagonal.offsets[high]
                old = load(vectors, target + i)
                store(vectors, target + i, cast_for(product * scale, vectors) - old)
                if k & 2:
                    for time in range(len(weights)):
                        if weights[time, k - 2] or weights[time, k]:
                            place = 2 * time * plane + target + i
                            total, near, far = load(sums, place), weights[time, k], weights[time, k - 2]
                            if dithered is not None:
                                total, near, far = total - load(vectors, target + i), near + scale, far - 1
                            store(sums, place, total + cast_for(product * near + cast_for(old, table) * far, sums))
