"""Accuracy on a fake IBM device, with its noise model. Nothing here touches a physical device.

python benchmarks/hardware.py             Task 2, end to end, beside the exact machine and a classical baseline
python benchmarks/hardware.py --plot      docs/images/hardware.png: accuracy against depth and shots (minutes)
python benchmarks/hardware.py --timing    seconds to measure all 128 patterns, by engine
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime.fake_provider import FakeTorino
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from timing import timed

from eqcm import Circuits, QuantumFeatures, Sampled, presets
from eqcm.engines.base import Job
from eqcm.engines.circuits.measured import PURPOSES, Measured, fingerprint
from eqcm.paper.words import WordLists
from eqcm.report.style import COLOURS
from eqcm.workflows.circuits import circuit_cost, with_engine

TAU, STEPS = 1.0, 2
DEPTHS, SHOTS, MEASUREMENTS = (1, 2, 4, 8, 16, 32, 64, 128), (1, 3, 10, 30, 100, 300, 1000), 4
TASKS = {"english": "Task 2: Italian against English", "random": "Task 1: Italian against random letters"}
PATTERNS = np.array(list(itertools.product([1.0, -1.0], repeat=7)))
IMAGE = Path(__file__).parents[1] / "docs" / "images" / "hardware.png"


def draws(rival, count):
    lists = WordLists.read()
    return [lists.draw(rival, np.random.default_rng([0, number])) for number in range(count)]


def shallow(engine):
    return presets.ising().set_params(features__tau=TAU, features__engine=engine)


def ridge_on_bits(_):
    return make_pipeline(presets.ising().encoder, RidgeClassifier())


def ridge_on_pairs(_):
    return make_pipeline(presets.ising().encoder, PolynomialFeatures(interaction_only=True), RidgeClassifier())


def accuracies(make_model, samples):
    """In per cent, on the test words of each draw."""
    fitted = (make_model(number).fit(s.train, s.train_labels) for number, s in enumerate(samples))
    return 100 * np.array([model.score(s.test, s.test_labels) for model, s in zip(fitted, samples, strict=True)])


def table(count):
    samples, device = draws("english", count), FakeTorino()
    exact = accuracies(lambda _: presets.ising(), samples)
    models = {
        "Exact machine, tau = 20": lambda _: presets.ising(),
        "Shallow circuit, no noise, 1,000 shots": lambda seed: shallow(Circuits(STEPS, seed=seed)),
        "Shallow circuit, `fake_torino`, 1,000 shots": lambda seed: shallow(Circuits(STEPS, backend=device, seed=seed)),
        "Classical: ridge on the seven bits": ridge_on_bits,
    }
    print(circuit_cost(shallow(Circuits(STEPS, backend=device)), samples[0].train, samples[0].train_labels))
    print(f"\n| Task 2, {count} draws | Test accuracy, % | Against the exact machine, points |\n|---|---|---|")
    for name, make_model in models.items():
        found = accuracies(make_model, samples)
        gap = f"{(found - exact).mean():+.1f} ± {(found - exact).std(ddof=1) / count**0.5:.1f}"
        print(f"| {name} | {found.mean():.1f} | {'' if name.startswith('Exact') else gap} |", flush=True)


def measurements(steps, device):
    """The gates of a circuit, and by number of shots, pairs of engines for training and prediction.

    Each circuit is simulated once, and every engine of one number of shots gets its own share of the outcomes.
    """
    machine = QuantumFeatures(tau=TAU).fit(PATTERNS).machine_
    engine = Circuits(steps, 2 * MEASUREMENTS * max(SHOTS), device, seed=steps)
    experiment = engine.experiment(Job(machine, PATTERNS, 1e-8))
    packed = experiment.send()

    def share(number, shots):
        found = experiment.estimates({run: bits[number * shots :][:shots] for run, bits in packed.items()})
        return Measured(engine, fingerprint(machine), PURPOSES[number % 2], PATTERNS, found.values, found.error)

    pairs = {shots: [(share(2 * k, shots), share(2 * k + 1, shots)) for k in range(MEASUREMENTS)] for shots in SHOTS}
    return experiment.cost().two_qubit_gates, pairs


def accuracy_from(pairs, samples):
    return 100 * np.mean(
        [
            with_engine(shallow(training).fit(s.train, s.train_labels), prediction).score(s.test, s.test_labels)
            for s, (training, prediction) in zip(samples, itertools.cycle(pairs))
        ]
    )


def plot(count):
    device = FakeTorino()
    by_gates = dict(measurements(steps, device) for steps in DEPTHS)
    figure = Figure(figsize=(10, 7), layout="constrained")
    for (rival, title), (left, right) in zip(TASKS.items(), figure.subplots(2, 2, sharey=True), strict=True):
        samples = draws(rival, count)
        found = np.array([[accuracy_from(pairs[shots], samples) for shots in SHOTS] for pairs in by_gates.values()])
        exact = accuracies(lambda _: presets.ising(), samples).mean()
        bits, pairwise = (accuracies(baseline, samples).mean() for baseline in (ridge_on_bits, ridge_on_pairs))
        sampled = [
            accuracies(lambda seed, n=n: presets.ising().set_params(features__engine=Sampled(n, seed)), samples).mean()
            for n in SHOTS
        ]
        print(f"\n{title}, {count} draws: exact {exact:.1f}, ridge on bits {bits:.1f}, on pairs {pairwise:.1f}\n")
        print("| Gates \\ shots |", " | ".join(map(str, SHOTS)), "|\n|" + "---|" * (len(SHOTS) + 1))
        for name, row in [*zip(by_gates, found, strict=True), ("Sampled, tau = 20", sampled)]:
            print(f"| {name} |", " | ".join(f"{value:.1f}" for value in row), "|", flush=True)

        gates = list(by_gates)
        for shots, colour in zip((1000, 100, 10), COLOURS, strict=False):
            left.plot(gates, found[:, SHOTS.index(shots)], "o-", color=colour, label=f"{shots:,} shots a setting")
        for steps, colour in zip((STEPS, 32, 128), COLOURS[3:], strict=False):
            row = DEPTHS.index(steps)
            right.plot(SHOTS, found[row], "o-", color=colour, label=f"{gates[row]:,} gates")
        right.plot(SHOTS, sampled, "s-", color="grey", label="no gate noise, tau = 20")
        for axis, ticks, name in ((left, gates, "two-qubit gates a circuit"), (right, SHOTS, "shots a setting")):
            axis.axhline(exact, color="black", linestyle="--", linewidth=1, label="exact machine, tau = 20")
            axis.axhline(bits, color="black", linestyle=":", linewidth=1, label="ridge on the seven bits")
            axis.axhline(pairwise, color="black", linestyle="-.", linewidth=1, label="ridge on bits and their pairs")
            axis.set(xscale="log", xlabel=name, title=title, ylim=(45, 96))
            axis.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
            axis.minorticks_off()
            axis.spines[["top", "right"]].set_visible(False)
        left.set_ylabel("test accuracy, %")
    figure.axes[0].legend(loc="lower left", frameon=False)
    figure.axes[1].legend(handles=figure.axes[1].lines[:4], loc="lower right", frameon=False)
    figure.suptitle(f"Simulated noise of fake_torino, tau = {TAU:g}; no physical device")
    figure.savefig(IMAGE, dpi=110)


def timing():
    engines = {
        "`Sampled()`, tau = 20": (20, Sampled()),
        "`Circuits()`, tau = 20, choosing its steps": (20, Circuits()),
        "`Circuits(steps=2)`": (TAU, Circuits(STEPS)),
        "`Circuits(steps=2, backend=AerSimulator())`": (TAU, Circuits(STEPS, backend=AerSimulator())),
        '`Circuits(steps=2, backend="fake_torino")`': (TAU, Circuits(STEPS, backend="fake_torino")),
    }
    print("| Engine | Seconds |\n|---|---|")
    for name, (tau, engine) in engines.items():
        seconds, _ = timed(QuantumFeatures(tau=tau, engine=engine).fit_transform, PATTERNS, repeats=3)
        print(f"| {name} | {seconds:.2g} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--plot", action="store_true")
    parser.add_argument("--timing", action="store_true")
    parser.add_argument("--draws", type=int, help="draws of words; by default 20, or 100 for the plot")
    arguments = parser.parse_args()
    if arguments.plot:
        plot(arguments.draws or 100)
    elif arguments.timing:
        timing()
    else:
        table(arguments.draws or 20)
