"""The device: whether there is one, its memory, and taking turns on it."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numba import cuda

from eqcm import resources
from eqcm.arrays import Complexes
from eqcm.engines.base import Refusal

_USABLE = 0.95  # the driver and the kernels take the rest
_turn = threading.Lock()


class Batch(NamedTuple):
    """Evolved states on the device. `sums` has shape (times, 2, amplitudes), and pattern p starts at p << bits.

    Its state at a time is phases[p, time] * (sums[time, 0] + i sums[time, 1]). `error` bounds that of a feature.
    """

    sums: Any
    bits: int
    phases: Complexes
    error: float


def require(size: float) -> None:
    """Refuse unless there is a GPU with `size` bytes."""
    if not cuda.is_available():
        raise Refusal("no GPU is present; it needs an NVIDIA GPU, its driver, and `pip install 'eqcm[gpu]'`")
    # Not the free memory: Numba releases an earlier job's arrays only when it needs the room.
    total = cuda.current_context().get_memory_info().total
    if size > _USABLE * total:
        raise Refusal(
            f"it needs {resources.format_bytes(size)} on a GPU that has {resources.format_bytes(total)}; "
            "each further time in tau adds two vectors"
        )


@contextmanager
def turn() -> Iterator[None]:
    """One batch at a time, since each may fill the device."""
    with _turn, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*GPU under-utilization")
        try:
            yield
        except Exception as error:
            if "CUDA_ERROR_OUT_OF_MEMORY" not in str(error):  # its class differs between versions of numba-cuda
                raise
            raise MemoryError(
                "The GPU has too little free memory. Stop other programs on it, or use fewer sites or times."
            ) from error
