"""Time against size, beside the fastest peer found for each kind of job: one thread, side by side, in one run.

usage: OMP_NUM_THREADS=1 uv run --group peers python benchmarks/engines.py [--plot FILE.png]
"""

import argparse
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from peers import quspin_lanczos, scipy_dense, scipy_sparse, tenpy_tebd
from timing import timed

from eqcm import GOE, Attention, Ising, QuantumFeatures

CHAIN = {"hamiltonian": Ising(J=-0.9, Bx=0.6, Bz=1.2), "attention": Attention(1.8, 2.2), "tau": 16}
DENSE = {"hamiltonian": GOE(variance=0.08), "attention": Attention(0.2, 0.3, "all"), "tau": 8}
NAMES = {
    quspin_lanczos: "QuSpin Lanczos",
    scipy_sparse: "SciPy expm_multiply",
    scipy_dense: "SciPy eigh",
    tenpy_tebd: "TeNPy TEBD",
}


class Kind(NamedTuple):
    title: str
    machine: dict
    delta: float
    tol: float
    peers: dict  # peer: the largest size that it runs
    rows: dict  # sites: patterns


KINDS = [
    Kind("Pure chain", CHAIN, 1, 1e-6, {quspin_lanczos: 19, scipy_sparse: 15},
         {9: 128, 11: 64, 13: 32, 15: 16, 17: 4, 19: 2, 21: 1}),
    Kind("Mixed chain", CHAIN, 0.9, 1e-6, {scipy_dense: 11}, {7: 16, 9: 4, 11: 2}),
    Kind("GOE", DENSE, 1, 1e-6, {scipy_dense: 11}, {6: 64, 8: 128, 9: 128, 11: 64}),
    Kind("Long chain", CHAIN, 1, 1e-3, {tenpy_tebd: 80}, {30: 16, 80: 8, 300: 4}),
]  # fmt: skip


def measure(kind, sites):
    """Seconds a pattern for eqcm and each peer, the engine that `auto` chose, and the difference in <Z>."""
    z = kind.delta * np.random.default_rng(sites).choice([-1.0, 1.0], (kind.rows[sites], sites))
    z = np.unique(z, axis=0)
    features = QuantumFeatures(**kind.machine, tol=kind.tol, n_jobs=1)
    features.fit_transform(z[:1] if sites > 12 else z)  # compiles
    seconds, values = timed(lambda: features.fit_transform(z))
    sample = np.random.default_rng(0).permutation(len(z))[: 3 if sites <= 15 else 1]
    peers, difference = {}, np.nan
    for peer in (peer for peer, largest in kind.peers.items() if sites <= largest):
        times, found = zip(*(peer(features.machine_, z[row], kind.tol) for row in sample), strict=True)
        peers[peer], difference = np.mean(times), np.abs(values[sample, 2 * sites : 3 * sites] - found).max()
    return seconds / len(z), peers, features.plan(z).engine.name, difference


def draw(results, path):
    figure = Figure(figsize=(11, 3.1), layout="constrained")
    for axis, kind in zip(figure.subplots(1, len(KINDS), sharey=True), KINDS, strict=True):
        found = results[kind.title]
        axis.semilogy(list(found), [ours for ours, _ in found.values()], "o-", color="#0072b2", label="eqcm")
        for peer, colour in zip(kind.peers, ("#d55e00", "#777777"), strict=False):
            times = {sites: peers[peer] for sites, (_, peers) in found.items() if peer in peers}
            axis.plot(list(times), list(times.values()), "s--", color=colour, label=NAMES[peer])
        axis.set(title=f"{kind.title}, tol {kind.tol:.0e}", xlabel="sites", xticks=list(found))
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(axis="y", alpha=0.3)
        axis.legend(frameon=False, fontsize=8)
    figure.axes[0].set_ylabel("seconds a pattern")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot")
    plot, results = parser.parse_args().plot, {kind.title: {} for kind in KINDS}
    print(
        "| Job | Sites | Engine | eqcm (ms) | Fastest peer | Peer (ms) | Ratio | Difference |",
        "|---" * 8 + "|",
        sep="\n",
    )
    for kind in KINDS:
        for sites in kind.rows:
            ours, peers, engine, difference = measure(kind, sites)
            results[kind.title][sites] = ours, peers
            beside = "not run | | |"
            if peers:
                peer = min(peers, key=peers.get)
                beside = f"{NAMES[peer]} | {1e3 * peers[peer]:,.1f} | {peers[peer] / ours:.1f} | {difference:.0e}"
            print(f"| {kind.title} | {sites} | {engine} | {1e3 * ours:,.2f} | {beside} |", flush=True)
    if plot:
        draw(results, plot)
