"""The GPU engine beside Chebyshev loops in CuPy, on the paper's chain. Needs an NVIDIA GPU, eqcm[gpu] and CuPy.

    python benchmarks/gpu.py [--sites 20 22 24 26 28] [--tau 4]

The peers work in real double precision, and get the spectral bounds and the weights for free. Their time is the
recurrence alone. Ours is the whole `fit_transform`, with bounds and measurement.
"""

import argparse
import time

import cupy
import numpy as np
from cupyx.scipy import sparse

from eqcm import Attention, Ising, QuantumFeatures
from eqcm.engines.base import Job
from eqcm.engines.chebyshev.evolution import Evolution
from eqcm.engines.expansion import expand
from eqcm.engines.gpu import kernels, passes
from eqcm.physics import Machine
from eqcm.physics.states import basis_index

TOL = 1e-8
FIELD = Ising().Bx


def timed(work):
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    result = work()
    cupy.cuda.runtime.deviceSynchronize()
    return time.perf_counter() - start, result


def copy_bandwidth(size):
    """Bytes read and written in a second."""
    source, target = cupy.ones(size), cupy.empty(size)
    return 2 * source.nbytes / min(timed(lambda: cupy.copyto(target, source))[0] for _ in range(10))


def diagonal_of(machine, z):
    index, diagonal = cupy.arange(2**machine.sites), cupy.zeros(2**machine.sites)
    for term in machine.terms_for(z):
        if term.string.is_diagonal:
            odd = sum(index >> (machine.sites - 1 - site) for site in term.string.sites) & 1
            diagonal += term.coefficient * (1 - 2 * odd)
    return diagonal


def sparse_product(diagonal, sites):
    size, width = 2**sites, sites + 1
    if size * width >= 2**31:
        raise MemoryError("CuPy's sparse matrices have 32-bit indices")
    flips = cupy.array([0, *(1 << bit for bit in range(sites))], cupy.int32)
    columns, values = cupy.arange(size, dtype=cupy.int32)[:, None] ^ flips, cupy.full((size, width), FIELD)
    values[:, 0] = diagonal
    starts = cupy.arange(size + 1, dtype=cupy.int32) * width
    return sparse.csr_matrix((values.ravel(), columns.ravel(), starts), shape=(size, size)).dot


def sliced_product(diagonal, sites):
    def product(vector):
        flipped = cupy.zeros_like(vector)
        for bit in range(sites):
            pairs = flipped.reshape(-1, 2, 1 << bit)
            pairs += vector.reshape(pairs.shape)[:, ::-1]
        return FIELD * flipped + diagonal * vector

    return product


@cupy.fuse()
def finish_step(product, previous, total, scale, weight):
    previous[...] = scale * product - previous
    total += weight * previous


def recurrence(product, start, size, radius, weights):
    """<Z0> after the evolution."""
    current, previous, even, odd = (cupy.zeros(size) for _ in range(4))
    current[start], even[start] = 1, weights[0]
    for k in range(1, len(weights)):
        finish_step(product(current), previous, odd if k & 1 else even, min(k, 2) / radius, float(weights[k]))
        previous, current = current, previous
    return float(2 * (even**2 + odd**2)[: size // 2].sum() - 1)


def peer(build, machine, z, centre, radius, weights):
    """Seconds and <Z0> for one pattern; infinite seconds where the peer does not fit."""
    try:
        product = build(diagonal_of(machine, z) - centre, machine.sites)
        arguments = product, int(basis_index(z)), 2**machine.sites, radius
        recurrence(*arguments, weights[:4])  # compiles
        return timed(lambda: recurrence(*arguments, weights))
    except MemoryError:
        return np.inf, np.nan


def compare(sites, tau, bandwidth):
    z = np.unique(np.random.default_rng(0).choice([-1.0, 1.0], (min(max(2**25 >> sites, 1), 32), sites)), axis=0)
    machine = Machine.build(sites, Ising(), Attention(), [tau], "local")
    with Evolution(Job(machine, z, TOL)) as evolution:
        operator = evolution.operator
        lows, highs = np.array([evolution.bounds(operator.diagonal(a)) for a in machine.attention_coefficients(z)]).T
    radii = (highs - lows) / 2 * 1.001

    features = QuantumFeatures(tau=tau, engine="gpu", tol=TOL)
    QuantumFeatures(tau=0.01, engine="gpu").fit_transform(z[:1, :4])  # compiles
    seconds, values = timed(lambda: features.fit_transform(z))
    streams = passes.streams(passes.arrange(operator.bands, max(2**sites, kernels.TILE), kernels.TILE), times=1)
    moved = 8 * streams * (len(z) << sites) * (expand(radii.max(), [tau], TOL).weights.shape[1] - 1)

    centre, weights, peers = (lows[0] + highs[0]) / 2, expand(radii[0], [tau], TOL).weights[0], []
    for build in (sparse_product, sliced_product):
        peers.append(peer(build, machine, z[0], centre, float(radii[0]), weights))
        cupy.get_default_memory_pool().free_all_blocks()
    ours, (best, value) = seconds / len(z), min(peers)
    difference = abs(value - values[0, list(features.get_feature_names_out()).index("Z0")])
    others = " | ".join(f"{time:.3g}" if time < np.inf else "does not fit" for time, _ in peers)
    share = moved / seconds / bandwidth
    print(f"| {sites} | {ours:.3g} | {others} | {best / ours:.1f} | {share:.0%} | {difference:.0e} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sites", type=int, nargs="+", default=[20, 22, 24, 26, 28])
    parser.add_argument("--tau", type=float, default=4.0)
    arguments = parser.parse_args()
    bandwidth, name = copy_bandwidth(2**27), cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"{name}: a copy moves {bandwidth / 1e9:.0f} GB/s. Seconds a pattern at tau = {arguments.tau:g}.\n")
    print("| Sites | eqcm | CuPy, sparse | CuPy, slices | Speed-up | Share of bandwidth | Difference in Z0 |")
    print("|---|---|---|---|---|---|---|")
    for sites in arguments.sites:
        compare(sites, arguments.tau, bandwidth)


if __name__ == "__main__":
    main()
