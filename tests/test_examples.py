import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.stem)
def test_an_example_learns_its_task_beside_a_baseline(script, capsys):
    runpy.run_path(str(script))
    scores = dict(re.findall(r"^  (\S.*?) +([\d.]+)%$", capsys.readouterr().out, re.MULTILINE))
    assert len(scores) == 2
    assert float(scores["EQCM"]) > 80
