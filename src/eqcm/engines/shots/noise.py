"""Where the randomness of shots comes from."""

import hashlib

import numpy as np

from eqcm.arrays import Floats


def digest(*parts: object) -> str:
    """A fingerprint of arrays, and of plain data by its `repr`."""
    summary = hashlib.blake2b(digest_size=16)
    for part in parts:
        summary.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return summary.hexdigest()


def pattern_stream(seed: int, draw: int, z: Floats) -> np.random.Generator:
    """A stream of its own for each pattern and draw, so that a row's noise does not depend on its batch."""
    return np.random.default_rng(int(digest(int(seed), draw, z + 0.0), 16))  # + 0.0 turns -0.0 into 0.0
