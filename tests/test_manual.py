import inspect
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

import eqcm
from eqcm.cli.app import app

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")


def signature(thing):
    if inspect.ismodule(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return ""
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(thing).parameters.values()]
    return str(inspect.Signature(parameters))


def test_the_reference_lists_each_public_name_with_its_signature():
    listed = re.findall(r"^\| `(\w+(?:\(.*?\))?)` \|", REFERENCE, re.MULTILINE)
    assert sorted(listed) == sorted(name + signature(getattr(eqcm, name)) for name in eqcm.__all__)


def test_the_names_that_the_reference_places_in_modules_exist():
    rows = re.findall(r"\| `(eqcm\.[\w.]+)` \| (.*?) \|", REFERENCE)
    assert rows
    for module, names in rows:
        assert all(hasattr(import_module(module), name) for name in re.findall(r"`(\w+)`", names)), module


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_commands_of_the_tutorial_for_analysts_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/tutorial-analyst.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    commands = re.findall(r"^eqcm ([^>\n]*)", page, re.MULTILINE)
    assert commands
    for command in commands:
        quicker = ["--jobs", "1", "--baseline", "bayes"] if command.startswith("evaluate") else []
        quicker += ["--folds", "2"] if quicker and "--model" not in command else []
        result = CliRunner().invoke(app, shlex.split(command) + quicker, catch_exceptions=False)
        assert result.exit_code == 0, command
