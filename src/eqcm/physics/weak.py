"""Weak measurements during the evolution (Sec. 8)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from eqcm import checks
from eqcm.physics.limits import MAX_WEAK_MEASUREMENTS
from eqcm.physics.observables import listed_strings
from eqcm.physics.pauli import PauliString


@dataclass(frozen=True)
class Monitor:
    """At each of `times`, ascending, `strings` are measured one after another with the given `strength`."""

    strength: float
    times: tuple[float, ...]
    strings: tuple[PauliString, ...]

    @property
    def coherence(self) -> float:
        """What one measurement leaves of the expectation of a string that anticommutes with the measured one."""
        return math.sqrt(1 - self.strength**2)

    def gains(self) -> list[float]:
        """For each string, its mean reading over its expectation just before that time's first measurement."""
        return [
            self.strength * self.coherence ** sum(map(string.anticommutes, self.strings[:turn]))
            for turn, string in enumerate(self.strings)
        ]


@dataclass(frozen=True)
class WeakMeasurements:
    """Measurements of Pauli strings P with the Kraus operators sqrt((1 + r strength P) / 2), for readings r = +1, -1.

    Each mean reading is a further feature, and the evolution goes on from the disturbed state. `strength` runs from
    0, which learns and disturbs nothing, to 1, a projective measurement. `times` is a list, or a whole number: so
    many, evenly spaced between 0 and the longest tau. `observables` is a list; `None` is Z on every site.
    """

    strength: float = 0.3
    times: int | Sequence[float] = 3
    observables: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if checks.number("strength", self.strength, at_least=0) > 1:
            raise ValueError(f"strength must lie between 0 (none) and 1 (projective); got {self.strength!r}.")
        if isinstance(self.times, Integral):
            if checks.integer("times", self.times, at_least=1) > MAX_WEAK_MEASUREMENTS:
                raise ValueError(f"times must be at most {MAX_WEAK_MEASUREMENTS:,} measurements; got {self.times:,}.")
        elif isinstance(self.times, float):
            raise ValueError(f"times must be a whole number of measurements, or a list such as [{self.times}].")
        else:
            object.__setattr__(self, "times", checks.numbers("times", self.times))
        if self.observables is not None:
            names = tuple(string.name for string in listed_strings("observables", self.observables))
            object.__setattr__(self, "observables", names)

    def declare(self, sites: int, taus: Sequence[float]) -> Monitor:
        end = max(taus)
        if min(taus) < 0 or end == 0:
            raise ValueError(f"Weak measurements need an evolution forward in time; got tau={list(taus)}.")
        if isinstance(self.times, Sequence):
            times = sorted(self.times)
        else:
            times = [end * step / (self.times + 1) for step in range(1, self.times + 1)]
        if not times or times[0] < 0 or times[-1] > end or len(set(times)) < len(times):
            raise ValueError(
                f"The weak measurements' times must differ and lie between 0 and tau={end:g}; got {times}."
            )
        names = [f"Z{site}" for site in range(sites)] if self.observables is None else self.observables
        strings = tuple(map(PauliString.parse, names))
        for string in strings:
            string.require_within(sites, "weak")
        return Monitor(float(self.strength), tuple(times), strings)
