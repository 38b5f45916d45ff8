"""The leaderboard's table, and its printout."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.table import Columns, Part

#: The columns that say what a row is about.
KEYS = ("group", "band", "model")
#: The printout's first table has the columns that decide, and its second those that explain.
DECIDING = (
    "n", "rare", "sera", "skill", "tw_mse", "mse", "mean_error", "hits", "misses", "false_alarms"
)  # fmt: skip
_EXPLAINING = ("sera_r2", "weighted_rmse", "weighted_mae", "precision", "recall", "f")
#: These are printed only where cases of no relevance make a notable share of a SERA.
_OF_NO_RELEVANCE = ("zero_share", "exact_sera")
#: These columns are printed with `_SHARE_DIGITS` decimals.
_SHARES = ("skill", "sera_r2", "precision", "recall", "f", "corr", "zero_share")
_SHARE_DIGITS = 3
#: From this share of a SERA up, tables and plots say that cases of no relevance make it.
NOTABLE_ZERO_SHARE = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Columns):
    """The table that `evaluate` gives, with the lowest SERA of each group first.

    It prints the columns that decide, your own, and the verdict. `to_text()` gives the others too.

    Attributes
    ----------
    columns
        Each column as a list, by name; `evaluate` lists them.
    cautions
        The verdict, unless SERA's winner also has measurably more skill than its rival.
        Then a sentence each, if the winner or the verdict's choice has a higher MSE than the mean.
    verdict
        One sentence on whether SERA's winner knows more than its most skilled rival, and which to
        choose. A grouped or lazy table says that it has none. A lone model has no rival, and None.
    own_scores
        The names of the columns that `scores` added.
    """

    cautions: tuple[str, ...] = ()
    verdict: str | None = None
    own_scores: tuple[str, ...] = ()

    def _brief_parts(self, rows: int | None) -> list[Part | str]:
        table = self._table([*DECIDING, *self.own_scores], rows)
        return [table, *self._sentences(), *self._note_on_length(rows)]

    def _parts(self, rows: int | None) -> list[Part | str]:
        listed = [*KEYS, *DECIDING, *_EXPLAINING]
        if not self._has_notable_zero_share():
            listed += _OF_NO_RELEVANCE
        rest = [name for name in self.columns if name not in listed]
        return [
            self._table(DECIDING, rows),
            *self._sentences(),
            self._table(_EXPLAINING, rows),
            self._table(rest, rows),
            *self._notes_on_scores(),
            *self._note_on_length(rows),
        ]

    def _table(self, names: Sequence[str], rows: int | None) -> Part:
        keys = [key for key in KEYS if any(value is not None for value in self.columns[key])]
        header = [name for name in (*keys, *names) if name in self.columns]
        cells = [self._cells(name, rows) for name in header]
        return Part(header, list(zip(*cells, strict=True)))

    def _cells(self, name: str, rows: int | None) -> list[Any]:
        values = self.columns[name][:rows]
        if name in _SHARES:
            return [round(value, _SHARE_DIGITS) for value in values]
        return values

    def _sentences(self) -> list[str]:
        if self.verdict is None or self.verdict in self.cautions:
            return list(self.cautions)
        return [self.verdict, *self.cautions]

    def _has_notable_zero_share(self) -> bool:
        return any(share >= NOTABLE_ZERO_SHARE for share in self.columns["zero_share"])

    def _notes_on_scores(self) -> list[str]:
        columns = self.columns
        notes = []
        if self._has_notable_zero_share():
            notes.append(
                "zero_share of SERA comes from cases of no relevance, through the cut-off 0. "
                "exact_sera leaves them out."
            )
        alarms = np.add(columns["hits"], columns["false_alarms"])
        if 0 in columns["f"] and (0 in alarms or 0 in columns["rare"]):
            notes.append("Precision is 0 where no prediction is rare, and recall where no case is.")
        if np.isnan(columns["tw_mse"]).all():
            notes.append("The scores that are NaN need control points, and ph is a function.")
        elif np.isnan(columns["f"]).all():
            notes.append(
                "Precision, recall and F need a tolerance, the largest error that is still of use, "
                "as the control gives no scale."
            )
        return notes

    def _note_on_length(self, rows: int | None) -> list[str]:
        length = len(self.columns["n"])
        if rows is None or length <= rows:
            return []
        return [f"These are {rows} of {length:,} rows; to_text() has all."]
