"""The paper's encoders: one question, and one register as long as the input (Secs. 4.1 and 5.1)."""

import warnings
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from eqcm.arrays import Flags, Floats, Ints
from eqcm.encoding.base import Encoder
from eqcm.encoding.inputs import Inputs, Schema, Sequences, places_in, renumber
from eqcm.encoding.reading import as_sequences, read_inputs
from eqcm.encoding.symbols import as_symbol, without_accents
from eqcm.layout import Block, Layout, Placements
from eqcm.physics.limits import require_sites

_LONGEST_NUMBERED = 20  # up to here, a table of all 2^sites patterns is cheaper than a sort


@dataclass
class OneRegister(Layout):
    """The trivial layout: row i is the single pattern `pattern_of_row[i]`."""

    patterns: Floats
    blocks: Sequence[Block]
    pattern_of_row: Ints

    def __post_init__(self) -> None:
        self.n_rows = len(self.pattern_of_row)

    def placements(self, block: int) -> Placements:
        rows, sites = self.n_rows, self.patterns.shape[1]
        positions = np.broadcast_to(np.arange(sites), (rows, sites))
        return Placements(np.arange(rows), self.pattern_of_row, positions, np.ones(rows))

    def total(self, scores: Floats, threads: int = 1) -> Floats:
        return np.take(scores[0], self.pattern_of_row, axis=0)


class TwoBins(TransformerMixin, Encoder):
    """z_k = -delta where symbol k is in `symbols_`, and +delta for any other, even an unseen one."""

    delta: float
    symbols_: tuple[str, ...]
    sites_: int
    schema_: Schema

    @abstractmethod
    def _choose(self, rows: Sequences, y: Any, sample_weight: Any) -> Iterable[str]:
        """Return the symbols of the -delta bin."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fix the split, and the length of the register."""
        if not (isinstance(self.delta, Real) and 0 < self.delta <= 1):
            raise ValueError(f"delta must be a number in (0, 1], got {self.delta!r}.")
        inputs = read_inputs(X)
        rows = as_sequences(inputs)
        sites = int(np.bincount(rows.lengths).argmax())
        if sites == 0:
            raise ValueError("Most rows of X are empty. Remove them: each symbol is a qubit.")
        require_sites("A register as long as X's rows", sites, "Use the Panel encoder, which takes any length.")
        self._check_lengths(rows, sites)
        self.symbols_ = tuple(sorted(set(self._choose(rows, y, sample_weight))))
        self.sites_, self.schema_ = sites, inputs.schema
        return self

    def encode(self, X: Any) -> OneRegister:
        """Return the distinct patterns, and which of them each row has."""
        rare = self._rare(X)
        pattern_of_row: NDArray[np.integer]
        if self.sites_ <= _LONGEST_NUMBERED:
            powers = 1 << np.arange(self.sites_, dtype=np.int32)[::-1]
            numbers, pattern_of_row = renumber(rare @ powers)
            distinct = numbers[:, None] & powers
        else:
            distinct, pattern_of_row = np.unique(rare, axis=0, return_inverse=True)
        block = Block(f"one of {' '.join(self.symbols_)}", "")
        return OneRegister(self._z(distinct), (block,), pattern_of_row.astype(np.intp))

    def transform(self, X: Any) -> Floats:
        """Return z, shape (rows, sites)."""
        return self._z(self._rare(X))

    def coarsen(self, inputs: Inputs) -> Inputs:
        # A symbol that sorts after all the listed ones is certainly in the other bin.
        stand_ins = (self.symbols_[0], max(self.symbols_) + "+")
        codes = self._rare(inputs).ravel().astype(np.int32)
        return replace(as_sequences(inputs), alphabet=stand_ins, codes=codes)

    def _z(self, rare: NDArray[Any]) -> Floats:
        return np.where(rare, float(self.delta), -float(self.delta))

    def _rare(self, X: Any) -> Flags:
        check_is_fitted(self)
        rows = as_sequences(read_inputs(X, self.schema_))
        self._check_lengths(rows, self.sites_)
        is_rare = places_in(self.symbols_, rows.alphabet) < 0
        return np.take(is_rare, rows.codes).reshape(-1, self.sites_)

    def _check_lengths(self, rows: Sequences, sites: int) -> None:
        wrong = np.flatnonzero(rows.lengths != sites)
        if len(wrong):
            symbols = rows.symbols(wrong[0])
            shown = "".join(symbols) if rows.kind == "strings" else symbols
            raise ValueError(
                f"{type(self).__name__} needs every row of X to have length {sites}, but row "
                f"{wrong[0]}, {shown!r:.60}, has length {len(symbols)}. Keep to one length, or use "
                "the Panel encoder, which takes any."
            )


