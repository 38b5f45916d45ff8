"""Writing measured figures into docs/evidence.md and the CSV files beside it."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parents[1] / "docs"
PAGE = DOCS / "evidence.md"
TABLES = DOCS / "evidence"
#: The significant digits of a float in a CSV file.
DIGITS = 4


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def fill(**sections: str) -> None:
    """Replace what stands between each `<!-- name -->` and the next `<!-- end -->` on the page."""
    text = PAGE.read_text(encoding="utf-8")
    for name, content in sections.items():
        found = list(re.finditer(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, flags=re.DOTALL))
        if len(found) != 1:
            raise ValueError(f"{PAGE.name} must have one section {name!r}, but has {len(found)}.")
        start, end = found[0].span(1)
        text = f"{text[:start]}\n{content}\n\n{text[end:]}"
    PAGE.write_text(text, encoding="utf-8")


def write_csv(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with (TABLES / name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        for row in rows:
            writer.writerow(f"{x:.{DIGITS}g}" if isinstance(x, float) else x for x in row)


def record(tool: str, figures: Iterable[Sequence[Any]]) -> None:
    """Replace a tool's rows of performance.csv with (input, call, against, rows, value)."""
    path = TABLES / "performance.csv"
    header, *stored = csv.reader(path.read_text(encoding="utf-8").splitlines())
    rows = [row for row in stored if row[0] != tool]
    rows += [[tool, *figure] for figure in figures]
    write_csv(path.name, header, sorted(rows, key=lambda row: row[0]))
