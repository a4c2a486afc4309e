"""The entry point: gathers the commands and turns a user's mistake into one message."""

import atexit
import gc
import importlib
import logging
import pkgutil
import sys
import warnings

import typer

from eqcm.cli import commands

app = typer.Typer(
    help="Extreme Quantum Cognition Machines: graded decisions from small, noisy symbolic data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich takes longer to import than all the rest of --help
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _group() -> None:
    """Keeps `eqcm` a group of commands, however many there are."""


for _module in pkgutil.iter_modules(commands.__path__):
    _names = vars(importlib.import_module(f"{commands.__name__}.{_module.name}"))
    app.command(cls=_names.get("Parser"))(_names[_module.name])


def main() -> None:
    # Collections during the imports and at exit find nothing, and would add half a second to every command.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    messages = logging.getLogger("eqcm")
    messages.setLevel(logging.INFO)
    messages.addHandler(logging.StreamHandler())
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"  # without the line of our source
    try:
        app()  # ends quietly on a closed pipe and on Ctrl-C
    except OSError as error:
        sys.exit(f"eqcm: {error.filename}: {error.strerror}" if error.filename else f"eqcm: {error}")
    except (ValueError, ImportError, MemoryError) as error:
        sys.exit(f"eqcm: {error}")
