"""The matrix-product engine: its time on easy and hard cases, or its error estimate against exact evolution.

usage: OMP_NUM_THREADS=1 uv run python benchmarks/long_chains.py [--validate MACHINES] [--sites N] [--seed N]
"""

import argparse
import re
from time import perf_counter

import numpy as np

from eqcm import Attention, Ising, MatrixProduct, PauliSum, QuantumFeatures, Refusal, Uniform, grid

OFF = Attention(g1=0, g2=0)


def random_signs(rows, sites):
    return np.random.default_rng(0).choice([-1.0, 1.0], (rows, sites))


# name: (patterns, arguments)
CASES = {
    "Random patterns": (random_signs(32, 60), {}),
    "Two threads": (random_signs(32, 60), {"n_jobs": 2}),
    "`tol=1e-6`": (random_signs(2, 60), {"tol": 1e-6}),
    "`tol=1e-8` (the default), 30 sites": (random_signs(1, 30), {"tol": 1e-8}),
    "300 sites": (random_signs(4, 300), {}),
    "`tau=[1, 5, 10, 20]`": (random_signs(32, 60), {"tau": [1, 5, 10, 20]}),
    "`tau=200`": (random_signs(1, 60), {"tau": 200}),
    "Ring": (random_signs(8, 60), {"hamiltonian": Ising(bonds="ring")}),
    "Ladder, 2 x 30": (random_signs(2, 60), {"hamiltonian": Ising(bonds=grid(2, 30))}),
    "Alternating pattern": ([(-1.0) ** np.arange(60)], {}),
    "Every z = -1": (-np.ones((1, 60)), {}),
    "Every z = +1": (np.ones((1, 60)), {}),
    "Every z = +1, `tol=1e-8`": (np.ones((1, 60)), {"tol": 1e-8}),
    "No attention, `tau=5`": (random_signs(4, 60), {"attention": OFF, "tau": 5}),
    "No attention": (random_signs(1, 60), {"attention": OFF}),
}


def time_cases():
    QuantumFeatures(engine="mps", tol=1e-3, tau=1).fit_transform(random_signs(1, 30))  # compiles
    print("| Case | Seconds a pattern | Outcome |\n|---|---|---|")
    for name, (z, arguments) in CASES.items():
        features, start = QuantumFeatures(**{"engine": "mps", "tol": 1e-3, "n_jobs": 1} | arguments), perf_counter()
        try:
            outcome = f"error within {features.fit_measure(z).error.max():.0e}"
        except Refusal as refusal:
            offer = re.search(r"(tol=\S+) could be met", str(refusal))
            outcome = f"refused; offers `{offer[1]}`" if offer else "refused"
        print(f"| {name} | {(perf_counter() - start) / len(z):.2g} | {outcome} |", flush=True)


def along_chain(sites, strengths):
    """Each run of axes, such as "XY", at every place along the chain, with the strength that its function gives."""
    places = ((axes, start) for axes in strengths for start in range(sites - len(axes) + 1))
    return PauliSum(
        {" ".join(f"{a}{start + k}" for k, a in enumerate(axes)): strengths[axes]() for axes, start in places}
    )


def random_job(rng, sites):
    """A pattern, and the arguments of a machine: clean or disordered, with strong, weak or no attention."""
    exchange, weak, field, strength = (
        rng.uniform(0, 1),
        10 ** rng.uniform(-4, -1),
        rng.uniform(0.1, 1.2),
        rng.uniform(0, 4),
    )
    paulis = [*"XYZ", *(first + second for first in "XYZ" for second in "XYZ")]
    hamiltonians = [
        Ising(),
        Ising(J=rng.uniform(-2, 2), Bx=field, Bz=rng.uniform(-2, 2)),
        Ising(Uniform(-2, 2), Uniform(0, 1), Uniform(-4, 4), seed=int(rng.integers(10**6))),
        Ising(Bx=field, bonds="ring"),
        Ising(Bx=field, bonds=grid(sites // 2, 2)),
        along_chain(sites, {"XX": lambda: exchange, "YY": lambda: exchange, "ZZ": lambda: field}),
        along_chain(sites, dict.fromkeys(paulis, lambda: rng.uniform(-0.5, 0.5))),
        along_chain(sites, {"XX": lambda: weak, "X": lambda: field, "Z": lambda: 1}),
        along_chain(sites, {"ZXZ": lambda: 0.3, "X": lambda: field, "Z": lambda: 1.5}),
    ]
    places = np.arange(sites)
    patterns = [*rng.choice([-1, 1], (3, sites)), places**0, -(places**0), (-1) ** places, np.sign(places - 6.5)]
    return [rng.choice(patterns)], {
        "hamiltonian": hamiltonians[rng.integers(len(hamiltonians))],
        "attention": Attention(*rng.choice([(0, 0), (2, 2), (strength, strength), (strength, 0)])),
        "tau": 0.5 * 120 ** rng.random(),
    }


def validate(machines, sites, seed):
    rng, ratios, refused = np.random.default_rng(seed), [], 0
    for _ in range(machines):
        (z, arguments), tol = random_job(rng, sites), 10 ** rng.uniform(-6, -1)
        try:
            found = QuantumFeatures(**arguments, engine=MatrixProduct(max_bond=48), tol=tol).fit_measure(z)
        except Refusal:
            refused += 1
            continue
        exact = QuantumFeatures(**arguments, engine="chebyshev", tol=found.error.max() / 100).fit_transform(z)
        ratios.append(np.abs(found.values - exact).max() / found.error.max())
    print("| Sites | Machines | Refused | Estimate too low | Median of true error / estimate | Largest |")
    print("|---|---|---|---|---|---|")
    missed = sum(ratio > 1 for ratio in ratios)
    print(f"| {sites} | {machines} | {refused} | {missed} | {np.median(ratios):.2f} | {max(ratios):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--validate", type=int, metavar="MACHINES", help="compare this many with exact evolution")
    parser.add_argument("--sites", type=int, default=14)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.validate:
        validate(args.validate, args.sites, args.seed)
    else:
        time_cases()
