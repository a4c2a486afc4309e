import pytest
from typer.testing import CliRunner

from eqcm.cli.app import app


@pytest.fixture
def run():
    """Run a command line in this process, and return its standard output."""
    return lambda command: CliRunner().invoke(app, command.split(), catch_exceptions=False).stdout
