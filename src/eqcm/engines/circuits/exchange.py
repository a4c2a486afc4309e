"""Circuits out as OpenQASM 3 with a manifest, and their counts back in."""

import json
import os
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eqcm import resources
from eqcm.arrays import Floats
from eqcm.engines.circuits.engine import Circuits, Unplugged
from eqcm.engines.circuits.measured import PURPOSES, Measured, fingerprint
from eqcm.engines.circuits.runs import CALIBRATION, Runs
from eqcm.engines.shots.settings import Settings
from eqcm.engines.shots.tally import Bits
from eqcm.physics import PauliString
from eqcm.physics.states import mixed_sites

if TYPE_CHECKING:
    from eqcm.engines.circuits.experiment import Experiment

Counts = Mapping[str, Mapping[str, int]] | Sequence[Mapping[str, int]]

MANIFEST = "manifest.json"
MAX_FILES = 100_000
MAX_BYTES = 2 * 10**9

_FORMAT = "eqcm circuits 1"
_BYTES_A_GATE = 24
_RECIPE = ("shots", "seed", "order", "shadows", "mitigate")


def write(experiment: "Experiment", folder: Path) -> None:
    """One file for each run, and the manifest last, so that a folder with a manifest is complete."""
    from eqcm.engines.circuits.program import bound_qasm

    job, runs, cost = experiment.job, experiment.runs, experiment.cost()
    size = _BYTES_A_GATE * len(runs) * experiment.program.circuit.size()
    if len(runs) > MAX_FILES or size > MAX_BYTES:
        raise ValueError(
            f"These circuits would fill {len(runs):,} files with about {resources.format_bytes(size)}, and the limit "
            f"is {MAX_FILES:,} files and {resources.format_bytes(MAX_BYTES)}. Use fewer rows or fewer steps."
        )
    names = [f"circuit-{run:05}.qasm" for run in range(len(runs))]
    bindings = experiment.program.bindings(runs, np.arange(len(runs)), job.patterns, experiment.settings)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in zip(names, (text for binding in bindings for text in bound_qasm(*binding)), strict=True):
        (folder / name).write_text(text, encoding="utf-8")

    def entry(run: int) -> dict[str, Any]:
        pattern, time = divmod(int(runs.cells[run]), len(job.machine.times))
        role = {"pattern": pattern, "time": time, "setting": int(runs.settings[run])}
        common = {"file": names[run], "shots": int(runs.shots[run]), "prepared": runs.prepared[run].tolist()}
        return common | ({"calibration": True} if runs.cells[run] == CALIBRATION else role)

    manifest = {
        "format": _FORMAT,
        "bits": "Site k is measured into c[k]. In the keys of the counts, c[0] is the rightmost character.",
        "purpose": PURPOSES[job.draw],
        "machine": fingerprint(job.machine),
        "recipe": {"steps": cost.steps} | {name: getattr(experiment.engine, name) for name in _RECIPE},
        "cost": asdict(cost),
        "times": job.machine.times,
        "observables": [string.name for string in job.machine.observables],
        "settings": experiment.settings.names,
        "patterns": job.patterns.tolist(),
        "circuits": [entry(run) for run in range(len(runs))],
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def read(folder: Path, counts: Counts | str | os.PathLike[str]) -> Measured:
    manifest = _json(folder / MANIFEST)
    try:
        if manifest["format"] != _FORMAT:
            raise ValueError(f"its format is {manifest['format']!r}")
        entries, times, patterns = manifest["circuits"], len(manifest["times"]), np.array(manifest["patterns"], float)
        settings = Settings.build(manifest["settings"], list(map(PauliString.parse, manifest["observables"])))
        cells = np.array([CALIBRATION if "calibration" in e else e["pattern"] * times + e["time"] for e in entries])
        used = np.array([entry.get("setting", CALIBRATION) for entry in entries])
        runs = Runs(cells, used, *(np.array([entry[key] for entry in entries]) for key in ("prepared", "shots")))
        expected = {(cell, setting) for cell in range(len(patterns) * times) for setting in range(len(settings))}
        listed = set(zip(cells.tolist(), used.tolist(), strict=True)) - {(CALIBRATION, CALIBRATION)}
        if listed != expected or {patterns.shape[1], runs.prepared.shape[1]} != {settings.axes.shape[1]}:
            raise ValueError("its circuits do not match its patterns and settings")
        circuits = Circuits(**manifest["recipe"], backend=Unplugged("a device that measured exported circuits"))
        names, machine, purpose = [entry["file"] for entry in entries], manifest["machine"], manifest["purpose"]
    except (KeyError, IndexError, TypeError, ValueError) as error:
        message = f"{folder / MANIFEST} is not a manifest as eqcm writes it ({error}). Export the circuits again."
        raise ValueError(message) from error
    ordered = _in_order(_json(Path(counts)) if isinstance(counts, str | os.PathLike) else counts, names)

    def outcomes(run: int) -> tuple[Bits, Floats]:
        bits, seen = _outcomes(names[run], ordered[run], patterns.shape[1])
        if seen.sum() != runs.shots[run] and cells[run] != CALIBRATION and mixed_sites(patterns[cells[run] // times]):
            raise ValueError(
                f"{names[run]} has {seen.sum():.0f} shots and needs exactly {runs.shots[run]}, since they set its "
                "share of a mixed state. Run each circuit for the shots in the manifest."
            )
        return bits, seen

    found = runs.estimates(outcomes, settings, times)
    return Measured(circuits, machine, purpose, patterns, found.values, found.error)


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None


def _in_order(counts: Any, names: Sequence[str]) -> Sequence[Any]:
    if isinstance(counts, Mapping):
        if missing := [name for name in names if name not in counts]:
            raise ValueError(
                f"counts lacks {len(missing)} of the {len(names)} circuits, such as {missing[0]!r}. "
                "Give the counts of every file in the manifest, under its name."
            )
        return [counts[name] for name in names]
    if not isinstance(counts, Sequence) or len(counts) != len(names):
        raise ValueError(
            f"counts must map each file's name to its counts, or list those of all {len(names)} circuits in the "
            f"manifest's order; got {reprlib.repr(counts)}."
        )
    return counts


def _outcomes(name: str, counts: Any, sites: int) -> tuple[Bits, Floats]:
    if not isinstance(counts, Mapping) or not any(counts.values()):
        raise ValueError(f"The counts of {name} must map bit strings to numbers of shots; got {reprlib.repr(counts)}.")
    for key, seen in counts.items():
        is_bits = isinstance(key, str) and len(key) == sites and not key.strip("01")
        if not (is_bits and isinstance(seen, int | Integral) and int(seen) >= 0):
            raise ValueError(
                f"The counts of {name} must map strings of {sites} bits to whole numbers of shots, such as "
                f"{{'{1:0{sites}}': 12}}; got {key!r}: {seen!r}."
            )
    bits = np.frombuffer("".join(counts).encode(), dtype=np.uint8).reshape(-1, sites) - np.uint8(ord("0"))
    return bits[:, ::-1], np.array(list(counts.values()), dtype=float)
