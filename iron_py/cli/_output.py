"""Printing results, and saving files without losing any."""

import json
import math
import os
import shutil
import sqlite3
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

_PICTURES = (".png", ".pdf", ".svg", ".jpg")


def check_outputs(args: Namespace, paths: list[Any]) -> None:
    """Refuse a place that cannot be written or that holds something."""
    read = [getattr(args, name, None) for name in ("file", "truth", "train", "control")]
    read += getattr(args, "files", [])
    inputs = [os.stat(sys.stdin.fileno() if path == "-" else path) for path in read if path]
    places = [Path(path).resolve() for path in paths if path]
    for name, path in zip(filter(None, paths), places, strict=True):
        is_input = path.exists() and any(os.path.samestat(path.stat(), own) for own in inputs)
        if is_input or places.count(path) > 1:
            raise ValueError(f"{name} is already an input or output here. Choose another name.")
        if (path.exists() and not path.is_file()) or not path.parent.is_dir():
            raise ValueError(f"{name} is not a file name in an existing folder. Choose another.")
        if path.exists() and not args.force:
            raise ValueError(f"{name} exists. Choose another name, or pass --force to replace it.")
    if getattr(args, "plot", None) and Path(args.plot).suffix.lower() not in _PICTURES:
        raise ValueError(f"--plot {args.plot} must end in one of {', '.join(_PICTURES)}.")


def save(args: Namespace, writers: Mapping[Any, Callable[[Path], object]]) -> None:
    """Write each file beside its place, and rename them only when all are whole."""
    with ExitStack() as stack:
        drafts = {}
        for name, write in writers.items():
            place = Path(name).resolve()
            # On Windows, a file from a temporary folder would stay readable only by its owner.
            drafts[place] = draft = place.with_name(f".iron-py-{uuid4().hex}{Path(name).suffix}")
            stack.callback(draft.unlink, missing_ok=True)
            draft.touch(0o600 if place.exists() else 0o666)  # What it replaces may be private.
            write(draft)
        check_outputs(args, list(writers))  # one may have appeared during the work
        for place, draft in drafts.items():
            if place.exists():
                shutil.copymode(place, draft)
            draft.replace(place)


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Keep other studies out, with SQLite's lock: it is portable, and a killed process frees it."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / ".lock", timeout=0)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            yield
    except sqlite3.OperationalError as error:
        raise ValueError(
            f"--out {folder} is in use by another study, or is read-only ({error}). Wait for that "
            "study, or choose another folder."
        ) from None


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
        if isinstance(value, list):
            return list(map(strict, value))
        return None if isinstance(value, float) and math.isnan(value) else value

    print(json.dumps(strict(document), indent=2, allow_nan=False))


def save_table(table: Any, path: Path) -> None:
    """Write a pandas table as CSV in which no text is a formula to a spreadsheet."""
    table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(path, index=False)
