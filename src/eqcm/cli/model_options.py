"""The options that choose a model, and those that say where it runs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eqcm.cli.options import option

if TYPE_CHECKING:
    from eqcm.tables import Labelled

Threshold = Annotated[float | None, option("P", "Predict the positive class above this probability.  [default: 0.5]")]
TargetPrecision = Annotated[
    float | None, option("P", "Mark rows undecided unless verdicts as sure are this often right.")
]


@dataclass(frozen=True)
class RunOptions:
    jobs: Annotated[int | None, option("N", "Cores to use.  [default: all]")] = None
    cache: Annotated[Path | None, option("DIR", "Keep evolved patterns here, to resume or to reuse them.")] = None
    scheduler: Annotated[str | None, option("ADDRESS", "Run on the Dask cluster with this scheduler.")] = None

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise ValueError("--jobs must be a number of cores, or -1 for all; got 0.")

    def applied_to(self, model: Any) -> Any:
        """Set the cores and the cache of a model, fitted or not."""
        cache = None if self.cache is None else str(self.cache.expanduser().absolute())  # workers start elsewhere
        if hasattr(model, "features_"):
            model.features_.set_params(n_jobs=self.jobs, cache=cache)
        elif cache is not None:
            model.set_params(features__cache=cache)
        return model.set_params(n_jobs=self.jobs)

    @contextmanager
    def workers(self) -> Iterator[None]:
        if self.scheduler is None:
            yield
            return
        from eqcm.features.cluster import cluster

        with cluster(self.scheduler):
            yield


@dataclass(frozen=True)
class ModelOptions:
    preset: Annotated[str, option("NAME", "panel (the default), or the paper's ising or goe.")] = "panel"
    partition: Annotated[str | None, option("SYMBOLS", "One register: these symbols against the rest.")] = None
    frequency_bins: Annotated[
        bool,
        typer.Option("--frequency-bins", help="One register: the positive class's frequent symbols against the rest."),
    ] = False
    tau: Annotated[str | None, option("T[,T...]", "The evolution time, or several.", "--tau")] = None
    attention: Annotated[str | None, option("G1[,G2]", "The strengths of attention; 0 turns it off.")] = None
    delta: Annotated[
        float | None, option("D", "One register: the size of z, in (0, 1]; below 1 the state is mixed.")
    ] = None
    alpha: Annotated[str | None, option("A", "The ridge penalty, or auto.")] = None
    setting: Annotated[
        list[str] | None, option("NAME=VALUE", "Any other parameter: J=-1, observables=extended. Repeatable.", "--set")
    ] = None
    positive: Annotated[str | None, option("CLASS", "Of two classes, the one with index > 0.  [default: the last]")] = (
        None
    )
    class_weight: Annotated[str | None, option("WEIGHTS", "balanced, or weights such as sick=5,well=1.")] = None
    threshold: Threshold = None
    target_precision: TargetPrecision = None
    shots: Annotated[int | None, option("N", "Measure with this many shots a setting, instead of exactly.")] = None
    steps: Annotated[int | None, option("N", "Evolve by a circuit of this many Trotter steps.")] = None
    backend: Annotated[str | None, option("NAME", "Run the circuit on a fake IBM device, such as fake_torino.")] = None
    seed: Annotated[int, option("N", "Seeds the folds, the GOE and the shots.  [default: 0]")] = 0

    def model(self, rows: "Labelled", run: RunOptions, *, regression: bool = False) -> Any:
        """The unfitted model that the options describe."""
        from eqcm.workflows.models import build_model

        weights: Any = self.class_weight
        if weights not in (None, "balanced"):
            weights = assignments(weights.split(","), "--class-weight", "balanced, or CLASS=WEIGHT for each class")
        model = build_model(
            rows,
            self.preset,
            self._settings(),
            partition=self.partition,
            frequency_bins=self.frequency_bins,
            positive=self.positive,
            class_weight=weights,
            threshold=self.threshold,
            regression=regression,
            seed=self.seed,
        )
        return run.applied_to(model)

    def _settings(self) -> dict[str, Any]:
        given = {"tau": self.tau, "delta": self.delta, "alpha": self.alpha, "target_precision": self.target_precision}
        settings = {name: _value(str(value)) for name, value in given.items() if value is not None}
        if self.attention is not None:
            first, _, second = self.attention.partition(",")
            settings |= {"g1": _value(first), "g2": _value(second or first)}
        if engine := self._engine():
            settings["engine"] = engine
        return settings | assignments(self.setting or [], "--set")

    def _engine(self) -> Any:
        from eqcm.engines.circuits import Circuits
        from eqcm.engines.sampled import Sampled

        shots: dict[str, Any] = {} if self.shots is None else {"shots": self.shots}
        if self.steps is not None or self.backend is not None:
            return Circuits(steps=self.steps, backend=self.backend, seed=self.seed, **shots)
        return Sampled(seed=self.seed, **shots) if shots else None


def assignments(texts: list[str], name: str, form: str = "NAME=VALUE") -> dict[str, Any]:
    found = {}
    for text in texts:
        key, _, value = map(str.strip, text.rpartition("="))
        if not key or not value:
            raise ValueError(f"{name} takes {form}; got {text!r}.")
        if key in found:
            raise ValueError(f"{name} names {key!r} twice. Name it once; a list goes between commas.")
        found[key] = _value(value)
    return found


def _value(text: str) -> Any:
    """A number, a JSON value, a list between commas, or else the text."""
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError):
        return float(text)
    return [_value(part) for part in text.split(",")] if "," in text else text.strip()
