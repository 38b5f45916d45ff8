"""Saving files without losing any."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from ._errors import OutputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: A function that writes one file to the path that it is given.
type Writer = Callable[[Path], object]

_PICTURE_SUFFIXES = (".png", ".pdf", ".svg", ".jpg")
#: Permissions for a new file, before the user's umask is applied.
_FOR_OWNER = 0o600
_FOR_ANYONE = 0o666
#: The size of a figure, in inches.
_MARGIN = 1
_PANEL_WIDTH = 5
_HEIGHT = 4.2


@dataclass(frozen=True)
class Saver:
    """Saves a command's files, but never over its inputs, and over other files only if forced."""

    #: The files that the command reads, with None for an option that was not given.
    inputs: Sequence[str | None]
    force: bool

    def check(self, names: Sequence[str | None]) -> None:
        """Refuse a place that cannot be written or that holds something. None is skipped."""
        inputs = [_status(name) for name in self.inputs if name]
        given = [name for name in names if name]
        places = [Path(name).resolve() for name in given]
        for name, place in zip(given, places, strict=True):
            exists = place.exists()
            is_input = exists and any(os.path.samestat(place.stat(), own) for own in inputs)
            if is_input or places.count(place) > 1:
                fault = "is already an input or output here. Choose another name."
            elif (exists and not place.is_file()) or not place.parent.is_dir():
                fault = "is not a file name in an existing folder. Choose another."
            elif exists and not self.force:
                fault = "exists. Choose another name, or pass --force to replace it."
            else:
                continue
            raise OutputError(f"{name} {fault}")

    def save(self, writers: Mapping[str, Writer]) -> None:
        """Write each file beside its place, and rename them only when all are whole."""
        with ExitStack() as stack:
            drafts = {}
            for name, write in writers.items():
                place = Path(name).resolve()
                # On Windows, a file from a temporary folder would stay readable only by its owner.
                draft = place.with_name(f".iron-py-{uuid4().hex}{Path(name).suffix}")
                stack.callback(draft.unlink, missing_ok=True)
                # The file that a draft replaces may be private.
                draft.touch(_FOR_OWNER if place.exists() else _FOR_ANYONE)
                write(draft)
                drafts[place] = draft

            self.check(list(writers))  # A file may have appeared during the work.
            for place, draft in drafts.items():
                if place.exists():
                    shutil.copymode(place, draft)
                draft.replace(place)


def _status(name: str) -> os.stat_result:
    """What identifies an input file under any of its names."""
    if name == "-":
        return os.stat(sys.stdin.fileno())
    return os.stat(name)


def check_picture_name(name: str | None) -> None:
    if name and Path(name).suffix.lower() not in _PICTURE_SUFFIXES:
        raise OutputError(f"--plot {name} must end in one of {', '.join(_PICTURE_SUFFIXES)}.")


def new_panels(count: int) -> tuple[list[Axes], Writer]:
    """A row of axes on a figure that needs no display, and the function that saves the figure."""
    from matplotlib.figure import Figure

    width = _MARGIN + _PANEL_WIDTH * count
    figure = Figure(figsize=(width, _HEIGHT), dpi=150, layout="constrained")
    figure.subplots(nrows=1, ncols=count)
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure.axes, figure.savefig


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Keep other studies out, with SQLite's lock: it is portable, and a killed process frees it."""
    import sqlite3  # Some builds of Python lack it, and only a study needs it.

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / ".lock", timeout=0)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            yield
    except sqlite3.OperationalError as error:
        raise OutputError(
            f"--out {folder} is in use by another study, or is read-only ({error}). Wait for that "
            "study, or choose another folder."
        ) from None
