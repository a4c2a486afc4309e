"""The spectrum of one register's deliberative operator, and how inputs populate it (Sec. 7)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from eqcm import checks, resources
from eqcm.arrays import Flags, Floats
from eqcm.estimators.base import EQCM
from eqcm.physics.pauli import PauliString, Term, sparse_matrix

MAX_SITES = 13
_ENTRIES_AT_ONCE = 2**22


class Relation(NamedTuple):
    """A quantity found by diagonalising, and the closed form that it equals ("=") or stays under ("<=")."""

    quantity: str
    equation: int
    measured: float
    relation: str
    closed_form: float


class Sectors(NamedTuple):
    """Parts of y = sum_i lambda_i p_i: `positive + negative` is y (Eq. 53), and so is `edges + bulk`."""

    positive: Any
    negative: Any
    edges: Any
    bulk: Any
    edge_population: Any

    @property
    def edge_share(self) -> Any:
        """The edges' share of y. Above 1, the bulk pulls the other way."""
        return self.edges / (self.edges + self.bulk)


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """O_w = sum of `weights` times `strings`, of which the last is the identity."""

    model: EQCM
    strings: tuple[PauliString, ...]
    weights: Floats
    block: int
    time: int

    def __repr__(self) -> str:
        return f"<Spectrum of {len(self.strings)} Pauli strings on {self.sites} sites>"

    def __str__(self) -> str:
        return "\n".join(
            f"{r.quantity:<19}{r.measured:>10.6g} {r.relation:>2} {r.closed_form:<10.6g} Eq. {r.equation}"
            for r in self.relations()
        )

    @property
    def sites(self) -> int:
        return self.model.features_.machine_.sites

    @cached_property
    def operator(self) -> NDArray[Any]:
        """O_w, of shape (2^sites, 2^sites)."""
        remedy = "The mean, variance and radius_bound have closed forms at any size."
        if self.sites > MAX_SITES:
            raise ValueError(f"O_w is built as a matrix on up to {MAX_SITES} sites; this has {self.sites}. {remedy}")
        resources.require_memory(80 * 4**self.sites, f"Diagonalising O_w on {self.sites} sites", remedy)
        return sparse_matrix(map(Term, self.weights.tolist(), self.strings), self.sites).toarray()

    @cached_property
    def _eigensystem(self) -> tuple[Floats, NDArray[Any]]:
        return np.linalg.eigh(self.operator)

    @property
    def eigenvalues(self) -> Floats:
        """The lambda_i, ascending."""
        return self._eigensystem[0]

    @property
    def eigenvectors(self) -> NDArray[Any]:
        """The psi_i, as columns."""
        return self._eigensystem[1]

    @property
    def mean(self) -> float:
        """The identity's weight (Eq. 26)."""
        return float(self.weights[-1])

    @property
    def variance(self) -> float:
        """The other weights' sum of squares (Eq. 48)."""
        return float(np.square(self.weights[:-1]).sum())

    @property
    def radius(self) -> float:
        """The largest |lambda_i| (Eq. 42)."""
        return float(np.abs(self.eigenvalues).max())

    @property
    def radius_bound(self) -> float:
        """The sum of all |w_k| (Eq. 44)."""
        return float(np.abs(self.weights).sum())

    @property
    def asymmetry(self) -> float:
        """How far a level is, at most, from mirroring its opposite about the mean. Chiral symmetry makes it 0."""
        return float(np.abs(self.eigenvalues + self.eigenvalues[::-1] - 2 * self.mean).max())

    def relations(self) -> list[Relation]:
        """The diagonalised spectrum beside each closed form and bound."""
        levels = self.eigenvalues
        return [
            Relation("mean", 26, float(levels.mean()), "=", self.mean),
            Relation("radius", 44, self.radius, "<=", self.radius_bound),
            Relation("mean square", 47, float(np.square(levels).mean()), "=", self.variance + self.mean**2),
            Relation("variance", 48, float(levels.var()), "=", self.variance),
            Relation("standard deviation", 49, float(levels.std()), "<=", self.radius_bound - abs(self.mean)),
        ]

    def semicircle(self) -> Any:
        """Wigner's law with this mean and variance, as a SciPy distribution with `pdf` and `cdf`."""
        return stats.semicircular(self.mean, 2 * self.variance**0.5)

    def semicircle_distance(self) -> float:
        """The Kolmogorov-Smirnov distance from the eigenvalues to that law. A Gaussian lies 0.04 from it."""
        return semicircle_distance(self.eigenvalues)

    def populations(self, X: Any) -> Floats:
        """p_i = <psi_i|rho(z; tau)|psi_i>, of shape (rows, 2^sites), so that y = populations @ eigenvalues.

        In a panel they are pooled over the block's windows, and give that register's part of y.
        """
        vectors, layout = self.eigenvectors, self.model.layout(X)
        what = f"Holding {len(vectors)} populations for each of {layout.n_rows} rows"
        resources.require_memory(16 * layout.n_rows * len(vectors), what, "Pass fewer rows at a time.")
        occupancy = layout.occupancy(self.block)
        used, features, found = np.unique(occupancy.indices), self.model.features_, [np.empty((0, len(vectors)))]
        step = max(_ENTRIES_AT_ONCE // vectors.size, 1)
        for start in range(0, len(used), step):
            states = features.states(layout.patterns[used[start : start + step]])
            states = states[:, self.time] if len(features.machine_.times) > 1 else states
            mixed = states.ndim == 3
            found.append(
                (states @ vectors * vectors.conj()).real.sum(1) if mixed else abs(states @ vectors.conj()) ** 2
            )
        return occupancy[:, used] @ np.concatenate(found).clip(0)

    def verdicts(self, X: Any, shots: int = 1, seed: int | None = 0) -> Floats:
        """Single measurements of O_w, of shape (rows, shots): each is lambda_i with probability p_i.

        Its sign is one shot's verdict, and the mean of many is y.
        """
        shots, populations = checks.integer("shots", shots, at_least=1), self.populations(X)
        resources.require_memory(16 * len(populations) * shots, f"Holding shots={shots} for each row", "Take fewer.")
        if not (totals := populations.sum(axis=1)).all():
            raise ValueError(f"Row {totals.argmin()} of X has no window in this register. Leave it out.")
        rng = np.random.default_rng(seed)
        return np.array([rng.choice(self.eigenvalues, shots, p=p) for p in populations / totals[:, None]])

    def is_edge(self, edge: float = 0.1) -> Flags:
        """Which eigenvalues are among the share `edge` at either end. Equal ones stay together."""
        if checks.number("edge", edge, above=0) > 0.5:
            raise ValueError(f"edge is the share of the eigenvalues at each end, so at most 0.5; got {edge!r}.")
        levels, count, slack = self.eigenvalues, max(round(edge * 2**self.sites), 1), 1e-12 * self.radius
        return (levels <= levels[count - 1] + slack) | (levels >= levels[-count] - slack)

    def sectors(self, X: Any, edge: float = 0.1) -> Sectors:
        """Split each row's y by the eigenvalues' sign, and into edges and bulk. Each part has the shape (rows,)."""
        levels, outer = self.eigenvalues, self.is_edge(edge)
        parts = [levels.clip(min=0), levels.clip(max=0), levels * outer, levels * ~outer, outer]
        return Sectors(*(np.array(parts) @ self.populations(X).T))

    def sectors_by_class(self, X: Any, y: ArrayLike, edge: float = 0.1) -> dict[Any, Sectors]:
        """The means of `sectors` over the rows of each class."""
        return {label: Sectors(*m.tolist()) for label, m in class_means(np.transpose(self.sectors(X, edge)), y).items()}


def semicircle_distance(levels: Floats) -> float:
    """For ascending levels."""
    expected = stats.semicircular.cdf(levels, levels.mean(), 2 * levels.std())
    return float(np.abs(expected - (np.arange(len(levels)) + 0.5) / len(levels)).max() + 0.5 / len(levels))


def class_means(values: Floats, y: ArrayLike) -> dict[Any, Floats]:
    labels = np.asarray(y)
    if labels.shape != (len(values),):
        raise ValueError(f"y must hold one label for each of the {len(values)} rows of X; got shape {labels.shape}.")
    return {label: values[labels == label].mean(axis=0) for label in np.unique(labels).tolist()}
