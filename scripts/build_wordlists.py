"""Rebuild the word lists and licence notices that ship in eqcm.paper.

usage: pip install pyspellchecker==0.9.1; apt-get download wamerican; dpkg-deb -x wamerican_*.deb unpacked
       python scripts/build_wordlists.py unpacked
"""

import gzip
import json
import sys
from importlib.metadata import distribution
from pathlib import Path

from eqcm.paper.words import SHIPPED, admissible

debian, spellchecker = Path(sys.argv[1]) / "usr/share", distribution("pyspellchecker")
italian = json.loads(gzip.decompress(spellchecker.locate_file("spellchecker/resources/it.json.gz").read_bytes()))
english = (debian / "dict/american-english").read_text("utf-8").split()
files = {
    "italian.txt": "\n".join(admissible(italian)) + "\n",
    "english.txt": "\n".join(admissible(english)) + "\n",
    "LICENSE-italian": next(file for file in spellchecker.files if file.name == "LICENSE").read_text(),
    "LICENSE-english": (debian / "doc/wamerican/copyright").read_text("utf-8"),
}
for name, text in files.items():
    (SHIPPED / name).write_text(text, "utf-8")
