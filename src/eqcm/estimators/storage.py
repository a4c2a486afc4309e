"""Model files."""

from typing import Any


class Savable:
    """An estimator that can be written to a file."""


def load(path: Any) -> Any:
    raise NotImplementedError
