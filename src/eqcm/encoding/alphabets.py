"""What is commonly known about letters, amino acids and nucleotides."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from eqcm.encoding.symbols import without_accents

Knowledge = Mapping[str, Iterable[Any] | Mapping[Any, Any]]  # a name, and a class of symbols or a number for each

_LETTERS: Knowledge = {
    "a vowel": "aeiouæøœıαεηιουωаеиоуыэюяіє",
    "a vowel or y": "aeiouyæøœıαεηιουωаеиоуыэюяіє",
    "a front vowel": "eiεηιеиэіє",
    "a back vowel": "aouαουωаоуы",
    "a liquid or nasal": "lrmnλρμνлрмн",
    "a liquid": "lrλρлр",
    "a nasal": "mnμνмн",
    "a stop": "ptkcbdgqπτκпткбдг",
    "a fricative": "sfvzhxßσςφβζχθδγсфвзхшжщ",
    "a voiced obstruent": "bdgvzβδγζбдгвзж",
    "one of j k q w x y": "jkqwxy",
    "a digit": "0123456789",
}
_NUCLEOTIDES: Knowledge = {
    "a purine": "agr",
    "a pyrimidine": "ctuy",
    "a strong base": "cgs",
    "a weak base": "atuw",
}
_RESIDUES = "arndcqeghilkmfpstwyv"
# fmt: off
_RESIDUE_SCALES = {
    # Kyte and Doolittle 1982
    "hydropathy": (1.8, -4.5, -3.5, -3.5, 2.5, -3.5, -3.5, -0.4, -3.2, 4.5,
                   3.8, -3.9, 1.9, 2.8, -1.6, -0.8, -0.7, -0.9, -1.3, 4.2),
    # Fauchère and Pliska 1983
    "lipophilicity": (0.31, -1.01, -0.6, -0.77, 1.54, -0.22, -0.64, 0, 0.13, 1.8,
                      1.7, -0.99, 1.23, 1.79, 0.72, -0.04, 0.26, 2.25, 0.96, 1.22),
    # Zamyatnin 1972, in cubic ångströms
    "volume": (88.6, 173.4, 114.1, 111.1, 108.5, 143.8, 138.4, 60.1, 153.2, 166.7,
               166.7, 168.6, 162.9, 189.9, 112.7, 89, 116.1, 227.8, 193.6, 140),
    "charge": (0, 1, 0, -1, 0, 0, -1, 0, 0.25, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0),
    # Chou and Fasman 1978
    "helix propensity": (1.42, 0.98, 0.67, 1.01, 0.7, 1.11, 1.51, 0.57, 1, 1.08,
                         1.21, 1.16, 1.45, 1.13, 0.57, 0.77, 0.83, 1.08, 0.69, 1.06),
    "sheet propensity": (0.83, 0.93, 0.89, 0.54, 1.19, 1.1, 0.37, 0.75, 0.87, 1.6,
                         1.3, 0.74, 1.05, 1.38, 0.55, 0.75, 1.19, 1.37, 1.47, 1.7),
}
# fmt: on
_AMINO_ACIDS: Knowledge = {
    "hydrophobic": "avilmfwc",
    "aromatic": "fwy",
    "basic": "kr",
    "acidic": "de",
    "charged": "dekr",
    "tiny": "gas",
    "polar and uncharged": "stnq",
    "aliphatic": "ilvm",
    "beta-branched": "vit",
    "bulky and unbranched": "flmy",
    "hydrophilic": "denqkrh",
    **{name: dict(zip(_RESIDUES, scale, strict=True)) for name, scale in _RESIDUE_SCALES.items()},
}
ALPHABETS = {"letters": _LETTERS, "amino_acids": _AMINO_ACIDS, "nucleotides": _NUCLEOTIDES, "none": {}}


def plain(symbol: str) -> str:
    """The form in which the built-in questions list a symbol."""
    return without_accents(symbol).lower()


def recognise(symbols: Sequence[str], counts: Iterable[float]) -> str:
    """Name the alphabet that `symbols` come from. A few gaps and ambiguity codes do no harm."""
    seen = {symbol: count for symbol, count in zip(symbols, counts, strict=True) if symbol not in ("-", ".", "*")}
    total = sum(seen.values())

    def share(members: Iterable[str]) -> float:
        return float(sum(seen.get(symbol, 0) for symbol in members) / max(total, 1))

    if share("ACGTUNacgtun") > 0.95 and len({symbol.lower() for symbol in seen} & set("acgtu")) >= 3:
        return "nucleotides"
    # Words in any language that uses the Latin alphabet have far more of b, o and u than this allows.
    if max(share(_RESIDUES + "x"), share(_RESIDUES.upper() + "X")) > 0.985 and len(seen) >= 10:
        return "amino_acids"
    return "letters" if sum(count for symbol, count in seen.items() if len(symbol) == 1) > total / 2 else "none"
