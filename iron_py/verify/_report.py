"""What a verification found, as a report."""

import platform
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from .._base.table import Part, Tabular

AGREE, DIFFER, LISTED = "agree", "DIFFER", "listed: "


class Stage(NamedTuple):
    stage: str
    r: str
    iron_py: str
    difference: str
    verdict: str


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Tabular):
    """What `verify` found. It prints as a report, and becomes a data frame.

    Attributes
    ----------
    stages
        For each stage: its name, both answers in brief, their largest difference, and a verdict.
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
        """Whether every stage agrees, or falls under a listed difference."""
        return all(stage.verdict != DIFFER for stage in self.stages)

    @property
    def listed(self) -> list[str]:
        """The names of the listed differences that apply."""
        verdicts = {stage.verdict for stage in self.stages}
        return sorted(v.removeprefix(LISTED) for v in verdicts if v.startswith(LISTED))

    def to_dict(self) -> dict[str, list[Any]]:
        """The stages as columns.

        Returns
        -------
        dict
            "stage", "r", "iron_py", "difference" and "verdict", each as a list.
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
        versions = ", ".join(f"{name} {own or 'absent'}" for name, own in self.versions.items())
        explained = ' The manual\'s page "Move from R" explains them.' if self.listed else ""
        others = sum(stage.verdict == DIFFER for stage in self.stages)
        return [
            "\n".join([f"Versions: {versions}.", *self.notes]),
            Part(["stage", "R", "iron_py", "largest difference", ""], self.stages),
            f"Listed differences that apply: {', '.join(self.listed) or 'none'}.{explained}\n"
            f"Other differences: {others or 'none'}.",
        ]


def own_versions() -> dict[str, str]:
    return {
        "iron_py": __version__,
        "NumPy": np.__version__,
        "Python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }
