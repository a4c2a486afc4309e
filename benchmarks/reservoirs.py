"""The reservoir diagnostics of a few machines, and what weak measurements do to the paper's second task.

usage: python benchmarks/reservoirs.py
"""

import itertools

import numpy as np
from sklearn.linear_model import Ridge

from eqcm import GOE, Ising, QuantumFeatures, Uniform, presets
from eqcm.analysis.diagnostics import entanglement, feature_spread
from eqcm.analysis.level_statistics import level_spacing
from eqcm.paper.experiments import draw
from eqcm.paper.words import WordLists
from eqcm.physics import WeakMeasurements
from eqcm.physics.states import basis_index

PATTERNS = np.array(list(itertools.product([1.0, -1.0], repeat=7)))
HAMILTONIANS = {
    "`GOE()`, 20 draws": [GOE(seed=seed) for seed in range(20)],
    "`Ising(Bz=Uniform(-10, 10))`, 20 draws": [Ising(Bz=Uniform(-10, 10), seed=seed) for seed in range(20)],
    "`Ising(J=1, Bx=0.9045, Bz=0.809)`": [Ising(J=1, Bx=0.9045, Bz=0.809)],
    "`Ising(Bz=0)`, integrable": [Ising(Bz=0)],
    "`Ising()`, the paper's chain": [Ising()],
}
MACHINES = {
    "`presets.goe()`": presets.goe(),
    "`presets.goe(attention=False)`": presets.goe(attention=False),
    "`presets.ising()`": presets.ising(),
    "`presets.ising(attention=False)`": presets.ising(attention=False),
}


def spacing_table():
    print("| H0 on 10 sites | Mean ratio | Without the split |\n|---|---:|---:|")
    for name, draws in HAMILTONIANS.items():
        split, whole = (
            np.mean([level_spacing(QuantumFeatures(h), np.zeros(10), split=split).mean for h in draws])
            for split in (True, False)
        )
        print(f"| {name} | {split:.3f} | {whole:.3f} |")


def spread_table():
    print("\n| Machine | Entropy at tau, bits | Effective rank | Resolved by 100 shots | By 1,000 |")
    print("|---|---:|---:|---:|---:|")
    for name, model in MACHINES.items():
        entropy = entanglement(model.features, PATTERNS, [model.features.tau]).entropy.mean()
        few, many = (feature_spread(model.features, PATTERNS, shots) for shots in (100, 1000))
        rank = f"{few.effective_rank:.1f} of {len(few.names)}"
        print(f"| {name} | {entropy:.2f} | {rank} | {few.resolved_rank} | {many.resolved_rank} |")


def weak_table():
    lists, encoder = WordLists.read(), presets.ising().encoder
    samples = [draw(lists, 0, repeat).samples["english"] for repeat in range(200)]
    encoder.fit(samples[0].train)

    def accuracy(table, sample):
        train, test = (table[basis_index(encoder.transform(words))] for words in (sample.train, sample.test))
        readout = Ridge(presets.ALPHA, fit_intercept=False).fit(train, sample.train_labels - 0.5)
        return np.mean((readout.predict(test) > 0) == sample.test_labels)

    tables = {
        f"Strength {strength}": QuantumFeatures(weak=WeakMeasurements(strength)).fit_transform(PATTERNS)
        for strength in (0, 0.1, 0.3, 1)
    } | {"Ridge on the seven bits": np.column_stack([PATTERNS, np.ones(len(PATTERNS))])}
    print("\n| Features | Test accuracy |\n|---|---:|")
    for name, table in tables.items():
        print(f"| {name} | {np.mean([accuracy(table, sample) for sample in samples]):.3f} |")


if __name__ == "__main__":
    spacing_table()
    spread_table()
    weak_table()
