"""Time `eqcm predict` on a million rows beside a pandas and scikit-learn script.

usage: python benchmarks/command_line.py [--rows N]

Each figure is one whole process, from its start to its last byte of output. The words are made by joining halves of
the packaged Italian and English words, so that few rows repeat. Needs a Unix, for the peak memory.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from time import perf_counter

EQCM = ["-c", "from eqcm.cli.app import main; main()"]
PEER = str(Path(__file__).resolve().with_name("classical.py"))


def write_words(name, rows):
    """Written row by row: a child's peak memory starts from that of this process."""
    rng, folder = random.Random(0), files("eqcm") / "paper" / "wordlists"
    lists = [(label, (folder / f"{label}.txt").read_text("utf-8").split()) for label in ("italian", "english")]
    with Path(name).open("w", encoding="utf-8") as file:
        file.write("id,word,label\n")
        for row in range(rows):
            label, words = lists[row % 2]
            file.write(f"w{row},{rng.choice(words)[:3]}{rng.choice(words)[3:]},{label}\n")


def run(*arguments, runs=2):
    """The least wall time in seconds, and the peak memory in MB."""
    found = []
    for _ in range(runs):
        start = perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            sys.exit(f"failed: {arguments}")
        found.append((perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)))
    return min(found)


def show(job, figures, peer=None):
    ratio = f"{peer[0] / figures[0]:.1f}x" if peer else ""
    print(f"| {job} | {figures[0]:.2f} s | {figures[1]:.0f} MB | {ratio} |", flush=True)


def main(rows):
    for name, count in [("train.csv", 300), ("many.csv", rows), ("more.csv", 4 * rows)]:
        write_words(name, count)
    run(PEER, "fit", "train.csv")
    run(*EQCM, "fit", "train.csv", "-o", "ising.eqcm", "--preset", "ising")
    run(*EQCM, "fit", "train.csv", "-o", "panel.eqcm")  # compiles the kernels, if they are not cached
    run(*EQCM, "predict", "panel.eqcm", "train.csv")
    print("| Job | Time | Peak memory | Speed against the script |\n|---|---|---|---|")
    show(f"pandas and scikit-learn script, {rows:,} rows", peer := run(PEER, "predict", "many.csv"))
    show(f"`eqcm predict`, default model, {rows:,} rows", run(*EQCM, "predict", "panel.eqcm", "many.csv"), peer)
    show(f"`eqcm predict`, `--preset ising`, {rows:,} rows", run(*EQCM, "predict", "ising.eqcm", "many.csv"), peer)
    show(f"`eqcm predict`, default model, {4 * rows:,} rows", run(*EQCM, "predict", "panel.eqcm", "more.csv"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        # Both sides run from bytecode, as after `pip install`; uv leaves it out, and some machines forbid writing it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(scratch, "bytecode")))
        main(rows)
