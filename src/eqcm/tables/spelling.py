"""One name, label or category typed in several ways."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

GENOTYPE = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)  # AA, Aa and aa are three values


@lru_cache(maxsize=1 << 15)
def folded(text: str) -> str:
    """What is left of a name without letter case, spacing, a full stop or a whole number's ``.0``."""
    text = " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").casefold().split())
    return re.sub(r"(?<=\d)\.0+$|(?<=\w)\.$", "", text)


def usual_spellings(counts: Mapping[str, int], keep_case: bool = False) -> dict[str, str]:
    """Map every value to the commonest spelling of the same thing."""
    usual: dict[str, str] = {}
    spellings = {}
    for value in sorted(counts, key=lambda value: (-counts[value], len(value), value.swapcase())):
        composed = unicodedata.normalize("NFC", value)
        spellings[value] = usual.setdefault(_key(composed, keep_case), composed)
    return spellings


def known_spellings(values: Iterable[str], known: Iterable[str], keep_case: bool = False) -> dict[str, str]:
    """Map every value to its spelling among ``known``, or to itself if it is new."""
    exact = set(known)
    by_key = {_key(value, keep_case): value for value in sorted(exact)}
    return {value: value if value in exact else by_key.get(_key(value, keep_case), value) for value in set(values)}


def _key(value: str, keep_case: bool) -> str:
    return unicodedata.normalize("NFC", value) if keep_case or GENOTYPE.fullmatch(value) else folded(value) or value
