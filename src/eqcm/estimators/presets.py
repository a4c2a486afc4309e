"""The paper's two classifiers, whole. Both split seven-letter words, or any others of one length, by vowels."""

from eqcm.encoding import Partition
from eqcm.estimators.classifier import EQCMClassifier
from eqcm.features import QuantumFeatures
from eqcm.physics import GOE, Attention, Ising

VOWELS = "aàeèéiìoòuùjw"
ALPHA = 2e-3


def goe(*, attention: bool = True, seed: int = 0) -> EQCMClassifier:
    """The machine of Sec. 5: a random H0, attention over all pairs, and the extended observables."""
    strengths = (0.1, 0.4) if attention else (0.0, 0.0)
    features = QuantumFeatures(
        GOE(variance=0.1, seed=seed), Attention(*strengths, pairs="all"), tau=10.0, observables="extended"
    )
    return EQCMClassifier(Partition(VOWELS), features, alpha=ALPHA)


def ising(*, attention: bool = True) -> EQCMClassifier:
    """The machine of Sec. 6: an Ising chain, with attention and observables on neighbours only."""
    strengths = (2.0, 2.0) if attention else (0.0, 0.0)
    features = QuantumFeatures(
        Ising(J=-1.0, Bx=0.7, Bz=1.5), Attention(*strengths, pairs="nearest"), tau=20.0, observables="local"
    )
    return EQCMClassifier(Partition(VOWELS), features, alpha=ALPHA)
