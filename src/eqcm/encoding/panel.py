"""The default encoder: many questions, over short registers (the multi-bin and windowed encodings of Sec. 8)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from eqcm import checks
from eqcm.arrays import Ints
from eqcm.encoding import questions as ask
from eqcm.encoding.alphabets import ALPHABETS, Knowledge, plain, recognise
from eqcm.encoding.base import Encoder
from eqcm.encoding.block_names import BlockNames
from eqcm.encoding.inputs import Inputs, Schema, Sequences, Table
from eqcm.encoding.panel_layout import PanelLayout
from eqcm.encoding.questions import FIRST, Asked, Coding, Questions
from eqcm.encoding.reading import read_inputs
from eqcm.encoding.registers import Draft, Registers
from eqcm.encoding.sequence_panel import draft_for_sequences
from eqcm.encoding.symbols import in_case_of
from eqcm.encoding.table_panel import draft_for_table
from eqcm.layout import Block

MAX_COLUMNS, MAX_SYMBOLS, MAX_CATEGORIES = 5000, 1000, 200
_ROWS_READ = 20_000


class Panel(Encoder):
    """Ask many questions about each input, a few at a time, on registers of `window` sites.

    Strings and lists of tokens may have any length. A table may mix categorical, ordinal and continuous columns,
    with missing cells. The registers are chosen from the training inputs, without their labels.

    Parameters
    ----------
    questions : dict, optional
        Questions of your own, by name. A string or a list is a class of symbols: `{"a bracket": "()[]"}`.
        A dict gives each symbol a number or an embedding, for a graded z: `{"charge": {"K": 1, "D": -1}}`.
    alphabet : "auto", "letters", "amino_acids", "nucleotides" or "none"
        The built-in questions for sequences. "auto" tells from the symbols.
    window : int from 1 to 4
        The sites of a register, and so the most answers that can interact.
    size : float
        Scales the number of registers that combine several answers, 2,000 to 4,000 at 1.
    seed : int
        Seeds the choice of those registers.

    Attributes
    ----------
    alphabet_ : the built-in questions in use.
    questions_, registers_ : each question's answer for each symbol, and what each register asks where.
    """

    schema_: Schema
    alphabet_: str
    codings_: tuple[Coding, ...]
    questions_: Questions
    registers_: Registers
    blocks_: Sequence[Block]

    def __init__(
        self,
        questions: Knowledge | None = None,
        alphabet: str = "auto",
        window: int = 4,
        size: float = 1.0,
        seed: int = 0,
    ) -> None:
        self.questions = questions
        self.alphabet = alphabet
        self.window = window
        self.size = size
        self.seed = seed

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose the questions and the registers. Neither the rows' order nor their repeats matter."""
        self._check_parameters()
        inputs = read_inputs(X)
        if isinstance(inputs, Table) and len(inputs.columns) > MAX_COLUMNS:
            raise ValueError(f"X has {len(inputs.columns):,} columns, and the limit is {MAX_COLUMNS:,}. Select some.")
        inputs = inputs.take(np.unique(inputs.fingerprints(), return_index=True)[1][:_ROWS_READ])
        self.schema_, self.alphabet_ = inputs.schema, "none"
        draft, rng = Draft(self.window), np.random.default_rng(self.seed)
        if isinstance(inputs, Table):
            self._ask_about_columns(inputs)
            cells = self._codes(inputs)[0].reshape(len(inputs), -1)
            draft_for_table(draft, self.questions_, cells.astype(np.intp), self.size, rng)
        else:
            self._ask_about_symbols(inputs)
            draft_for_sequences(draft, self.questions_, replace(inputs, codes=self._codes(inputs)[0]), self.size, rng)
        self._check_own_questions_apply()
        self.registers_ = draft.finished()
        self.blocks_ = BlockNames(self.registers_, self.questions_.texts, tuple(c.name for c in self.schema_.columns))
        return self

    def encode(self, X: Any) -> PanelLayout:
        check_is_fitted(self)
        codes, offsets = self._codes(read_inputs(X, self.schema_))
        tabular = self.schema_.kind == "table"
        return PanelLayout(self.questions_, self.registers_, self.blocks_, codes, offsets, tabular)

    def _check_parameters(self) -> None:
        checks.choice("alphabet", self.alphabet, ["auto", *ALPHABETS])
        checks.integer("seed", self.seed)
        if checks.integer("window", self.window, at_least=1) > 4:
            raise ValueError(f"window must be from 1 to 4; got {self.window}. For a longer register, use Partition.")
        if not 0.01 <= checks.number("size", self.size) <= 10:
            raise ValueError(f"size must be from 0.01 to 10; got {self.size}.")
        own = {} if self.questions is None else self.questions
        if not isinstance(own, Mapping) or not all(isinstance(content, Iterable) for content in own.values()):
            raise ValueError(
                "questions must be a dict from a name to some symbols, such as {'a vowel': 'aeiou'}, or to a number "
                f"for each symbol; got {own!r:.60}."
            )

    def _check_own_questions_apply(self) -> None:
        for name, content in (self.questions or {}).items():
            if not any(any(ask.from_knowledge({name: content}, coding.symbols)) for coding in self.codings_):
                raise ValueError(f"questions[{name!r}] tells no symbols of X apart. Check their spelling and case.")

    def _ask_about_symbols(self, rows: Sequences) -> None:
        counts = np.bincount(rows.codes, minlength=len(rows.alphabet))
        self.alphabet_ = recognise(rows.alphabet, counts) if self.alphabet == "auto" else self.alphabet
        common, own = ask.commonest(rows.alphabet, counts, MAX_SYMBOLS).symbols, self.questions or {}
        # A symbol that only the user's questions know can still be answered for.
        listed = {symbol for content in own.values() for symbol in ask.members(content)} - set(common)
        symbols = (*common, *sorted(listed)[: 10 * MAX_SYMBOLS])
        if own and not any(ask.from_knowledge(own, common)):
            symbols = common
        built_in = {name: known for name, known in ALPHABETS[self.alphabet_].items() if name not in own}
        asked = [
            ask.absence("is past the end", FIRST + len(symbols)),
            *ask.identities(common, len(symbols)),
            *ask.from_knowledge(own, symbols),
            *ask.from_knowledge(built_in, symbols, plain),
        ]
        self.codings_, self.questions_ = (Coding(symbols),), Questions.of([_without_repeats(asked)])

    def _ask_about_columns(self, table: Table) -> None:
        codings, by_column = [], []
        for column in table.columns:
            coding, asked = (
                ask.about_categories(column, self.questions or {}, MAX_CATEGORIES)
                if column.kind == "category"
                else ask.about_order(column)
            )
            if not asked or np.isnan(column.values).any():
                values = len(coding.symbols) if coding.edges is None else len(coding.edges) + 1
                asked.append(ask.absence("is missing", FIRST + values))
            codings.append(coding)
            by_column.append(asked)
        self.codings_, self.questions_ = tuple(codings), Questions.of(by_column)

    def _codes(self, inputs: Inputs) -> tuple[NDArray[np.int32], Ints]:
        if isinstance(inputs, Sequences):
            [coding] = self.codings_
            return coding.of_symbols(in_case_of(coding.symbols, inputs.alphabet))[inputs.codes], inputs.offsets
        cells = [coding.of_column(column) for coding, column in zip(self.codings_, inputs.columns, strict=True)]
        return np.column_stack(cells).ravel(), len(cells) * np.arange(len(inputs) + 1)


def _without_repeats(asked: list[Asked]) -> list[Asked]:
    first: dict[bytes, Asked] = {}
    for question in asked:
        first.setdefault(question.answers.tobytes(), question)
    return list(first.values())
