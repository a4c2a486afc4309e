"""Which sites are coupled."""

import itertools
import reprlib
from collections.abc import Iterable, Sequence

from eqcm import checks
from eqcm.physics.limits import MAX_SITES_FOR_ALL_PAIRS, require_sites

Bonds = tuple[tuple[int, int], ...]


def chain(sites: int) -> Bonds:
    return tuple(itertools.pairwise(range(sites)))


def ring(sites: int) -> Bonds:
    """The chain, then the bond that closes it. Two sites share one bond only."""
    return chain(sites) + (((0, sites - 1),) if sites > 2 else ())


def complete(sites: int) -> Bonds:
    require_sites("A register with all pairs coupled", sites, "Couple neighbours only.", MAX_SITES_FOR_ALL_PAIRS)
    return tuple(itertools.combinations(range(sites), 2))


def grid(rows: int, columns: int) -> Bonds:
    """The bonds of an open rectangular lattice whose sites are numbered row by row: first across, then down."""
    sites = checks.integer("rows", rows, at_least=1) * checks.integer("columns", columns, at_least=1)
    require_sites(f"grid({rows}, {columns})", sites, "Use a smaller one.")
    across = tuple(bond for bond in chain(sites) if bond[1] % columns)
    return across + tuple((site, site + columns) for site in range(sites - columns))


def listed_bonds(name: str, bonds: Iterable[Sequence[int]]) -> Bonds:
    """A user's list of bonds, checked, each with its lower site first."""
    try:
        pairs = [(checks.integer(name, i), checks.integer(name, j)) for i, j in bonds]
    except (TypeError, ValueError) as error:
        message = f"{name} must list pairs of site numbers, such as [(0, 1), (1, 2)]; got {reprlib.repr(bonds)}."
        raise ValueError(message) from error
    ordered = tuple((min(pair), max(pair)) for pair in pairs)
    if len(set(ordered)) < len(ordered) or any(i == j for i, j in ordered):
        raise ValueError(f"{name} must join two different sites, and each pair once; got {reprlib.repr(bonds)}.")
    return ordered
