"""What all the plots share."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")


def class_colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def by_sign(values: Iterable[float]) -> list[str]:
    return [COLOURS[int(value > 0)] for value in values]


def shorten(label: object, width: int = 24) -> str:
    """A label that fits on an axis. Both ends are kept, since names often differ only at the last."""
    text = str(label)
    return text if len(text) <= width else f"{text[: width // 2 - 1]}…{text[-width // 2 :]}"


def class_legend(ax: "Axes", handles: list[Any], labels: Iterable[object], **placing: Any) -> None:
    """Users' labels stay text, whatever dollar signs they hold."""
    for text in ax.legend(handles, list(map(shorten, labels)), frameon=False, **placing).get_texts():
        text.set_parse_math(False)


def finish(ax: "Axes", xlabel: str, ylabel: str, **settings: Any) -> "Axes":
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(xlabel=xlabel, ylabel=ylabel, **settings)
    return ax


@contextmanager
def any_script() -> Iterator[None]:
    """Draw without a warning for each of a user's symbols that the font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
