"""The leaderboard's table, and its printout."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.docs import shares_docs
from .._base.table import Part, Tabular

#: The columns that say what a row is about.
KEYS = ("group", "band", "model")
#: The columns of the printout's first table. The rest follow in a second.
_LEADING = (
    "n",
    "rare",
    "sera",
    "sera_r2",
    "weighted_rmse",
    "weighted_mae",
    "precision",
    "recall",
    "f",
)
_SHARES = ("sera_r2", "precision", "recall", "f", "corr", "zero_share")
#: From this share of a SERA up, tables and plots say that cases of no relevance make it.
NOTABLE_ZERO_SHARE = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Tabular):
    """The table that `evaluate` gives, with the best model of each group first.

    Attributes
    ----------
    columns
        Each column as a list, by name; `evaluate` lists them.
    """

    columns: dict[str, list[Any]]

    @shares_docs(Tabular.to_dict)
    def to_dict(self) -> dict[str, list[Any]]:
        """The table as plain lists."""
        return {name: list(values) for name, values in self.columns.items()}

    def _parts(self, rows: int | None) -> list[Part | str]:
        columns, notes = self.columns, []
        keys = [key for key in KEYS if any(value is not None for value in columns[key])]
        rest = [name for name in columns if name not in (*KEYS, *_LEADING)]
        if not any(share >= NOTABLE_ZERO_SHARE for share in columns["zero_share"]):
            rest = [name for name in rest if name not in ("zero_share", "exact_sera")]
        else:
            notes.append(
                "zero_share of SERA comes from cases of no relevance, through the cut-off 0. "
                "exact_sera leaves them out."
            )
        if 0 in columns["precision"] or 0 in columns["recall"]:
            notes.append("Precision is 0 where no prediction is rare, and recall where no case is.")
        if np.isnan(columns["f"]).all():
            notes.append(
                "Precision, recall and F need control points that give a scale, or a tolerance: "
                "the largest error that is still of use."
            )
        if rows is not None and len(columns["n"]) > rows:
            notes.append(f"These are {rows} of {len(columns['n']):,} rows; to_text() has all.")

        def table(names: Sequence[str]) -> Part:
            return Part(names, list(zip(*(cells(name) for name in names), strict=True)))

        def cells(name: str) -> list[Any]:
            values = columns[name][:rows]
            return [round(value, 3) for value in values] if name in _SHARES else values

        return [table([*keys, *_LEADING]), table([*keys, *rest]), *notes]
