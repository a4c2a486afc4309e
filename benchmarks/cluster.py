"""Speed-up on two threads and on two Dask workers, and the cost of the cache. Needs two idle cores.

python benchmarks/cluster.py
"""

import tempfile

import joblib
import numpy as np
from distributed import Client, LocalCluster
from timing import timed

from eqcm import QuantumFeatures

SHORT, LONG = (12, 300), (16, 160)  # sites and patterns


def inputs(sites, count):
    numbers = np.random.default_rng(0).choice(2**sites, count, replace=False)
    return 1.0 - 2 * (numbers[:, None] >> np.arange(sites) & 1)


def evolved(z, repeats=1, **arguments):
    """The least seconds, and the features."""
    return timed(lambda: QuantumFeatures(**arguments).fit_transform(z), repeats=repeats)


def on_cluster(z, workers):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        client.run(timed, z[:2])  # loads the kernels
        with joblib.parallel_config(backend="dask"):
            return evolved(z, repeats=2)


def show(z, place, found, reference):
    (seconds, features), (base, expected) = found, reference
    cells = f"{seconds:.3g} | {base / seconds:.2f} | {abs(features - expected).max():.0e}"
    print(f"| {len(z)} patterns of {z.shape[1]} sites | {place} | {cells} |", flush=True)


def main():
    print("| Job | Where | Seconds | Speed-up | Largest difference |\n|---|---|---|---|---|")
    for size, repeats in ((SHORT, 7), (LONG, 2)):
        z = inputs(*size)
        evolved(z[:2])
        local = evolved(z, repeats, n_jobs=1)
        show(z, "1 thread", local, local)
        show(z, "2 threads", evolved(z, repeats, n_jobs=2), local)
    with tempfile.TemporaryDirectory() as folder:
        show(z, "1 thread, empty cache", evolved(z, n_jobs=1, cache=folder), local)
        show(z, "full cache", evolved(z, 5, cache=folder), local)
    one = on_cluster(z, 1)
    show(z, "1 Dask worker", one, (one[0], local[1]))
    show(z, "2 Dask workers", on_cluster(z, 2), (one[0], local[1]))


if __name__ == "__main__":
    main()
