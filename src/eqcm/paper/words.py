"""The words of the linguistic benchmark (Sec. 5.2)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from typing import Literal, NamedTuple, Self
from unicodedata import normalize

import numpy as np

from eqcm.arrays import Flags
from eqcm.tables.text import text_blocks

LENGTH, TRAIN, TEST = 7, 150, 40  # letters in a word, and words of each class
SHIPPED = Path(__file__).with_name("wordlists")
_ADMISSIBLE = re.compile(f"[a-zàèéìòù]{{{LENGTH}}}")

Rival = Literal["random", "english"]


class Sample(NamedTuple):
    """One draw of words. A label is True for Italian, the positive class."""

    train: list[str]
    train_labels: Flags
    test: list[str]
    test_labels: Flags


@dataclass(frozen=True)
class WordLists:
    italian: tuple[str, ...]
    english: tuple[str, ...]

    @classmethod
    def read(cls, italian: Path | None = None, english: Path | None = None) -> Self:
        """Read two dictionaries with one word a line. `None` is the list that comes with the package."""
        return cls(_read(italian or SHIPPED / "italian.txt"), _read(english or SHIPPED / "english.txt"))

    def draw(self, rival: Rival, rng: np.random.Generator) -> Sample:
        """Italian words against English ones or random strings. No word is drawn twice from a list."""
        italian = _choose(self.italian, rng)
        if rival == "english":
            others = _choose(self.english, rng)
        else:
            others = list(map("".join, rng.choice(list(ascii_lowercase), (TRAIN + TEST, LENGTH)).tolist()))
        train, test = italian[:TRAIN] + others[:TRAIN], italian[TRAIN:] + others[TRAIN:]
        return Sample(train, np.repeat([True, False], TRAIN), test, np.repeat([True, False], TEST))


def admissible(words: Iterable[str]) -> tuple[str, ...]:
    """The distinct words of seven letters of the paper's alphabet, sorted."""
    return tuple(sorted(set(filter(_ADMISSIBLE.fullmatch, map(partial(normalize, "NFC"), words)))))


def _read(path: Path) -> tuple[str, ...]:
    with path.open("rb") as file:
        blocks = text_blocks(iter(partial(file.read, 1 << 20), b""), str(path), None)
        words = admissible(word for block in blocks for word in block.split())
    if len(words) < TRAIN + TEST:
        raise ValueError(
            f"{path} has {len(words)} words of {LENGTH} lower-case letters, and a draw takes {TRAIN + TEST}. "
            "Give a dictionary with one word a line."
        )
    return words


def _choose(words: tuple[str, ...], rng: np.random.Generator) -> list[str]:
    return [words[i] for i in rng.choice(len(words), TRAIN + TEST, replace=False)]
