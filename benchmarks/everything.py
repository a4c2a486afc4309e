"""Every public function and command: cold and warm, at the usual size and at ten times that, beside the alternative.

usage: uv run --group peers python benchmarks/everything.py [WORD ...]      only the jobs whose names hold a WORD

Cold is a whole new process, with imports and set-up, once the kernels are compiled. Warm is a further call.
"""

# ruff: noqa: E501  (a job reads best on one line)

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

HERE = Path(__file__).resolve().parent
EQCM = [sys.executable, "-c", "from eqcm.cli.app import main; main()"]
SCRIPT = [sys.executable, str(HERE / "classical.py")]

# name: (usual size, set-up, call, alternative's name, alternative). The code runs in workloads.py, with the size as n.
FUNCTIONS = {
    "`fit`, words": (300, "X, y = words(n)", "EQCMClassifier().fit(X, y)", "tuned n-grams", "ngrams().fit(X, y)"),
    "`fit`, 20 columns": (300, "X, y = table(n)", "EQCMClassifier().fit(X, y)", "random forest", "forest().fit(X, y)"),
    "`fit`, regressor": (300, "X, y = table(n)", "EQCMRegressor().fit(X, X[:, 0] * y)", "random forest", "forest(True).fit(X, X[:, 0] * y)"),
    "`partial_fit`, 30 more": (300, "X, y = words(n); m = EQCMClassifier().fit(X, y)", "m.partial_fit(X[:30], y[:30])", "tuned n-grams, refitted", "ngrams().fit(X, y)"),
    "`predict_proba`, words": (10_000, "X, y = words(n); m = EQCMClassifier().fit(X[:300], y[:300])", "m.predict_proba(X)", "n-grams", "fitted_ngrams().predict_proba(X)"),
    "`predict_proba`, 20 columns": (10_000, "X, y = table(n); m = EQCMClassifier().fit(X[:300], y[:300])", "m.predict_proba(X)", "random forest", "fitted_forest().predict_proba(X)"),
    "`presets.goe()`, fit and predict": (380, "X, y = words(n)", "fit_predict(presets.goe(), X, y)", "sQUlearn QRC", "fit_predict(qrc(), bits(X), y)"),
    "`presets.ising()`, fit and predict": (380, "X, y = words(n)", "fit_predict(presets.ising(), X, y)", "sQUlearn QRC", "fit_predict(qrc(), bits(X), y)"),
    "`FrequencyBins`": (10_000, "X, y = words(n)", "FrequencyBins().fit(X, y).transform(X)", "a list comprehension", "bits(X)"),
    "`Partition`": (10_000, "X, y = words(n)", "eqcm.Partition(presets.VOWELS).fit_transform(X)", "a list comprehension", "bits(X)"),
    "`QuantumFeatures`, 10 sites": (20, "z = signs(n, 10)", "QuantumFeatures().fit_transform(z)", "QuTiP `sesolve`", "sesolve(z)"),
    "`states`, 10 sites": (20, "z = signs(n, 10)", "QuantumFeatures().fit(z).states(z)", "QuTiP `sesolve`", "sesolve(z)"),
    "`MatrixProduct`, 30 sites, `tol=1e-3`": (2, "z = np.random.default_rng(0).choice([-1.0, 1.0], (n, 30))", "QuantumFeatures(engine=eqcm.MatrixProduct(), tol=1e-3).fit_transform(z)", "", ""),
    "`WeakMeasurements`, 7 sites": (10, "z = signs(n, 7)", "QuantumFeatures(weak=eqcm.WeakMeasurements()).fit_transform(z)", "", ""),
    "`Sampled`, 10 sites": (20, "z = signs(n, 10)", "QuantumFeatures(engine=eqcm.Sampled()).fit_transform(z)", "", ""),
    "`Circuits`, 10 sites": (20, "z = signs(n, 10)", "shallow().fit_transform(z)", "", ""),
    "`circuit_cost`": (20, "z = signs(n, 10)", "eqcm.circuit_cost(shallow(), z)", "", ""),
    "`export_circuits`": (20, "z = signs(n, 10)", "eqcm.export_circuits(shallow(), z, folder=mkdtemp(dir='.') + '/run')", "", ""),
    "`read_counts`": (20, "folder, counts = exported(n)", "eqcm.read_counts(folder, counts)", "", ""),
    "`save` and `load`": (300, "m = EQCMClassifier().fit(*words(n))", "m.save('m.eqcm'); eqcm.load('m.eqcm')", "pickled n-grams", "repickle(fitted_ngrams())"),
    "`evaluate`, no rivals": (300, "X, y = words(n)", "eqcm.evaluate(EQCMClassifier(), X, y, repeats=1, baselines=[])", "`cross_val_predict`", "held_out(X, y)"),
    "`audit`": (300, "X, y = words(n)", "eqcm.audit(X, y, repeats=1)", "cleanlab", "cleanlab_scores(X, y)"),
    "`explain`": (10, "X, y = words(300); m = EQCMClassifier().fit(X, y)", "eqcm.explain(m, X[:n])", "", ""),
    "`spectrum` and populations": (300, "X, y = words(n); m = presets.ising().fit(X, y)", "eqcm.spectrum(m).populations(X)", "", ""),
    "`entanglement`, 10 sites, 8 times": (2, "z = signs(n, 10); from eqcm.analysis.diagnostics import entanglement as f", "f(QuantumFeatures(), z, range(8))", "", ""),
    "`feature_spread`, 10 sites": (20, "z = signs(n, 10); from eqcm.analysis.diagnostics import feature_spread as f", "f(QuantumFeatures(), z)", "", ""),
    "`level_spacing`, levels": (100, "z = signs(1, n.bit_length())[0]; from eqcm.analysis.level_statistics import level_spacing as f", "f(QuantumFeatures(), z)", "", ""),
    "`order_effect`, levels": (100, "state = np.eye(2 ** n.bit_length())[0]; from eqcm.analysis.order_effects import order_effect as f", "f(state, 'X0', 'Z0 Z1')", "", ""),
    "`max_entropy_state`, 6 sites": (5, "c = constraints(n)", "eqcm.max_entropy_state(c, sites=6)", "", ""),
}  # fmt: skip
# The alternative runs at the usual size only where it is this slow.
SLOW_ALTERNATIVES = ("sQUlearn QRC", "QuTiP `sesolve`")

