"""Checks that the parts of a loaded model fit together, before compiled code indexes with any of them."""

import inspect
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from eqcm import checks
from eqcm.encoding import Encoder
from eqcm.encoding.inputs import Schema
from eqcm.features import QuantumFeatures
from eqcm.physics import Machine
from eqcm.physics.limits import MAX_SITES


def check_model(model: Any) -> None:
    stages = {"schema_": Schema, "encoder_": Encoder, "features_": QuantumFeatures, "metadata_": dict}
    for name, kind in stages.items():
        _require(isinstance(getattr(model, name, None), kind), f"{name} is not a {kind.__name__}")
    for part in (model, model.encoder_):
        _check_complete(part)
    model._check_parameters()

    features = model.features_
    _check_machine(features.machine_)
    width = len(features.get_feature_names_out())
    if features.table_ is not None:
        patterns, found = features.table_.patterns, features.table_.features
        _check_array("the table's patterns", patterns, (len(patterns), features.n_features_in_))
        for array in (found.values, found.error):
            _check_array("the table's features", array, (len(patterns), width))

    layout = model.encoder_.encode(model.reference_)  # a layout checks the encoder's tables, and evolves nothing
    _require(len(layout.blocks) == len(model.blocks_), "the encoder and the readout differ in their blocks")
    _require(layout.patterns.shape[1] == features.n_features_in_, "the encoder and the machine differ in their sites")

    outputs = 1
    if is_classifier(model):
        classes = model.classes_
        _require(len(classes) > 1 and np.array_equal(classes, np.unique(classes)), "classes_ are not in order")
        _require(len(model.precision_curves_) == len(classes), "a class has no precision curve")
        checks.number("sharpness_", model.sharpness_, above=0)
        outputs = 1 if len(classes) == 2 else len(classes)
    _check_array("coef_", model.coef_, (outputs, len(model.blocks_) * width))
    _check_array("intercept_", model.intercept_, (outputs,))


def _check_complete(estimator: Any) -> None:
    """Require each fitted attribute that the class declares."""
    for kind in type(estimator).__mro__:
        for name in inspect.get_annotations(kind):
            _require(not name.endswith("_") or hasattr(estimator, name), f"{name} is missing")


def _check_machine(machine: Machine) -> None:
    sites = checks.integer("sites", machine.sites, at_least=1)
    _require(sites <= MAX_SITES, f"the machine has {sites} sites")
    checks.numbers("times", machine.times)
    checks.numbers("coefficients", [machine.g1, machine.g2, *(term.coefficient for term in machine.terms)])
    monitored = () if machine.monitor is None else machine.monitor.strings
    for string in (*(term.string for term in machine.terms), *machine.observables, *machine.questions, *monitored):
        _require(string == string.parse(string.name), "a Pauli string is malformed")
        string.require_within(sites, "the machine")
    attended = range(len(machine.questions) or sites)
    _require(all(i in attended and j in attended and i != j for i, j in machine.pairs), "a pair is off the register")
    for matrix in (machine.matrix, machine.initial):
        if matrix is not None:
            _check_array("a matrix", matrix, (2**sites, 2**sites), kinds="dD")
            _require(np.allclose(matrix, matrix.conj().T), "a matrix is not Hermitian")


def _check_array(name: str, array: Any, shape: tuple[int, ...], kinds: str = "d") -> None:
    _require(array.shape == shape, f"{name} has shape {array.shape} instead of {shape}")
    _require(array.dtype.char in kinds and np.isfinite(array).all(), f"{name} is not all finite numbers")


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
