"""The six experiments of Secs. 5 and 6, as data."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from eqcm.encoding import FrequencyBins
from eqcm.estimators import EQCMClassifier, presets
from eqcm.paper.words import Rival, Sample, WordLists


@dataclass(frozen=True)
class Experiment:
    """`bins` names the words that frequency bins are counted on; `None` is the split by vowels."""

    name: str
    figure: str
    title: str
    paper_train: float
    paper_test: float
    rival: Rival = "english"
    machine: Literal["goe", "ising"] = "goe"
    attention: bool = True
    bins: Literal["italian", "both", "english"] | None = None

    def encoder(self) -> Any:
        if self.bins is None:
            return presets.ising().encoder
        return FrequencyBins(pooled=True) if self.bins == "both" else FrequencyBins(self.bins == "italian")

    def model(self, goe_seed: int) -> EQCMClassifier:
        if self.machine == "goe":
            model = presets.goe(attention=self.attention, seed=goe_seed)
        else:
            model = presets.ising(attention=self.attention)
        model.encoder = self.encoder()
        return model


_FREQUENCY = Experiment("task2-frequency", "3d-f", "GOE, frequency bins", 0.9533, 0.8250, bins="italian")

EXPERIMENTS = (
    Experiment("task1-attention", "2a-c", "GOE, with attention", 0.9567, 0.9625, rival="random"),
    Experiment("task1-free", "2d-f", "GOE, without attention", 0.9367, 0.9000, rival="random", attention=False),
    Experiment("task2-vowels", "3a-c", "GOE, vowels and consonants", 0.9600, 0.9625),
    _FREQUENCY,
    Experiment("ising-attention", "4a-c", "Ising chain, with attention", 0.953, 0.975, machine="ising"),
    Experiment("ising-free", "4d-f", "Ising chain, without attention", 0.960, 0.963, machine="ising", attention=False),
)

# Sec. 5.3 ranks the three reference classes, and gives figures for the first only.
REFERENCES = (_FREQUENCY, replace(_FREQUENCY, bins="both"), replace(_FREQUENCY, bins="english"))


@dataclass(frozen=True)
class Draw:
    """All that is random in one repeat. Every experiment shares it, so their differences are paired."""

    goe_seed: int
    samples: dict[Rival, Sample]


def draw(lists: WordLists, seed: int, repeat: int) -> Draw:
    rng = np.random.default_rng([seed, repeat])
    return Draw(int(rng.integers(2**32)), {"random": lists.draw("random", rng), "english": lists.draw("english", rng)})
