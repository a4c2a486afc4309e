"""Users' matrices: checks that they are Hermitian operators, or states, of a register."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_STATE_SLACK = 1e-7


def hermitian(name: str, matrix: ArrayLike) -> NDArray[Any]:
    """A copy that is exactly Hermitian, and real if it can be."""
    h = np.asarray(matrix)
    if h.dtype.kind not in "iufc" or h.ndim != 2 or len(h) < 2 or h.shape != (1 << len(h).bit_length() - 1,) * 2:
        raise ValueError(
            f"{name} must be a dense numeric array of shape (2^sites, 2^sites); got {h.dtype} of shape {h.shape}."
        )
    if not np.isfinite(h).all():
        raise ValueError(f"{name} holds NaN or infinity. Every entry must be finite.")
    h = h.astype(complex) if h.dtype.kind == "c" and h.imag.any() else h.real.astype(float)
    if (largest := np.abs(h - h.conj().T).max()) > 1e-12 * np.abs(h).max():
        raise ValueError(
            f"{name} must be Hermitian, but differs from its conjugate transpose by up to {largest:.3g}. "
            "Pass (h + h.conj().T) / 2 if that is what you mean."
        )
    return (h + h.conj().T) / 2 if largest else h


def density_matrix(name: str, state: ArrayLike) -> NDArray[Any]:
    """A state vector or a density matrix, checked, as a density matrix."""
    given = np.asarray(state)
    is_vector = given.ndim == 1 and given.dtype.kind in "iufc"
    rho = hermitian(name, np.outer(given, given.conj()) if is_vector else given)
    trace, lowest = np.trace(rho).real, 0 if is_vector else np.linalg.eigvalsh(rho)[0]
    if abs(trace - 1) > _STATE_SLACK or lowest < -_STATE_SLACK:
        raise ValueError(
            f"{name} must be a unit vector, or a density matrix with trace 1 and no negative eigenvalue; "
            f"its trace is {trace:.6g} and its lowest eigenvalue {lowest:.3g}."
        )
    return rho / trace
