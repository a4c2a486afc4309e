"""The names of a panel's thousands of blocks, each spelt only when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eqcm.encoding.registers import Registers
from eqcm.layout import Block


@dataclass(frozen=True, eq=False)
class BlockNames(Sequence[Block]):
    """Behaves as a tuple of `Block`. `columns` names a table's columns, and is empty for sequences."""

    registers: Registers
    questions: tuple[str, ...]
    columns: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.registers.view)

    def __getitem__(self, block: Any) -> Any:
        if isinstance(block, slice):
            return tuple(self[number] for number in range(len(self))[block])
        asked = [self.questions[question] for question in self.registers.asked[block].tolist() if question >= 0]
        offsets = self.registers.offsets[block, : len(asked)].tolist()
        if self.columns:
            place = ", ".join([self.columns[offset] for offset in offsets])
        elif self.registers.sliding[block]:
            place = "anywhere" if offsets[-1] < len(asked) else f"anywhere, {offsets[1]} apart"
        else:
            place = "position " + ", ".join([str(offset + (offset >= 0)) for offset in offsets])
        return Block(", ".join(asked), place)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))
