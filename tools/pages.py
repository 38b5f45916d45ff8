"""Writing measured tables into the manual's pages."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parents[1] / "docs"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def fill(page: str, **sections: str) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- end -->` in a page under docs/."""
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, content in sections.items():
        found = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, flags=re.DOTALL)
        if found is None:
            raise ValueError(f"docs/{page} has no section {name!r}.")
        text = f"{text[: found.start(1)]}\n{content}\n\n{text[found.end(1) :]}"
    (DOCS / page).write_text(text, encoding="utf-8")


def record(tool: str, figures: Iterable[Sequence[Any]]) -> None:
    """Replace a tool's rows of docs/performance.csv with (input, call, against, rows, value)."""
    path, header = DOCS / "performance.csv", ["tool", "input", "call", "against", "rows", "value"]
    kept = list(csv.reader(path.read_text("utf-8").splitlines()))[1:] if path.exists() else []
    rows = [row for row in kept if row[0] != tool]
    rows += [[tool, *keys, f"{value:.4g}"] for *keys, value in figures]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *sorted(rows, key=lambda r: r[0])])
