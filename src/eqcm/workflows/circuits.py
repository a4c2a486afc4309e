"""A model's circuits: what they cost, writing them out, and reading their counts back."""

import copy
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sklearn.base import clone

from eqcm.engines import choice
from eqcm.engines.base import Cost, Engine, Expectations, Job
from eqcm.engines.circuits import Circuits, Measured, Unplugged, exchange
from eqcm.engines.sampled import Sampled
from eqcm.features import QuantumFeatures

if TYPE_CHECKING:
    from eqcm.engines.circuits.experiment import CircuitCost, Experiment


def circuit_cost(model: Any, X: Any, y: Any = None, *, engine: Circuits | None = None) -> "CircuitCost":
    """The circuits, depth, two-qubit gates and shots that the model's next call on X would take. Nothing is sent.

    `model` is a classifier, a regressor or a `QuantumFeatures`. The next call is `fit(X, y)` if it is unfitted, and
    otherwise a prediction. `engine` stands in for the model's own.
    """
    return _experiment(model, X, y, engine).cost()


def export_circuits(
    model: Any, X: Any, y: Any = None, *, folder: str | os.PathLike[str], engine: Circuits | None = None
) -> "CircuitCost":
    """Write the circuits that `circuit_cost` counts into a new `folder`, as OpenQASM 3 files and a manifest."""
    folder = Path(folder).expanduser()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"The folder for the circuits must be new or empty, and {str(folder)!r} is not. Name another.")
    experiment = _experiment(model, X, y, engine)
    exchange.write(experiment, folder)
    return experiment.cost()


def read_counts(folder: str | os.PathLike[str], counts: exchange.Counts | str | os.PathLike[str]) -> Measured:
    """Turn the counts of exported circuits into features, held by an engine for the model that exported them.

    `counts` maps each file's name to {bit string: shots}, or lists those in the manifest's order, or is a JSON file
    with either. As in Qiskit, bit 0 is the rightmost character.
    """
    return exchange.read(Path(folder).expanduser(), counts)


def with_engine(model: Any, engine: Engine) -> Any:
    """A copy of a model, fitted or not, that runs on `engine` and recalls no features from its earlier one."""
    if not _is_fitted(model):
        name = "engine" if isinstance(model, QuantumFeatures) else "features__engine"
        return clone(model).set_params(**{name: engine})
    changed = copy.copy(model)
    if isinstance(model, QuantumFeatures):
        changed.engine, changed.table_ = engine, None
    else:
        changed.features_ = with_engine(model.features_, engine)
    return changed


def circuits_of(model: Any) -> Circuits:
    """The model's own circuits. For a model on another engine, those that follow its exact machine."""
    features = model if isinstance(model, QuantumFeatures) else getattr(model, "features_", model.features)
    engine = getattr(features, "engine", None)
    if isinstance(engine, Sampled):
        return Circuits(shots=engine.shots, seed=engine.seed, shadows=engine.shadows)
    engine = engine.circuits if isinstance(engine, Measured) else engine
    if not isinstance(engine, Circuits):
        return Circuits()
    if isinstance(engine.backend, Unplugged):  # there is nothing to compile for
        return replace(engine, backend=None, layout=None if engine.sampler is None else engine.layout)
    return engine


def _experiment(model: Any, X: Any, y: Any, engine: Circuits | None) -> "Experiment":
    if not (isinstance(model, QuantumFeatures) or hasattr(model, "features")):
        raise ValueError(f"model must be an EQCM estimator or a QuantumFeatures; got a {type(model).__name__}.")
    engine = circuits_of(model) if engine is None else engine
    if not isinstance(engine, Circuits):
        raise ValueError(f"engine must be Circuits(...); got {engine!r}.")
    job = _next_job(with_engine(model, _Interceptor()), X, y)
    choice.plan(job, replace(engine, backend=Unplugged("")))  # a device's refusals, not the local simulator's
    return engine.experiment(job)


def _is_fitted(model: Any) -> bool:
    return hasattr(model, "machine_" if isinstance(model, QuantumFeatures) else "coef_")


class _Intercepted(Exception):
    """Carries a job out of the call that made it."""


@dataclass(frozen=True)
class _Interceptor(Engine):
    """Stops a call where it would start to measure, so that what is counted is what would be sent."""

    name = "interceptor"
    sampled = True
    takes_general = True

    def cost(self, job: Job) -> Cost:
        raise _Intercepted(job)

    def run(self, job: Job) -> Expectations:
        raise _Intercepted(job)


def _next_job(model: Any, X: Any, y: Any) -> Job:
    try:
        if isinstance(model, QuantumFeatures):
            model.transform(X) if _is_fitted(model) else model.fit_transform(X)
        else:
            model.predict(X) if _is_fitted(model) else model.fit(X, y)
    except _Intercepted as intercepted:
        return intercepted.args[0]
    raise ValueError("X gives no pattern to measure. Pass at least one row.")
