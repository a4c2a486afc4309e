"""How every CPU kernel is compiled."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, serial and without the GIL, so that a plain thread pool runs it safely in parallel.

    Numba's cache notices edits only to the file that defines the kernel: after editing a function that a kernel in
    another file calls, delete the `__pycache__` folders.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel, compiled into its callers."""
    return numba.njit(inline="always")(function)
