"""A progress bar on standard error, for people watching a terminal or a notebook."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_on_screen = threading.Lock()


@contextmanager
def progress(description: str, total: float, *, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. Of nested bars, only the outermost is drawn."""
    if not (show and _on_screen.acquire(blocking=False)):
        yield lambda _: None
        return
    try:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        watched = console.is_terminal or console.is_jupyter
        with Progress(console=console, transient=True, redirect_stdout=False, disable=not watched) as bar:
            task = bar.add_task(description, total=total)
            yield lambda amount: bar.advance(task, amount)
    finally:
        _on_screen.release()
