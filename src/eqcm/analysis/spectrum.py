"""The learned deliberative operator O_w = sum_k w_k Q_k of a fitted model (Sec. 7)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eqcm import checks
from eqcm.analysis.outputs import output_weights, require_fitted
from eqcm.analysis.register_spectrum import Spectrum
from eqcm.arrays import Floats
from eqcm.estimators.base import EQCM
from eqcm.physics import PauliString


def spectrum(model: EQCM, label: Any = None) -> "Spectrum | PanelSpectrum":
    """Study O_w. With more than two classes, `label` names the class whose operator it is.

    A model with one register and one time, such as the paper's, gives a `Spectrum`. Any other gives a `PanelSpectrum`.
    Nothing is diagonalised until it is asked for.
    """
    require_fitted(model)
    machine = model.features_.machine_
    if machine.monitor is not None:
        raise ValueError(
            "This model reads weak measurements, so its index is not one operator's expectation in the final state. "
            "Fit it with weak=None to study the spectrum."
        )
    coef, intercept = output_weights(model, label)
    strings = tuple(string for string in machine.observables if string.sites)
    by_block = coef.reshape(len(model.blocks_), -1)
    is_identity = model.features_.get_feature_names_out() == "I"
    weights = np.zeros((len(by_block), len(machine.times), len(strings) + 1))
    weights[..., :-1] = by_block[:, ~is_identity].reshape(weights[..., :-1].shape)
    weights[:, -1, -1] = by_block[:, is_identity].sum(axis=1)
    panel = PanelSpectrum(model, (*strings, PauliString()), weights, intercept)
    if weights.shape[:2] != (1, 1) or model.blocks_[0].place:
        return panel
    weights[0, 0, -1] += intercept
    return panel.register(0)


class Moments(NamedTuple):
    """Of the spectrum: its mean (Eq. 26), its variance (Eq. 48) and a bound on its radius (Eq. 44)."""

    mean: Floats
    variance: Floats
    radius_bound: Floats


@dataclass(frozen=True, eq=False, repr=False)
class PanelSpectrum:
    """O_w on all of an input's registers together: the intercept, plus each register's operator times its share.

    A machine that is read at several times counts as one register for each. `weights` has the shape
    (blocks, times, strings), and the identity is the last string.
    """

    model: EQCM
    strings: tuple[PauliString, ...]
    weights: Floats
    intercept: float

    def __repr__(self) -> str:
        return f"<PanelSpectrum of {len(self.weights)} blocks at {self.weights.shape[1]} times>"

    @property
    def registers(self) -> Moments:
        """The closed forms for each register's own operator, of shape (blocks, times)."""
        w = self.weights
        return Moments(w[..., -1], np.square(w[..., :-1]).sum(axis=-1), np.abs(w).sum(axis=-1))

    def moments(self, X: Any) -> Moments:
        """The closed forms for the whole operator, of shape (rows,): an input's length sets its registers."""
        layout, own = self.model.layout(X), self.registers
        means, variances = own.mean.sum(axis=1), own.variance.sum(axis=1)
        widths = (own.radius_bound - np.abs(own.mean)).sum(axis=1)
        mean, variance, width = np.zeros((3, layout.n_rows))
        for block in range(len(layout.blocks)):
            rows, _, _, shares = layout.placements(block)
            mean += means[block] * np.bincount(rows, shares, layout.n_rows)
            variance += variances[block] * np.bincount(rows, shares**2, layout.n_rows)
            width += widths[block] * np.bincount(rows, np.abs(shares), layout.n_rows)
        return Moments(mean + self.intercept, variance, np.abs(mean + self.intercept) + width)

    def register(self, block: int, tau: float | None = None) -> Spectrum:
        """The spectrum of the register `model.blocks_[block]`, read at `tau`, by default the last listed."""
        times = self.model.features_.machine_.times
        if checks.integer("block", block) >= len(self.weights):
            raise ValueError(f"block must be below {len(self.weights)}, the length of model.blocks_; got {block}.")
        if tau is not None and tau not in times:
            raise ValueError(f"tau must be one of the model's times, {list(times)}; got {tau!r}.")
        time = len(times) - 1 if tau is None else times.index(tau)
        return Spectrum(self.model, self.strings, self.weights[block, time], block, time)
