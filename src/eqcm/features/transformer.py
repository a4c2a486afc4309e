"""The quantum feature map as a scikit-learn transformer."""

import os
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from eqcm import checks, resources
from eqcm.arrays import Complexes, Floats, Ints
from eqcm.engines import choice
from eqcm.engines.base import Engine, Expectations, Job, StateEngine
from eqcm.features import columns, parallel
from eqcm.features.patterns import Table, concatenate, distinct, require_patterns, take
from eqcm.parameters import NestedParameters
from eqcm.physics import Attention, Hamiltonian, Ising, Machine, WeakMeasurements
from eqcm.physics.states import InitialState, mixed_sites

_TABLE_BYTES = 2**26
_TRAINING, _PREDICTION = 0, 1
_AS_FLOATS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": False}


class QuantumFeatures(TransformerMixin, NestedParameters):
    """x_k(z) = Tr[Q_k U rho_0(z) U^dagger], with U = exp(-i (H0 + H_I(z)) tau).

    Maps z in [-1, 1], of shape (rows, sites), to Pauli expectations, of shape (rows, features).

    Parameters
    ----------
    hamiltonian : Ising, GOE, Matrix or PauliSum
        H0. `None` is `Ising()`, the chain of the paper's Sec. 6.
    attention : Attention
        H_I. `None` is `Attention()`; `Attention(g1=0, g2=0)` turns it off.
    tau : number or list of numbers
        The time. Several give every observable at each time, named like "X0@0.3", and the identity once.
    observables : "local", "extended", "chiral" or a list such as ["X0", "Z2 Z3"]
    engine : "auto", an engine's name, `Sampled(...)` or `Circuits(...)`
        `plan` tells what "auto" would pick.
    tol : float
        The largest error allowed in a feature. An engine that cannot meet it raises `Refusal`.
    cache : path
        A folder in which finished patterns are kept for other runs.
    n_jobs : int
        Threads. `None` is all cores, or `OMP_NUM_THREADS` where that is set.
    initial_state : list of Pauli strings, or array
        `None` is the paper's product state. A list such as ["X0", "Z0", "Z1"] names the question whose expectation
        each column of z holds; rho_0 is then their `max_entropy_state`, on the sites up to the highest one named.
        A state vector or density matrix starts every input alike, so that z acts through attention alone.
    weak : WeakMeasurements
        Measurements during the evolution. Their mean readings follow the other features, named like "weak Z0@5".

    Attributes
    ----------
    machine_ : the machine, with everything random in it drawn.
    table_ : the features of the patterns that `fit_transform` saw, up to 64 MB; `transform` reuses them.
        Those of `Sampled` and `Circuits` are never kept: they hold shot noise, or a circuit's own error.
    """

    def __init__(
        self,
        hamiltonian: Hamiltonian | None = None,
        attention: Attention | None = None,
        tau: float | Sequence[float] = 20.0,
        observables: str | Sequence[str] = "local",
        engine: str | Engine = "auto",
        tol: float = 1e-8,
        cache: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        initial_state: InitialState | None = None,
        weak: WeakMeasurements | None = None,
    ) -> None:
        self.hamiltonian = hamiltonian
        self.attention = attention
        self.tau = tau
        self.observables = observables
        self.engine = engine
        self.tol = tol
        self.cache = cache
        self.n_jobs = n_jobs
        self.initial_state = initial_state
        self.weak = weak

    def _standard(self, name: str) -> Any:
        return {"hamiltonian": Ising(), "attention": Attention()}.get(name)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fix the machine for this number of sites. Nothing is evolved."""
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        found, rows = self._learn(self._fit(X))
        return found.values[rows]

    def transform(self, X: ArrayLike) -> Floats:
        found, rows = self._measure_distinct(X)
        return found.values[rows]

    def fit_measure(self, X: ArrayLike) -> Expectations:
        """`fit_transform`, with each value's error."""
        return take(*self._learn(self._fit(X)))

    def partial_fit_measure(self, X: ArrayLike) -> Expectations:
        """`fit_measure` for further training rows: the machine stays, and only new patterns are evolved and kept."""
        return take(*self._learn(self._checked(X, reset=False) if hasattr(self, "machine_") else self._fit(X)))

    def measure(self, X: ArrayLike) -> Expectations:
        """`transform`, with each value's error."""
        return take(*self._measure_distinct(X))

    def plan(self, X: ArrayLike) -> choice.Plan:
        """The engine that would evolve these rows, its estimated time and memory, and why. Needs no `fit`."""
        z = check_array(X, input_name="z", **_AS_FLOATS)
        require_patterns(z)
        return choice.plan(self._job(columns.probing(self._machine(z.shape[1])), z[distinct(z)[0]]), self.engine)

    def states(self, X: ArrayLike) -> Complexes:
        """The evolved states: vectors (rows, 2^sites), or density matrices (rows, 2^sites, 2^sites) if any is mixed.

        With several times, their axis follows the rows. An engine that holds no state leaves this to one that does.
        """
        z = self._checked(X, reset=False)
        first, rows = distinct(z)
        job, mixed = self._job(self.machine_, z[first]), self.machine_.general or mixed_sites(z).any()
        size = 16 * (len(z) + 2 * len(first)) * len(job.machine.times) * (4 if mixed else 2) ** job.machine.sites
        resources.require_memory(
            size, f"Returning {len(z)} states of {job.machine.sites} sites", "Use fewer rows or sites."
        )
        holds_states = all(isinstance(engine, StateEngine) for engine in choice.candidates(self.engine))
        engine = choice.plan(job, self.engine if holds_states else "auto", states=True).engine
        assert isinstance(engine, StateEngine)
        states = np.stack([v.mT @ v.conj() if mixed else v[:, 0] for v in engine.states(job)])[rows]
        return states if len(job.machine.times) > 1 else states[:, 0]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(columns.feature_names(self.machine_), dtype=object)

    def _checked(self, X: ArrayLike, *, reset: bool) -> Floats:
        if not reset:
            check_is_fitted(self, "machine_")
        z = validate_data(self, X, reset=reset, **_AS_FLOATS)
        require_patterns(z)
        return z

    def _machine(self, sites: int) -> Machine:
        hamiltonian, attention = self._part("hamiltonian"), self._part("attention")
        if not isinstance(hamiltonian, Hamiltonian):
            kinds = ", ".join(f"{kind.__name__}(...)" for kind in get_args(Hamiltonian))
            raise ValueError(f"hamiltonian must be one of {kinds}; got a {type(hamiltonian).__name__}.")
        if not isinstance(attention, Attention):
            raise ValueError(f"attention must be Attention(...); got {attention!r}. Attention(0, 0) turns it off.")
        times = (checks.number("tau", self.tau),) if isinstance(self.tau, Real) else checks.numbers("tau", self.tau)
        if not times or len(set(times)) < len(times):
            raise ValueError(f"tau must list at least one time, and each time once; got {self.tau!r}.")
        checks.number("tol", self.tol, above=0)
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise ValueError(f"n_jobs must be a number of threads, or -1 or None for all cores; got {self.n_jobs!r}.")
        if not isinstance(self.weak, WeakMeasurements | None):
            raise ValueError(f"weak must be WeakMeasurements(...) or None; got {self.weak!r}.")
        choice.candidates(self.engine)
        return Machine.build(sites, hamiltonian, attention, times, self.observables, self.initial_state, self.weak)

    def _job(self, machine: Machine, patterns: Floats, draw: int = _TRAINING) -> Job:
        return Job(machine, patterns, float(self.tol), resources.thread_count(self.n_jobs), draw)

    def _fit(self, X: ArrayLike) -> Floats:
        z = self._checked(X, reset=True)
        self.machine_ = self._machine(z.shape[1])
        self.table_: Table | None = None
        return z

    def _learn(self, z: Floats) -> tuple[Expectations, Ints]:
        known, rows = self._look_up(z, _TRAINING)
        if not self._measures():
            room = max(_TABLE_BYTES // (2 * known.features.values[0].nbytes + z[0].nbytes), 1)
            commonest = np.argsort(-np.bincount(rows, minlength=len(known.patterns)), kind="stable")[:room]
            self.table_ = Table(known.patterns[commonest], take(known.features, commonest))
        return known.features, rows

    def _measure_distinct(self, X: ArrayLike) -> tuple[Expectations, Ints]:
        known, rows = self._look_up(self._checked(X, reset=False), _PREDICTION)
        return known.features, rows

    def _look_up(self, z: Floats, draw: int) -> tuple[Table, Ints]:
        """`table_` with the patterns of z that it lacks, and the place in it of each row of z."""
        _require_room(16, len(z), "rows", self.machine_)
        first, rows = distinct(z)
        known, patterns = self.table_, z[first]
        if known is None or not self._may_reuse(known):
            return Table(patterns, self._evolve(patterns, draw)), rows
        places = known.find(patterns)
        if (new := places < 0).any():
            places[new] = len(known.patterns) + np.arange(new.sum())
            features = concatenate([known.features, self._evolve(patterns[new], draw)])
            known = Table(np.concatenate([known.patterns, patterns[new]]), features)
        return known, places[rows]

    def _may_reuse(self, table: Table) -> bool:
        """`engine` and `tol` may have changed since the table was made."""
        return not self._measures() and bool(table.features.error.max() <= self.tol)

    def _measures(self) -> bool:
        """Whether the engine stands for a device, so that its values are not those of the exact machine."""
        return self.engine != "auto" and choice.candidates(self.engine)[0].sampled

    def _evolve(self, patterns: Floats, draw: int) -> Expectations:
        job = self._job(columns.probing(self.machine_), patterns, draw)
        _require_room(48, len(patterns), "distinct patterns", job.machine)
        return columns.select(parallel.run(job, self.engine, self.cache), self.machine_)


def _require_room(bytes_a_value: int, count: int, things: str, machine: Machine) -> None:
    width = len(machine.times) * len(machine.observables)
    what = f"Holding {width} features of {count} {things}"
    resources.require_memory(bytes_a_value * count * width, what, "Transform fewer rows at a time.")
