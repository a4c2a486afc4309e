"""The input-dependent part of the Hamiltonian."""

from collections.abc import Iterable
from dataclasses import dataclass

from eqcm import checks
from eqcm.physics import graphs
from eqcm.physics.pauli import Term


@dataclass(frozen=True)
class Attention:
    """H_I(z) = -g1 sum_k z_k Z_k - g2 sum over pairs of z_i z_j Z_i Z_j, the paper's Eqs. 7 and 19.

    `pairs` is "all", or "nearest": the bonds of H0 if it has any, else the open chain. `g1=g2=0` turns it off.
    """

    g1: float = 2.0
    g2: float = 2.0
    pairs: str = "nearest"

    def __post_init__(self) -> None:
        checks.number("g1", self.g1)
        checks.number("g2", self.g2)
        checks.choice("pairs", self.pairs, ("nearest", "all"))

    def coupled(self, sites: int, free_terms: Iterable[Term]) -> graphs.Bonds:
        if self.pairs == "all":
            return graphs.complete(sites)
        supports = (term.string.sites for term in free_terms)
        return tuple(dict.fromkeys((pair[0], pair[1]) for pair in supports if len(pair) == 2)) or graphs.chain(sites)
