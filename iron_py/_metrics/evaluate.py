"""The leaderboard: every score, for each model and group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product, repeat
from typing import Any

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.groups import Groups, encode
from .._base.input import as_column, as_floats, as_vector, refuse_infinite
from .._base.options import number
from .._base.table import Part, Tabular
from .._base.types import Array, Data, Floats, Labels, NanPolicy, Predictions, Table
from .._relevance.control import PhiControl, Relevance
from . import definition
from .bumps import relevance_bumps
from .cases import Cases, read_cases
from .moments import mean_absolute_error, mean_squared_deviation, standard_metrics
from .passes import add_sera, weights_of
from .steps import DEFAULT_STEP, checked_step
from .utility import Utilities, event_scores, utilities

#: The printout's two tables, each narrow enough for a terminal.
_PRINTED: tuple[tuple[str, ...], ...] = (
    ("n", "rare", "sera", "sera_r2", "weighted_rmse", "weighted_mae", "precision", "recall", "f"),
    ("mae", "mse", "rmse", "corr", "bias", "variance"),
)
_SHARES = ("sera_r2", "precision", "recall", "f", "corr", "zero_share")
#: From this share of a SERA up, tables and plots say that cases of no relevance make it.
NOTABLE_ZERO_SHARE = 0.2
MAX_TABLE_ROWS = 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Tabular):
    """The table that `evaluate` gives, with the best model of each group first.

    Attributes
    ----------
    columns
        Each column as a list, by name; `evaluate` lists them.
    """

    columns: dict[str, list[Any]]

    def to_dict(self) -> dict[str, list[Any]]:
        """The table as plain lists.

        Returns
        -------
        dict
            A copy of `columns`.
        """
        return {name: list(values) for name, values in self.columns.items()}

    def _parts(self, rows: int | None) -> list[Part | str]:
        columns, notes = self.columns, []
        keys = [k for k in ("group", "band", "model") if any(v is not None for v in columns[k])]
        standard = _PRINTED[1]
        if any(share >= NOTABLE_ZERO_SHARE for share in columns["zero_share"]):
            standard += ("zero_share", "exact_sera")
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

        return [table([*keys, *_PRINTED[0]]), table([*keys, *standard]), *notes]


def evaluate(
    trues: Data,
    preds: Predictions,
    ph: Relevance,
    *,
    by: Labels | Table | None = None,
    bands: Data | None = None,
    sample_weight: Data | None = None,
    step: float | None = DEFAULT_STEP,
    threshold: float = 1,
    beta: float = 1,
    p: float = 0.5,
    tolerance: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> Evaluation:
    r"""Score each model in every way, on all cases or on each group.

    SERA is a sum, so it grows with a group's size and with its share of rare cases. To compare
    groups, use the errors under SERA's weights $w$:

    $$\text{weighted RMSE} = \sqrt{\frac{\sum w\,(\hat y - y)^2}{\sum w}}, \qquad
    \text{weighted MAE} = \frac{\sum w\,|\hat y - y|}{\sum w}.$$

    Parameters
    ----------
    trues, preds, ph, sample_weight, step, nan_policy
        As for `sera`. `sample_weight` weighs every score.
    by
        A label for each case, such as its station or fold, or several columns of labels. Groups
        come in order of first appearance.
    bands
        Relevance cut-offs, such as `[0.5, 1]`, at which to split each group's cases.
    threshold, beta, p, tolerance
        As for `utility_scores`. A case is rare from `threshold` up.

    Returns
    -------
    Evaluation
        A row for each group, band and model. Its columns are "model", "group", "band", "n",
        "rare", "sera", "sera_r2", "weighted_rmse", "weighted_mae", "precision", "recall", "f",
        "mae", "mse", "rmse", "corr", "bias" and "variance"; and "zero_share" and "exact_sera",
        which are the share of SERA from cases below the first cut-off above 0, and SERA under
        `step=None`. Precision and recall are 0 without events, as in `utility_scores`, and NaN if
        `ph` has no control points or needs a `tolerance`. Any other undefined score is NaN.

    Examples
    --------
    >>> from iron_py import evaluate, phi_control
    >>> y = [1, 2, 3, 4, 5, 7, 30]
    >>> table = evaluate(y, [2, 3, 4, 5, 6, 8, 28], phi_control(y), by=list("aabbbbb")).to_dict()
    >>> table["group"], table["n"], table["mse"]
    (['a', 'b'], [2, 5], [1.0, 1.6])
    """
    step, threshold = checked_step(step), number(threshold, "threshold", 0, 1)
    beta, p = number(beta, "beta", 0), number(p, "p", 0, 1)
    refuse_reordered(trues=trues, preds=preds, by=by, sample_weight=sample_weight)
    codes, levels = (
        (None, [None]) if by is None else encode(by, "by", len(as_column(trues, "trues")))
    )
    cases = read_cases(trues, preds, None, ph, nan_policy, sample_weight, codes)
    add_sera(cases, step).checked()  # which refuses what cannot be scored
    for column in cases.models.columns:
        refuse_infinite(column, "preds")
    y, relevance = as_floats(cases.trues, "trues"), cases.phi()
    groups, keys = _groups(cases, relevance, levels, bands)
    counts = replace(groups, weights=None)
    weighted = groups.times(weights_of(cases._replace(own=None), step))
    spread = mean_squared_deviation(y, weighted)
    shared = {"n": counts.size, "rare": counts.total(lambda block: relevance[block] >= threshold)}

    def of_model(preds: Floats, utility: Utilities | None) -> dict[str, Array]:
        def squares(block: slice) -> Floats:
            return definition.squared_errors(y[block], preds[block])

        sera = weighted.total(squares)
        at_zero = weighted.total(lambda block: (relevance[block] < (step or 0)) * squares(block))
        return {
            "sera": sera,
            "sera_r2": 1 - sera / weighted.size / np.where(spread, spread, np.nan),
            "weighted_rmse": np.sqrt(sera / weighted.size),
            "weighted_mae": mean_absolute_error(y, preds, weighted),
            **event_scores(utility, groups, threshold, beta),
            **standard_metrics(y, preds, groups),
            "zero_share": at_zero / np.where(sera, sera, 1),
            "exact_sera": groups.total(
                lambda b: definition.weight(relevance[b], None) * squares(b)
            ),
        }

    control, found = cases.relevance, repeat(None)
    if (
        isinstance(control, PhiControl)
        and not relevance_bumps(control, False, tolerance).lack_tolerance
    ):
        found = utilities(cases, p=p, tolerance=tolerance, relevance=relevance)  # type: ignore[assignment]
    scores = [
        of_model(as_floats(c, "preds"), u)
        for c, u in zip(cases.models.columns, found, strict=False)
    ]
    return _ranked(cases.models.names or ("Model",), keys, shared, scores)


def _groups(
    cases: Cases, relevance: Floats, levels: list[Any], bands: Data | None
) -> tuple[Groups, list[tuple[Any, str | None]]]:
    """The groups to score, and each one's label and band."""
    codes, names = cases.codes, list[str | None]([None])
    if bands is not None:
        cuts = np.unique([number(t, "Each of bands", 0, 1) for t in as_vector(bands, "bands")])
        edges = [0, *(cuts := cuts[cuts > 0])]
        names = [*(f"[{a:g}, {b:g})" for a, b in pairwise(edges)), f"[{edges[-1]:g}, 1]"]
        codes = cuts.searchsorted(relevance, "right") + (0 if codes is None else codes * len(names))
    if (rows := len(levels) * len(names) * len(cases.models.columns)) > MAX_TABLE_ROWS:
        raise ValueError(
            f"by has {len(levels):,} groups, which gives a table of {rows:,} rows. The limit is "
            f"{MAX_TABLE_ROWS:,}. Is it a column of identifiers? Pass coarser labels."
        )
    keys = list(product(levels, names))
    codes = None if codes is None else codes.astype(np.intp)  # or each sum would convert them
    return Groups(len(relevance), cases.own, codes, len(keys)), keys


def _ranked(
    models: tuple[Any, ...],
    keys: list[tuple[Any, str | None]],
    counts: dict[str, Array],
    scores: list[dict[str, Array]],
) -> Evaluation:
    """The rows of the groups that have cases, each with its models by SERA."""
    filled = np.flatnonzero(np.atleast_1d(counts["n"]) > 0)
    grids = {name: np.column_stack([own[name] for own in scores]) for name in scores[0]}
    group, model = filled.repeat(len(models)), grids["sera"][filled].argsort(kind="stable").ravel()
    return Evaluation(
        {
            "model": [models[k] for k in model.tolist()],
            "group": [keys[g][0] for g in group.tolist()],
            "band": [keys[g][1] for g in group.tolist()],
            **{name: np.atleast_1d(n)[group].astype(int).tolist() for name, n in counts.items()},
            **{name: grid[group, model].tolist() for name, grid in grids.items()},
        }
    )
