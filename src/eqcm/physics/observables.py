"""The families of observables, the paper's mental categories."""

import reprlib
from collections import Counter
from collections.abc import Iterable

from eqcm import checks
from eqcm.physics.pauli import PauliString


def _runs(axis: str, length: int, sites: int) -> list[PauliString]:
    return [PauliString(axis * length, tuple(range(start, start + length))) for start in range(sites - length + 1)]


def _local(sites: int) -> list[PauliString]:
    """Sec. 6: X, Y and Z on each site, XX, YY and ZZ on each pair of neighbours, and the identity."""
    return [*(string for length in (1, 2) for axis in "XYZ" for string in _runs(axis, length, sites)), PauliString()]


def _extended(sites: int) -> list[PauliString]:
    """Sec. 5: the local family, with the runs of three or more Z before the identity."""
    *local, identity = _local(sites)
    return [*local, *(string for length in range(3, sites + 1) for string in _runs("Z", length, sites)), identity]


FAMILIES = {"local": _local, "extended": _extended}


def observable_strings(observables: str | Iterable[str], sites: int) -> tuple[PauliString, ...]:
    """The members of a named family, or exactly the strings listed."""
    if isinstance(observables, str) or not isinstance(observables, Iterable):
        family = checks.choice("observables", observables, FAMILIES, otherwise="a list such as ['X0', 'Z2 Z3']")
        return tuple(FAMILIES[family](sites))
    strings = tuple(map(PauliString.parse, observables))
    if not strings:
        raise ValueError(f"observables must name at least one Pauli string; got {reprlib.repr(observables)}.")
    for string, count in Counter(strings).items():
        string.require_within(sites, "observables")
        if count > 1:
            raise ValueError(f"observables names {string.name!r} {count} times. List each string once.")
    return strings
