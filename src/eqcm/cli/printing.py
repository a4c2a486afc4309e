"""Tables and sentences on standard output. Users' text is never read as markup or as terminal codes."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table


def print_grid(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A table whose first column names the rows, and whose others are aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for place, name in enumerate(header):
        table.add_column(_printable(name), justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_printable, row))
    console = _console()
    console.print(_printable(title), style="bold", soft_wrap=True)
    console.print(table)
    console.print()


def print_text(text: str) -> None:
    _console().print("\n".join(map(_printable, text.split("\n"))), soft_wrap=not sys.stdout.isatty())


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).encode(encoding, "backslashreplace").decode(encoding)
