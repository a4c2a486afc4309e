"""The questions of a panel, as a table of answers: one row a question, one column a symbol."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqcm import resources
from eqcm.arrays import Floats, Ints, Singles
from eqcm.encoding.alphabets import Knowledge
from eqcm.encoding.inputs import Column, places_in
from eqcm.encoding.symbols import as_symbol

UNKNOWN, ABSENT, FIRST = 0, 1, 2  # the codes of an unseen symbol, of a gap, and of the first known symbol
_BINS, _CUTS = 32, 10


class Asked(NamedTuple):
    """One question. Its kind is "symbol", "not", "class", "scale", "above", "below" or "absent"."""

    text: str
    kind: str
    answers: Floats  # z for each code


@dataclass(frozen=True, eq=False)
class Questions:
    texts: tuple[str, ...]
    kinds: NDArray[np.str_]
    columns: Ints  # the column that each is about; 0 for sequences
    answers: Singles  # (questions, codes)

    @classmethod
    def of(cls, by_column: Sequence[Sequence[Asked]]) -> "Questions":
        asked = [question for questions in by_column for question in questions]
        codes = max(len(question.answers) for question in asked)
        resources.require_memory(
            24 * len(asked) * codes, f"Asking {len(asked):,} questions", "Use fewer columns, or merge rare categories."
        )
        answers = np.zeros((len(asked), codes), np.float32)
        for row, question in zip(answers, asked, strict=True):
            row[: len(question.answers)] = question.answers
        columns = np.repeat(np.arange(len(by_column)), list(map(len, by_column)))
        return cls(tuple(q.text for q in asked), np.array([q.kind for q in asked]), columns, answers)

    def of_kind(self, *kinds: str) -> Ints:
        return np.flatnonzero(np.isin(self.kinds, kinds))


@dataclass(frozen=True, eq=False)
class Coding:
    """How the symbols of sequences, or the cells of one column, become codes."""

    symbols: tuple[str, ...] = ()
    edges: Floats | None = None  # between the bins of an ordered column

    def of_symbols(self, symbols: Iterable[str]) -> NDArray[np.int32]:
        places = places_in(self.symbols, symbols)
        return np.where(places < 0, UNKNOWN, places + FIRST).astype(np.int32)

    def of_column(self, column: Column) -> NDArray[np.int32]:
        if self.edges is None:
            return np.append(self.of_symbols(column.levels), np.int32(ABSENT))[column.codes]
        return np.where(np.isnan(column.values), ABSENT, FIRST + self.edges.searchsorted(column.values)).astype(
            np.int32
        )


def commonest(symbols: Sequence[str], counts: NDArray[Any], most: int) -> Coding:
    kept = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    return Coding(tuple(symbols[place] for place in np.sort(kept)))


def absence(text: str, codes: int) -> Asked:
    return Asked(text, "absent", np.where(np.arange(codes) == ABSENT, 1.0, -1.0))


def identities(symbols: Sequence[str], known: int) -> list[Asked]:
    """Each symbol against the rest. They are the first of the `known` symbols."""
    answers = 2 * np.eye(len(symbols), FIRST + known, FIRST) - 1
    spelled = (symbol if symbol.strip() else repr(symbol) for symbol in symbols)
    return [Asked(f"is {symbol}", "symbol", row) for symbol, row in zip(spelled, answers, strict=True)]


def from_knowledge(knowledge: Knowledge, symbols: Sequence[str], form: Callable[[str], str] = str) -> Iterator[Asked]:
    """Ask about each class and scale that tells some of `symbols` apart."""
    forms = list(map(form, symbols))
    for name, content in knowledge.items():
        if isinstance(content, Mapping):
            places = places_in(list(map(as_symbol, content)), forms)
            scales = _scales(name, content)
            for number, scale in enumerate(scales, start=1):
                answers = np.append(scale, 0)[places]
                if answers.any():
                    text = f"has high {name}" + f" {number}" * (len(scales) > 1)
                    yield Asked(text, "scale", np.append(np.zeros(FIRST), answers))
        elif (inside := places_in(members(content), forms) >= 0).any():
            yield Asked(f"is {name}", "class", np.append(np.full(FIRST, -1.0), 2 * inside - 1))


def members(content: Iterable[Any]) -> list[str]:
    return list(map(as_symbol, as_symbol(content) if isinstance(content, str) else content))


def _scales(name: str, content: Mapping[Any, Any], most: int = 16) -> Floats:
    """Stretch each dimension to [-1, 1]. Of a long embedding, take the leading principal components."""
    try:
        values = np.array(list(content.values()), dtype=np.float64).reshape(len(content), -1)
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not np.isfinite(values).all():
        raise ValueError(f"questions[{name!r}] must give each symbol a finite number, or a vector of one length.")
    if values.shape[1] > most:
        left, sizes, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
        values = left[:, sizes > 1e-9 * sizes[0]][:, :most]
    values = values[:, np.ptp(values, axis=0) > 0]
    return np.asarray(2 * (values - values.min(axis=0)) / np.ptp(values, axis=0) - 1).T


def about_categories(column: Column, knowledge: Knowledge, most: int) -> tuple[Coding, list[Asked]]:
    codes = column.codes
    coding = commonest(column.levels, np.bincount(codes[codes >= 0], minlength=len(column.levels)), most)
    asked = identities(coding.symbols, len(coding.symbols))
    if len(asked) > 2:
        asked += [Asked(q.text.replace("is", "is not", 1), "not", -q.answers) for q in asked]
    return coding, [*asked, *from_knowledge(knowledge, coding.symbols)]


def about_order(column: Column) -> tuple[Coding, list[Asked]]:
    """A graded question on a value's size, and cuts at its deciles."""
    values = np.sort(column.values[~np.isnan(column.values)])
    distinct = np.unique(values)
    if len(distinct) < 2:
        return Coding(edges=np.empty(0)), []
    between = distinct[:-1] / 2 + distinct[1:] / 2

    def edges_after(points: Floats) -> Floats:
        return np.unique(between[(distinct.searchsorted(points, side="right") - 1).clip(0, len(between) - 1)])

    def quantiles(parts: int) -> Floats:
        return distinct if len(distinct) <= parts else values[(len(values) - 1) * np.arange(1, parts) // parts]

    low, high = values[len(values) // 100], values[-1 - len(values) // 100]
    low, high = (low, high) if low < high else (values[0], values[-1])
    cuts = edges_after(quantiles(_CUTS))
    edges = np.union1d(cuts, edges_after(np.append(quantiles(_BINS), np.linspace(low, high, _BINS))))
    bins = edges.searchsorted(values)
    counts = np.bincount(bins, minlength=len(edges) + 1).clip(min=1)

    def question(text: str, kind: str, answers: Floats) -> Asked:
        return Asked(text, kind, np.append(np.zeros(FIRST), answers))

    def spelled(cut: float) -> str:
        return f"{cut:.10g}" if column.kind == "number" else column.levels[int(cut)]

    coding, sides = Coding(edges=edges), [np.where(np.append(edges, np.inf) > cut, 1.0, -1.0) for cut in cuts]
    kinds = ("symbol", "symbol") if len(distinct) == 2 else ("above", "below")
    asked = [question(f"is above {spelled(cut)}", kinds[0], side) for cut, side in zip(cuts, sides, strict=True)]
    asked += [question(f"is at most {spelled(cut)}", kinds[1], -side) for cut, side in zip(cuts, sides, strict=True)]
    if len(distinct) > 2:
        # Ranks shrug off outliers, and the values themselves keep gaps: take half of each.
        rank = (np.cumsum(counts) - counts / 2) / len(values)
        size = np.bincount(bins, (values.clip(low, high) - low) / (high - low), len(counts)) / counts
        height = rank + size - np.average(rank + size, weights=counts)
        asked.append(question("is high", "scale", height / np.abs(height).max()))
    return coding, asked
