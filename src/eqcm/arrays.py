"""The kinds of array that annotations name."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Complexes = NDArray[np.complex128]
Ints = NDArray[np.intp]
Longs = NDArray[np.int64]  # bit masks and basis states, which need 64 bits everywhere
Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]