# name: (usual size, arguments, classical.py's arguments)
COMMANDS = {
    "`eqcm reproduce`, draws": (100, "reproduce --repeats {n}", ""),
    "`eqcm fit`": (300, "fit {n}.csv -o model.eqcm", "fit {n}.csv"),
    "`eqcm predict`": (10_000, "predict model.eqcm {n}.csv", "predict {n}.csv"),
    "`eqcm evaluate`": (300, "evaluate {n}.csv --repeats 1 --report page.html", ""),
    "`eqcm audit`": (300, "audit {n}.csv --repeats 1", ""),
    "`eqcm explain`": (300, "explain model.eqcm {n}.csv", ""),
    "`eqcm circuits`": (300, "circuits ising.eqcm {n}.csv --steps 2 --out run{n}", ""),
}


def process(command, **environment):
    """The seconds that a process takes, and its output."""
    start = perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return perf_counter() - start, done.stdout


def workload(*arguments):
    return process([sys.executable, str(HERE / "workloads.py"), *map(str, arguments)])


def show(*cells):
    def text(cell):
        if not isinstance(cell, float):
            return cell
        return f"{cell:.1f} s" if cell >= 1 else f"{1000 * cell:.{0 if cell >= 0.02 else 1}f} ms"

    print("|", " | ".join(map(text, cells)), "|", flush=True)


def time_functions(names):
    show("Call", "Size", "Cold", "Warm", "Warm, 10x", "Alternative", "Warm", "Warm, 10x")
    show("---", *["--:"] * 4, "---", "--:", "--:")
    for name in names:
        size, setup, call, other_name, other = FUNCTIONS[name]
        large_other = "" if other_name in SLOW_ALTERNATIVES else other
        lines = workload("warm", size, setup, call, other, large_other)[1].splitlines()[-4:]
        small, large, *others = (float(line) if line != "-" else "" for line in lines)
        show(name, f"{size:,}", workload("cold", size, setup, call)[0], small, large, other_name, *others)


def time_commands(names):
    for size in (300, 3000, 10_000, 100_000):
        workload("cold", size, "", "write_words(n)")
    for arguments in ("-o model.eqcm", "-o ising.eqcm --preset ising"):
        process([*EQCM, "fit", "300.csv", *arguments.split()])
    process([*SCRIPT, "fit", "300.csv"])
    show("Command", "Size", "Time", "10x", "pandas and scikit-learn script", "10x")
    show("---", *["--:"] * 5)
    for name in names:
        size, *lines = COMMANDS[name]
        runs = [
            (program, line, n) for program, line in zip((EQCM, SCRIPT), lines, strict=True) for n in (size, 10 * size)
        ]
        show(name, f"{size:,}", *(process([*p, *line.format(n=n).split()])[0] if line else "" for p, line, n in runs))


def time_start_up():
    def least(command):
        return min(process(command)[0] for _ in range(3))

    workload("cold", 10, "", "write_words(n)")
    process([*EQCM, "fit", "300.csv", "-o", "model.eqcm"])
    print()
    show("Start-up", "Time", "Beside", "Time")
    show("---", "--:", "---", "--:")
    for name, arguments, imports in (
        ("`eqcm --help`", ["--help"], "import numpy, typer"),
        ("`eqcm predict`, 10 rows", ["predict", "model.eqcm", "10.csv"], "import sklearn.linear_model, pandas"),
    ):
        show(name, least([*EQCM, *arguments]), f"`{imports}`", least([sys.executable, "-c", imports]))
    for line in ("reproduce --repeats 2", "fit 300.csv -o model.eqcm"):
        empty = tempfile.mkdtemp(dir=".")
        first, second = (process([*EQCM, *line.split()], NUMBA_CACHE_DIR=empty)[0] for _ in range(2))
        show(f"`eqcm {line.split()[0]}`, compiling its kernels", first, "the next run", second)


if __name__ == "__main__":
    wanted = sys.argv[1:] or [""]
    functions, commands = (
        [name for name in jobs if any(word in name for word in wanted)] for jobs in (FUNCTIONS, COMMANDS)
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # run from bytecode, as after `pip install`
        if functions:
            time_functions(functions)
            print()
        if commands:
            time_commands(commands)
            time_start_up()
