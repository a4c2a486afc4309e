"""What threads, further times and size cost the state-vector engine.

usage: uv run python benchmarks/reach.py [--sites N]
"""

import argparse
import resource

import numpy as np
from timing import timed

from eqcm import QuantumFeatures


def seconds(rows, sites, **arguments):
    z = np.random.default_rng(0).choice([-1.0, 1.0], (rows, sites))
    QuantumFeatures(engine="chebyshev", tol=1e-6, **arguments | {"tau": 0.1}).fit_transform(z[:1])  # compiles
    features = QuantumFeatures(engine="chebyshev", tol=1e-6, **arguments)
    return timed(features.fit_transform, z, repeats=3 if sites < 22 else 1)[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=24, help="the size of the one large pattern")
    large = parser.parse_args().sites
    print("| Job | Result |\n|---|---|")
    for rows, sites in ((64, 16), (1, 22)):
        one, two = (seconds(rows, sites, n_jobs=threads) for threads in (1, 2))
        print(f"| {rows} x {sites} sites, two threads against one | {one / two:.2f} times as fast |", flush=True)
    ratio = seconds(16, 16, tau=[1, 5, 10, 20], n_jobs=1) / seconds(16, 16, tau=20, n_jobs=1)
    print(f"| 16 sites, `tau=[1, 5, 10, 20]` against `tau=20` | {ratio:.2f} times as long |", flush=True)
    elapsed, peak = seconds(1, large), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"| One pattern of {large} sites, all cores | {elapsed:.0f} s, peak {peak:.2f} GB |")
