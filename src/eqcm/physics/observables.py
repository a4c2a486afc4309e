"""The families of observables, the paper's mental categories."""

import reprlib
from collections import Counter
from collections.abc import Iterable

from eqcm import checks
from eqcm.physics.limits import MAX_SITES_FOR_ALL_PAIRS, require_sites
from eqcm.physics.pauli import PauliString


def _runs(axis: str, length: int, sites: int) -> list[PauliString]:
    return [PauliString(axis * length, tuple(range(start, start + length))) for start in range(sites - length + 1)]


def _local(sites: int) -> list[PauliString]:
    """Sec. 6: X, Y and Z on each site, XX, YY and ZZ on each pair of neighbours, and the identity."""
    return [*(string for length in (1, 2) for axis in "XYZ" for string in _runs(axis, length, sites)), PauliString()]


def _extended(sites: int) -> list[PauliString]:
    """Sec. 5: the local family, with the runs of three or more Z before the identity."""
    require_sites('A register with observables="extended"', sites, 'Use "local".', MAX_SITES_FOR_ALL_PAIRS)
    *local, identity = _local(sites)
    return [*local, *(string for length in range(3, sites + 1) for string in _runs("Z", length, sites)), identity]


def _chiral(sites: int) -> list[PauliString]:
    """Eq. 36: Y, then Z, on site 0, times the local family of the other sites. All anticommute with X on site 0."""
    rest = [(string.axes, [site + 1 for site in string.sites]) for string in _local(sites - 1)]
    return [PauliString(first + axes, (0, *places)) for first in "YZ" for axes, places in rest]


FAMILIES = {"local": _local, "extended": _extended, "chiral": _chiral}


def observable_strings(observables: str | Iterable[str], sites: int) -> tuple[PauliString, ...]:
    """The members of a named family, or exactly the strings listed."""
    if isinstance(observables, str) or not isinstance(observables, Iterable):
        family = checks.choice("observables", observables, FAMILIES, otherwise="a list such as ['X0', 'Z2 Z3']")
        return tuple(FAMILIES[family](sites))
    strings = listed_strings("observables", observables)
    for string in strings:
        string.require_within(sites, "observables")
    return strings


def listed_strings(argument: str, names: Iterable[str]) -> tuple[PauliString, ...]:
    """A user's list of Pauli strings: at least one, and each once."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise ValueError(f"{argument} must be a list such as ['X0', 'Z2 Z3']; got {reprlib.repr(names)}.")
    strings = tuple(map(PauliString.parse, names))
    if not strings:
        raise ValueError(f"{argument} must name at least one Pauli string; got {reprlib.repr(names)}.")
    for string, count in Counter(strings).items():
        if count > 1:
            raise ValueError(f"{argument} names {string.name!r} {count} times. List each string once.")
    return strings
