"""An unfitted model from a few named choices, as the command line gives them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eqcm import checks
from eqcm.analysis.settings import configured
from eqcm.encoding import FrequencyBins, Partition
from eqcm.estimators import EQCMClassifier, EQCMRegressor, presets
from eqcm.tables import Labelled, Schema
from eqcm.workflows.fitting import chosen_positive
from eqcm.workflows.saved import class_named

PRESETS = ("panel", "ising", "goe")


def build_model(
    rows: Labelled,
    preset: str = "panel",
    settings: Mapping[str, Any] | None = None,
    *,
    partition: str | None = None,
    frequency_bins: bool = False,
    positive: object = None,
    class_weight: str | Mapping[str, float] | None = None,
    threshold: float | None = None,
    regression: bool = False,
    seed: int = 0,
) -> Any:
    """A preset with its settings changed. `threshold` and the frequency bins refer to the class `positive`."""
    labels = rows.labels
    checks.choice("--preset", preset, PRESETS)
    checks.integer("--seed", seed)
    model: Any = {"panel": EQCMClassifier(), "ising": presets.ising(), "goe": presets.goe(seed=seed)}[preset]
    if regression:
        if (positive, class_weight, threshold) != (None, None, None):
            raise ValueError("--positive, --class-weight and --threshold are for classes, and not for --regression.")
        model = EQCMRegressor(model.encoder, model.features, model.alpha)
    else:
        positive = chosen_positive(positive, labels)
        if isinstance(class_weight, Mapping):
            class_weight = {class_named(name, labels, "--class-weight"): w for name, w in class_weight.items()}
        model.class_weight = class_weight
        if threshold is not None:
            model.threshold = threshold_for(threshold, -1 if positive == np.unique(labels)[0] else 1)
    if partition is not None and frequency_bins:
        raise ValueError("--partition and --frequency-bins are two ways to split the alphabet. Give one of them.")
    if partition is not None:
        model.encoder = Partition(partition)
    if frequency_bins:
        model.encoder = FrequencyBins(reference=positive, pooled=positive is None)
    model = configured(model, {"random_state": seed, **(settings or {})})
    if isinstance(model.encoder, Partition) and isinstance(model.encoder.symbols, str) and rows.schema.symbols:
        model.encoder.symbols = _as_read(model.encoder.symbols, rows.schema)
    return model


def _as_read(symbols: str, schema: Schema) -> str:
    """A partition's symbols in the letter case that the sequences are read in."""
    symbols = {"upper": symbols.upper(), "lower": symbols.lower()}.get(schema.case or "", symbols)
    if not set(symbols) & set(schema.symbols):
        raise ValueError(
            f"None of the symbols {symbols!r} occurs in the sequences, which are written with {schema.symbols[:40]!r}. "
            "List some of those with --partition."
        )
    return symbols


def threshold_for(threshold: float, sign: int) -> float:
    """A threshold on the positive class's probability, as one on that of `classes_[1]`."""
    if not 0 < threshold < 1:
        raise ValueError(f"--threshold must be a probability between 0 and 1; got {threshold!r}.")
    return threshold if sign > 0 else 1 - threshold
