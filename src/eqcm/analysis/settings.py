"""A model's parameters under the paper's short names, and grids of them."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from eqcm import checks

SHORT_NAMES = {
    "tau": ("features__tau",),
    "attention": ("features__attention__g1", "features__attention__g2"),
    **{name: (f"encoder__{name}",) for name in ("delta", "alphabet", "window", "size")},
    **{name: (f"features__attention__{name}",) for name in ("g1", "g2", "pairs")},
    **{name: (f"features__{name}",) for name in ("observables", "engine", "tol")},
    **{name: (f"features__hamiltonian__{name}",) for name in ("J", "Bx", "Bz", "bonds", "variance")},
}


def parameters(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings under short names such as `tau` and `attention`, or under full ones, as arguments of `set_params`."""
    return {full: value for name, value in settings.items() for full in SHORT_NAMES.get(name, (name,))}


def configured(model: Any, settings: Mapping[str, Any]) -> Any:
    """An unfitted copy of the model with the settings."""
    if "delta" in settings and "encoder__delta" not in model.get_params():
        raise ValueError(
            "delta belongs to the encoders of one register, and a panel has none. Choose a preset of the paper, "
            "a partition or frequency bins."
        )
    for name in settings:
        if "__" not in name:
            checks.choice("A setting", name, [*SHORT_NAMES, *model.get_params(deep=False)], otherwise="a full name")
    return clone(model).set_params(**parameters(settings))


def combinations(model: Any, search: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of the values to search. Without any, that is one empty setting."""
    for name, values in search.items():
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise ValueError(f"search[{name!r}] must be a list of values to try; got {values!r}.")
        for value in values:
            configured(model, {name: value})  # a misspelt name fails here, before any work
    return [dict(zip(search, values, strict=True)) for values in product(*search.values())]
