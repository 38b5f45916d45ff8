"""The leaderboard's table, its printout, and what it says of SERA's winner."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.table import Columns, Part
from .._base.types import Floats

#: The columns that say what a row is about.
KEYS = ("group", "band", "model")
#: The name of a score that only `cautions` reads.
MSE_OF_MEAN = "MSE of the mean"
#: The printout's first table has the columns that decide, and its second those that explain.
DECIDING = ("n", "rare", "sera", "tw_mse", "mse", "mean_error", "hits", "misses", "false_alarms")
_EXPLAINING = ("sera_r2", "weighted_rmse", "weighted_mae", "precision", "recall", "f")
_SHARES = ("sera_r2", "precision", "recall", "f", "corr", "zero_share")
#: From this share of a SERA up, tables and plots say that cases of no relevance make it.
NOTABLE_ZERO_SHARE = 0.2
#: Honest models differ a little by chance, so leaning is named from this multiple of a tw_mse up.
_LEANING = 1.05
#: A model that is itself the constant does not lose to it by rounding.
_WORSE = 1 + 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Columns):
    """The table that `evaluate` gives, with the lowest SERA of each group first.

    Attributes
    ----------
    columns
        Each column as a list, by name; `evaluate` lists them.
    cautions
        A sentence each, if SERA's winner only wins by leaning, or loses to a constant.
    """

    cautions: tuple[str, ...] = ()

    def _parts(self, rows: int | None) -> list[Part | str]:
        columns, notes = self.columns, []
        keys = [key for key in KEYS if any(value is not None for value in columns[key])]
        rest = [name for name in columns if name not in (*KEYS, *DECIDING, *_EXPLAINING)]
        if any(share >= NOTABLE_ZERO_SHARE for share in columns["zero_share"]):
            notes.append(
                "zero_share of SERA comes from cases of no relevance, through the cut-off 0. "
                "exact_sera leaves them out."
            )
        else:
            rest = [name for name in rest if name not in ("zero_share", "exact_sera")]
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
        if rows is not None and len(columns["n"]) > rows:
            notes.append(f"These are {rows} of {len(columns['n']):,} rows; to_text() has all.")

        def table(*names: str) -> Part:
            return Part([*keys, *names], list(zip(*map(cells, [*keys, *names]), strict=True)))

        def cells(name: str) -> list[Any]:
            values = columns[name][:rows]
            return [round(value, 3) for value in values] if name in _SHARES else values

        return [table(*DECIDING), *self.cautions, table(*_EXPLAINING), table(*rest), *notes]


def cautions(
    scores: dict[str, Floats], models: tuple[Any, ...], labels: list[Any] | None
) -> tuple[str, ...]:
    """What speaks against SERA's winners. `scores` are indexed by model and group."""
    groups, winner = np.arange(scores["sera"].shape[1]), scores["sera"].argmin(axis=0)
    own = {name: values[winner, groups] for name, values in scores.items()}
    # Leaning lowers SERA, but raises both of the scores that the true mean minimises.
    better = (_LEANING * scores["tw_mse"] < own["tw_mse"]) & (scores["mse"] < own["mse"])
    rival = np.where(better, scores["tw_mse"], np.inf).argmin(axis=0)
    faults = {
        "{name} has the lowest SERA, but only by leaning toward the rare values: {rival} is better "
        "by tw_mse, which leaning cannot improve.": better.any(axis=0),
        "{name} loses to a constant: always predicting the mean has a lower MSE.": (
            own["mse"] > _WORSE * own[MSE_OF_MEAN]
        ),
        "{name} loses to a constant by SERA, as even the true mean can. So do not choose by SERA "
        "alone.": 1 - own["sera_r2"] > _WORSE,
    }
    sentences = []
    for sentence, found in faults.items():
        if found.any():
            g = found.argmax()
            where = (
                ""
                if labels is None
                else f"In {found.sum():,} of {len(labels):,} groups, such as {labels[g]!r}: "
            )
            sentences.append(
                where + sentence.format(name=repr(models[winner[g]]), rival=repr(models[rival[g]]))
            )
    return tuple(sentences)
