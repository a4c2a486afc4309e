import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from eqcm.cli.options import Json, option

_NOTES = """\
paper: its one draw.  train, test: our means.  95%: the range of our draws.
ceiling: the most that any classifier can average on new words, so encoded.
ridge: test accuracy of the same readout on the seven bits, without dynamics."""


def reproduce(
    repeats: Annotated[int, typer.Option(min=1, metavar="N", help="Draws of the words and of the GOE.")] = 100,
    italian: Annotated[Path | None, option("FILE", "Your own Italian dictionary, one word a line.")] = None,
    english: Annotated[Path | None, option("FILE", "Your own English dictionary, one word a line.")] = None,
    out: Annotated[Path | None, option("DIR", "Draw Figures 2-4 and those of Sec. 7 here, as PDF and PNG.")] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seeds every draw.")] = 0,
    as_json: Json = False,
) -> None:
    """Run the paper's six experiments, and show its results beside ours.

    \b
    Examples:
      eqcm reproduce
      eqcm reproduce --out figures
      eqcm reproduce --repeats 400 --italian /usr/share/dict/italian --json
    """
    from eqcm.paper.words import WordLists

    lists = WordLists.read(italian, english)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
    print(f"Drawing from {len(lists.italian):,} Italian and {len(lists.english):,} English words", file=sys.stderr)

    from eqcm.paper import repeats as experiments

    records = experiments.reproduce(lists, repeats, seed)
    if as_json:
        print(json.dumps(records, indent=2))
    else:
        _print_tables(records)
    if out is not None:
        from eqcm.paper import figures, spectral

        for part in (figures, spectral):
            print(f"Wrote {', '.join(p.name for p in part.draw_figures(lists, out, seed))} in {out}", file=sys.stderr)


def _print_tables(records: list[dict[str, Any]]) -> None:
    from eqcm.cli.printing import print_grid, print_text

    def ours(record: dict[str, Any], part: str) -> list[str]:
        low, high = record[f"{part}_range"]
        return [_percent(record[f"{part}_accuracy"]), f"{100 * low:.0f}-{100 * high:.0f}"]

    def compared(record: dict[str, Any], part: str) -> list[str]:
        return [_percent(record[f"paper_{part}_accuracy"]), *ours(record, part)]

    def yardsticks(record: dict[str, Any]) -> list[str]:
        return [_percent(record["ceiling"]), _percent(record["ridge_accuracy"])]

    print_grid(
        "Accuracy in % on 300 training and 80 test words",
        ["experiment", "fig.", "paper", "train", "95%", "paper", "test", "95%", "ceiling", "ridge"],
        ([r["experiment"], r["figure"], *compared(r, "train"), *compared(r, "test"), *yardsticks(r)] for r in records),
    )
    references = next(record["references"] for record in records if "references" in record)
    print_grid(
        "The reference class of the frequency bins (Sec. 5.3)",
        ["counted on", "train", "95%", "test", "95%", "ceiling", "ridge"],
        ([name, *ours(r, "train"), *ours(r, "test"), *yardsticks(r)] for name, r in references.items()),
    )
    print_text(_NOTES)


def _percent(share: float) -> str:
    return f"{100 * share + 1e-9:.1f}"  # halves, which 80 words often give, round up as in the paper
