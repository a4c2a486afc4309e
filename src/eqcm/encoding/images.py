"""Small images, read as a table of the mean brightness of their regions."""

from itertools import product
from typing import Any

import numpy as np

from eqcm.encoding.inputs import Column, Table

_GRID = 12  # the finest regions divide each side into at most this many parts
_SCALES = ((1, 1), (2, 1), (4, 2))  # a region's side and step, in those parts
_MOST_CHANNELS = 4


def read_images(X: Any, shape: tuple[int, ...] = ()) -> Table:
    """Read (rows, height, width), or (rows, height, width, channels). `shape` is that of the training images."""
    try:
        pixels = np.asarray(X)
    except ValueError:
        raise ValueError("The images in X must all have the same size. Crop or scale them.") from None
    if shape and pixels.shape[1:] != shape:
        raise ValueError(f"X must hold images of shape {shape}, like the training rows; got {pixels.shape[1:]}.")
    if pixels.ndim > 4 or pixels.size == 0 or (pixels.ndim == 4 and pixels.shape[3] > _MOST_CHANNELS):
        raise ValueError(
            f"Images must have the shape (rows, height, width), or up to {_MOST_CHANNELS} channels last; "
            f"X has {pixels.shape}."
        )
    if pixels.dtype.kind not in "biuf" or not np.isfinite(pixels).all():
        raise ValueError("Every pixel of the images in X must be a finite number. Fill in the others.")
    channels = pixels.reshape(*pixels.shape[:3], -1)
    regions = dict.fromkeys(
        region for scale in _SCALES for region in product(*(_spans(side, *scale) for side in pixels.shape[1:3]))
    )
    columns = []
    for ((top, bottom), (left, right)), channel in product(regions, range(channels.shape[3])):
        name = f"[{top}:{bottom}, {left}:{right}{f', {channel}' * (pixels.ndim == 4)}]"
        brightness = channels[:, top:bottom, left:right, channel].mean(axis=(1, 2), dtype=np.float64)
        columns.append(Column(f"region {name}", "number", brightness))
    return Table(tuple(columns), pixels.shape[1:])


def _spans(side: int, size: int, step: int) -> list[tuple[int, int]]:
    edges = np.linspace(0, side, min(side, _GRID) + 1).round().astype(int).tolist()
    return list(zip(edges[:-size:step], edges[size::step], strict=True))
