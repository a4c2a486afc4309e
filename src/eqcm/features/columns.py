"""From what an engine gives, of shape (patterns, times, observables), to features and their names."""

from dataclasses import replace

import numpy as np

from eqcm.engines.base import Expectations
from eqcm.physics import Machine


def probing(machine: Machine) -> Machine:
    """The machine that also reads what its weak measurements see, after its own times and observables."""
    if machine.monitor is None:
        return machine
    times = tuple(dict.fromkeys(machine.times + machine.monitor.times))
    return replace(
        machine, times=times, observables=tuple(dict.fromkeys(machine.observables + machine.monitor.strings))
    )


def feature_names(machine: Machine) -> list[str]:
    """Each observable at each time, the identity at the last time only, then the weak measurements' mean readings."""
    names = [
        string.name + (_stamp(time) if len(machine.times) > 1 and string.sites else "")
        for time in machine.times
        for string in machine.observables
        if string.sites or time == machine.times[-1]
    ]
    if machine.monitor is None:
        return names
    return names + [f"weak {s.name}{_stamp(time)}" for time in machine.monitor.times for s in machine.monitor.strings]


def select(found: Expectations, machine: Machine) -> Expectations:
    """The features, in the order of their names, from an engine's answer for `probing(machine)`."""
    read = probing(machine)
    identity = np.array([not string.sites for string in read.observables])
    found.values[..., identity], found.error[..., identity] = 1, 0
    kept = np.tile(~identity[: len(machine.observables)], (len(machine.times), 1))
    kept[-1] = True
    times, strings = kept.nonzero()
    values, error = found.values[:, times, strings], found.error[:, times, strings]
    if (monitor := machine.monitor) is not None:
        rows, columns = np.ix_(
            list(map(read.times.index, monitor.times)), list(map(read.observables.index, monitor.strings))
        )
        values, error = (
            np.hstack([own, (array[:, rows, columns] * monitor.gains()).reshape(len(own), -1)])
            for own, array in ((values, found.values), (error, found.error))
        )
    return Expectations(values, error, found.sampled)


def _stamp(time: float) -> str:
    return f"@{time}".removesuffix(".0")
