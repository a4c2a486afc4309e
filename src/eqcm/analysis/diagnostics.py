"""How good a reservoir is: the entanglement that it makes, and how far apart it sets the inputs (Sec. 8)."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr
from sklearn.base import clone

from eqcm import checks
from eqcm.arrays import Floats
from eqcm.features import QuantumFeatures


class Entanglement(NamedTuple):
    """Across one cut, in bits, of shape (rows, times).

    `entropy` is the first part's von Neumann entropy, which measures entanglement only if the whole is pure.
    `negativity`, the logarithmic one, does so for mixed states too.
    """

    times: Floats
    entropy: Floats
    negativity: Floats


def entanglement(features: QuantumFeatures, z: ArrayLike, times: ArrayLike, cut: int | None = None) -> Entanglement:
    """Entanglement over time between the first `cut` sites, by default half, and the rest, for each row of z."""
    instants, patterns = checks.numbers("times", times), np.atleast_2d(z)
    machine = (probe := clone(features).fit(patterns)).machine_
    cut = checks.integer("cut", machine.sites // 2 if cut is None else cut)
    if not 0 < cut < machine.sites:
        raise ValueError(f"cut must leave at least one of the {machine.sites} sites on each side; got {cut}.")
    if machine.monitor is not None:  # the measurements stay where the model has them
        reached = [time for time in machine.monitor.times if time < max(instants, default=0)]
        probe.set_params(weak=replace(probe.weak, times=reached) if reached else None)
    probe.set_params(tau=instants).fit(patterns)
    states = (probe.states(pattern[None]) for pattern in patterns)
    found = np.array([[_across(state, cut) for state in (one[0] if len(instants) > 1 else one)] for one in states])
    return Entanglement(np.array(instants), found[..., 0], found[..., 1])


def _across(state: NDArray[Any], cut: int) -> tuple[float, float]:
    left, right = 2**cut, len(state) >> cut
    if state.ndim == 1:
        schmidt = np.linalg.svd(state.reshape(left, right), compute_uv=False)
        weights, trace_norm = schmidt**2, schmidt.sum() ** 2
    else:
        rho = state.reshape(left, right, left, right)
        weights = np.linalg.eigvalsh(np.trace(rho, axis1=1, axis2=3)).clip(0)
        trace_norm = np.abs(np.linalg.eigvalsh(rho.transpose(2, 1, 0, 3).reshape(state.shape))).sum()
    return max(entr(weights).sum() / np.log(2), 0), max(np.log2(trace_norm), 0)


class FeatureSpread(NamedTuple):
    """How much the features vary over some inputs, beside the noise of measuring them with `shots` shots each."""

    names: tuple[str, ...]
    spread: Floats  # each feature's standard deviation over the rows
    noise: Floats  # its standard error, sqrt((1 - x^2) / shots), as a root mean square over the rows
    directions: Floats  # the standard deviation along each principal direction, descending
    direction_noise: Floats  # the noise along it, if the features are measured apart
    shots: int

    @property
    def effective_rank(self) -> float:
        """The exponential of the entropy of the centred features' singular values. 0 if nothing varies."""
        total = self.directions.sum()
        return float(np.exp(entr(self.directions / total).sum())) if total else 0.0

    @property
    def resolved_rank(self) -> int:
        """How many principal directions stand above the shot noise."""
        return int((self.directions > self.direction_noise).sum())

    @property
    def shots_needed(self) -> Floats:
        """The shots at which each feature's noise falls to its spread."""
        ratio = np.divide(self.noise, self.spread, out=np.full(len(self.spread), np.inf), where=self.spread > 0)
        return self.shots * ratio**2


def feature_spread(features: QuantumFeatures, z: ArrayLike, shots: int = 1000) -> FeatureSpread:
    """The exact features' spread over the rows of z. The identity is left out, and a spread under `tol` is 0."""
    shots = checks.integer("shots", shots, at_least=1)
    exact = clone(features).set_params(engine="auto")
    values, names = exact.fit_transform(z), exact.get_feature_names_out()
    values, names = values[:, names != "I"], names[names != "I"]
    variance = (1 - values**2).clip(0).mean(axis=0) / shots
    spread = np.where(values.std(axis=0) > exact.tol, values.std(axis=0), 0)
    centred = (values - values.mean(axis=0)) * (spread > 0) / len(values) ** 0.5
    _, directions, axes = np.linalg.svd(centred, full_matrices=False)
    directions[directions <= exact.tol] = 0
    return FeatureSpread(tuple(names), spread, variance**0.5, directions, (axes**2 @ variance) ** 0.5, shots)
