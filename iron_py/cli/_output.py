"""Printing results, and saving files without losing any."""

import json
import math
from argparse import Namespace
from pathlib import Path
from typing import Any


def check_outputs(args: Namespace, paths: list[str | Path | None]) -> None:
    """Refuse, before any work, a place that cannot be written or that holds something."""
    read = [getattr(args, name, None) for name in ("file", "train", "control")]
    taken = {Path(path).resolve() for path in [*read, *getattr(args, "files", [])] if path}
    for path in (Path(path) for path in paths if path is not None):
        if path.resolve() in taken:
            raise ValueError(
                f"{path} is already an input or output of this command. Choose another name."
            )
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{path} is not a file name in an existing folder. Choose another.")
        if path.exists() and not args.force:
            raise ValueError(f"{path} exists. Choose another name, or pass --force to replace it.")
        taken.add(path.resolve())
    if getattr(args, "plot", None) and Path(args.plot).suffix.lower() not in (
        ".png",
        ".pdf",
        ".svg",
        ".jpg",
    ):
        raise ValueError(f"--plot {args.plot} must end in .png, .pdf, .svg or .jpg.")


def new_axes(columns: int = 1) -> Any:
    """A row of axes on a figure that needs no display."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1 + 5 * columns, 4.2), dpi=150, layout="constrained")
    row = figure.subplots(1, columns, squeeze=False)[0]
    for ax in row:
        ax.spines[["top", "right"]].set_visible(False)
    return row


def print_json(document: Any) -> None:
    def strict(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: strict(item) for key, item in value.items()}
        return None if isinstance(value, float) and math.isnan(value) else value

    print(json.dumps(strict(document), indent=2, allow_nan=False))


def save_table(table: Any, path: Path) -> None:
    """Write a pandas table as CSV in which no text is a formula to a spreadsheet."""
    table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(path, index=False)
