"""Time `eqcm reproduce`, cold and warm, and one experiment in Python.

usage: python benchmarks/paper.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from timeit import repeat

import numpy as np

from eqcm import load, presets
from eqcm.paper.words import WordLists


def report(job, action, runs=1):
    seconds = min(repeat(action, number=1, repeat=runs))
    print(f"| {job} | {f'{seconds:.1f} s' if seconds > 0.5 else f'{1000 * seconds:.1f} ms'} |", flush=True)


def command(*options):
    line = [sys.executable, "-c", "from eqcm.cli.app import main; main()", "reproduce", *options]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    return lambda: subprocess.run(line, env=environment, check=True, capture_output=True)


def experiment(preset):
    return lambda: preset().fit(words.train, words.train_labels).predict(words.test)


words = WordLists.read().draw("english", np.random.default_rng(0))
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    print("| Job | Time |\n|---|--:|")
    report("`eqcm reproduce`, the first time (it compiles the kernels)", command())
    report("`eqcm reproduce`", command())
    report("`eqcm reproduce --out DIR`", command("--out", name))
    report("`eqcm reproduce --repeats 400`", command("--repeats", "400"))
    report("`presets.goe()`: fit 300 words, predict 80", experiment(presets.goe), runs=10)
    report("`presets.ising()`: fit 300 words, predict 80", experiment(presets.ising), runs=10)
    model = presets.goe().fit(words.train, words.train_labels)
    report("Save the GOE model", lambda: model.save(folder / "model"), runs=10)
    report("Load it", lambda: load(folder / "model"), runs=10)