class Partition(TwoBins):
    """A given split of the alphabet, such as vowels against consonants.

    Parameters
    ----------
    symbols : str or list
        The letters or tokens that give -delta. Every other symbol gives +delta. Case matters.
    delta : float in (0, 1]
        Below 1, the initial state is mixed and attention is weaker.
    """

    def __init__(self, symbols: Iterable[Any], delta: float = 1.0) -> None:
        self.symbols = symbols
        self.delta = delta

    def _choose(self, rows: Sequences, y: Any, sample_weight: Any) -> Iterable[str]:
        listed = as_symbol(self.symbols) if isinstance(self.symbols, str) else self.symbols
        symbols = {as_symbol(s) for s in listed} if isinstance(listed, Iterable) else set()
        if not symbols:
            raise ValueError(f"symbols must list some letters or tokens, got {self.symbols!r}.")
        if symbols.isdisjoint(rows.alphabet):
            warnings.warn(
                f"None of symbols={self.symbols!r} occurs in X, so all rows look the same. "
                f"X is written with {' '.join(rows.alphabet[:30])}.",
                stacklevel=3,
            )
        return symbols


class FrequencyBins(TwoBins):
    """The maximum-entropy split: frequent symbols give -delta, rare and unseen ones +delta.

    Symbols are ranked by frequency, and cut where their cumulative share is nearest to 1/2.

    Parameters
    ----------
    reference : label, optional
        The class whose rows are counted. By default the positive one, which is the last in order.
    pooled : bool
        Count all rows, whatever their class. This is also what happens without labels.
    merge_accents : bool
        Count an accented letter with its base letter. A form that was never seen is still rare.
    delta : float in (0, 1]
        Below 1, the initial state is mixed and attention is weaker.
    """

    def __init__(
        self,
        reference: Any = None,
        pooled: bool = False,
        merge_accents: bool = True,
        delta: float = 1.0,
    ) -> None:
        self.reference = reference
        self.pooled = pooled
        self.merge_accents = merge_accents
        self.delta = delta

    def _choose(self, rows: Sequences, y: Any, sample_weight: Any) -> Iterable[str]:
        check_consistent_length(rows.lengths, y, sample_weight)
        weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, float)
        counts = np.bincount(rows.codes, np.repeat(weights * self._counted(y), rows.lengths))
        seen = {rows.alphabet[i]: counts[i] for i in np.flatnonzero(counts)}
        base = {s: without_accents(s) if self.merge_accents else s for s in seen}
        totals: Counter[str] = Counter()
        for symbol, count in seen.items():
            totals[base[symbol]] += count
        ranked = sorted(totals, key=lambda symbol: (-totals[symbol], symbol))
        cumulative = np.cumsum([totals[symbol] for symbol in ranked])
        frequent = set(ranked[: 1 + np.abs(cumulative - cumulative[-1] / 2).argmin()])
        return [symbol for symbol in seen if base[symbol] in frequent]

    def _counted(self, y: Any) -> Any:
        if self.reference is None and (self.pooled or y is None):
            return True
        if self.pooled:
            raise ValueError(f"Give reference={self.reference!r} or pooled=True, not both.")
        classes = [] if y is None else np.unique(y).tolist()
        if self.reference is not None and self.reference not in classes:
            raise ValueError(f"reference must be a class of y, {classes}, got {self.reference!r}.")
        return np.asarray(y) == (classes[-1] if self.reference is None else self.reference)
