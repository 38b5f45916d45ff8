"""What a verification found, as a report."""

import platform
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from .._base.table import Part, Tabular

AGREE = "agree"
DIFFER = "DIFFER"
#: A verdict that starts with this goes on to name the listed differences that explain the stage.
LISTED = "listed: "
NAME_SEPARATOR = ", "

_HEADER = ("stage", "R", "iron_py", "largest difference", "verdict", "tolerance", "rechecked")
_AS_IRON = "Rechecked with as_iron=True, which makes iron_py imitate IRon."
_AS_UBA = "Rechecked with as_uba=True, which makes iron_py imitate uba."
_MEANINGS = {
    "outside-unit-range": f"IRon lets relevance leave [0, 1], and iron_py clips it. {_AS_IRON}",
    "median-marked-extreme": f"IRon gives the median relevance 1, and iron_py 0. {_AS_IRON}",
    "medcouple-rounding": "R's medcouple hangs on values a rounding error from the median, or on "
    "huge outliers. Rechecked in R, with the former set to the median and c.huberize = Inf.",
    "low-side-utility": f"uba takes relevance that only falls as one bump. {_AS_UBA}",
    "zero-tolerance": f"uba scores any prediction as a miss where points coincide. {_AS_UBA}",
    "no-events": "Without events, uba gives 1e-5 and iron_py 0. Rechecked with 1e-5 in its place.",
}


class Stage(NamedTuple):
    """One line of the report, as it is printed. `Verification.stages` describes the fields."""

    stage: str
    r: str
    iron_py: str
    difference: str
    verdict: str
    tolerance: str
    rechecked: str


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Tabular):
    """What `verify` found. It prints as a report, and becomes a data frame.

    Attributes
    ----------
    stages
        For each stage: its name, both answers in brief, their largest difference, a verdict, the
        tolerance, and the difference that is left once a listed one is undone.
    versions
        Of R and its packages, and of iron_py, NumPy, Python and the system. None is absent.
    notes
        What was compared, and what was not.
    """

    stages: list[Stage]
    versions: dict[str, str | None]
    notes: list[str]

    @property
    def ok(self) -> bool:
        """Whether every stage agrees, or does so once a listed difference is undone."""
        return all(stage.verdict != DIFFER for stage in self.stages)

    @property
    def listed(self) -> list[str]:
        """The names of the listed differences that apply."""
        names = set()
        for stage in self.stages:
            if stage.verdict.startswith(LISTED):
                names.update(stage.verdict.removeprefix(LISTED).split(NAME_SEPARATOR))
        return sorted(names)

    def to_dict(self) -> dict[str, list[Any]]:
        """The stages as columns.

        Returns
        -------
        dict
            "stage", "r", "iron_py", "difference", "verdict", "tolerance" and "rechecked".
        """
        return {name: [getattr(stage, name) for stage in self.stages] for name in Stage._fields}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the report as text.

        Parameters
        ----------
        path
            A file that does not exist yet.

        Returns
        -------
        None
        """
        with open(path, "x", encoding="utf-8") as file:
            print(self.to_text(), file=file)

    def _parts(self, rows: int | None) -> list[Part | str]:
        versions = [f"{name} {version or 'absent'}" for name, version in self.versions.items()]
        meanings = [f"{name}: {_MEANINGS[name]}" for name in self.listed]
        listed = ", ".join(self.listed) or "none"
        unexplained = sum(stage.verdict == DIFFER for stage in self.stages)
        return [
            f"Versions: {', '.join(versions)}.",
            *self.notes,
            Part(_HEADER, self.stages),
            *meanings,
            f"Listed differences that apply: {listed}.\n"
            f"Other differences: {unexplained or 'none'}.",
        ]


def own_versions() -> dict[str, str]:
    """The versions of everything on Python's side."""
    return {
        "iron_py": __version__,
        "NumPy": np.__version__,
        "Python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }
