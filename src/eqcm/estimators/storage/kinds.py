"""The only classes that a model file can name. The names are part of the format; the locations are not."""

from eqcm.engines.choice import ENGINES

_BY_MODULE = {
    "estimators.classifier": ["EQCMClassifier"],
    "estimators.regressor": ["EQCMRegressor"],
    "estimators.examples": ["Examples"],
    "encoding.block_names": ["BlockNames"],
    "encoding.inputs": ["Column", "Heading", "Schema", "Sequences", "Table"],
    "encoding.panel": ["Panel"],
    "encoding.questions": ["Coding", "Questions"],
    "encoding.registers": ["Registers"],
    "encoding.two_bins": ["FrequencyBins", "Partition"],
    "layout": ["Block", "View"],
    "readout.calibration": ["PrecisionCurve"],
    "features.transformer": ["QuantumFeatures"],
    "engines.base": ["Expectations"],
    "engines.circuits": ["Circuits", "Unplugged"],
    "engines.sampled": ["Sampled"],
    "physics.attention": ["Attention"],
    "physics.hamiltonians": ["GOE", "Ising", "Matrix", "PauliSum", "Uniform"],
    "physics.machine": ["Machine"],
    "physics.pauli": ["PauliString", "Term"],
    "physics.weak": ["Monitor", "WeakMeasurements"],
}

LOCATIONS = {
    **{name: f"eqcm.{module}:{name}" for module, names in _BY_MODULE.items() for name in names},
    **{f"engine {name}": entry.location for name, entry in ENGINES.items()},
    "FeatureTable": "eqcm.features.patterns:Table",
}
