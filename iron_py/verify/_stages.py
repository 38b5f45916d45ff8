"""R and iron_py side by side, stage by stage."""

import warnings
from collections.abc import Mapping
from datetime import date
from typing import Any

from .._base.alignment import refuse_reordered
from .._base.input import as_floats, finite_vector
from .._base.models import as_models
from .._base.types import Data, Numbers, Predictions
from .._base.warning import RelevanceWarning
from .._relevance.control import Control, PhiControl, as_control
from .._relevance.fit import phi_control
from ._iron import compare_fit, compare_metrics, compare_relevance, compare_sera
from ._ledger import Ledger
from ._report import Verification, own_versions
from ._uba import compare_utility
from ._ubl import compare_resampling
from .r import r
from .tolerances import FUSED

#: Rows times models are limited, because IRon goes over them all at each of 1,001 thresholds.
MAX_CELLS = 20_000_000


def verify(
    trues: Data,
    preds: Predictions | None = None,
    ph: Control | None = None,
    *,
    train: Data | None = None,
    fit_options: Mapping[str, Any] | None = None,
) -> Verification:
    """Compute every stage in R and in iron_py, from the boxplot to SERA, and compare them.

    Where R has uba and UBL, utility scores and resampled sizes are compared too.

    Parameters
    ----------
    trues, preds
        As for `sera`. Without `preds`, only relevance and resampling are compared.
    ph
        A control for both sides to use. By default, each fits its own.
    train
        The target to fit relevance on, and to resample. The default is `trues`.
    fit_options
        Arguments of `phi_control` for that fit, such as `{"extr_type": "high"}`.

    Returns
    -------
    Verification
        Its `ok` says whether all is within tolerance, once listed differences are undone.

    Examples
    --------
    >>> from iron_py.verify import verify
    >>> y = [1, 2, 3, 4, 5, 7, 30]
    >>> verify(y, [2, 3, 4, 5, 6, 8, 28]).ok  # doctest: +SKIP
    True
    """
    refuse_reordered(trues=trues, preds=preds)
    y = finite_vector(trues, "trues")
    options = dict(fit_options or {})
    sample = y if train is None else finite_vector(train, "train")
    models = _models_by_name(preds, len(y))
    if ph is not None and (options or train is not None):
        raise ValueError("train and fit_options have no effect when ph is given. Drop one.")
    if len(y) * len(models) > MAX_CELLS:
        raise ValueError(
            f"Rows times models exceed {MAX_CELLS:,}, which IRon needs too long for. Pass fewer "
            "models, or a sample."
        )

    # These warnings tell of differences from R, which the report's verdicts name anyway.
    with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
        control = phi_control(sample, **options) if ph is None else as_control(ph, "ph")
        r.require("IRon")
        ledger = Ledger(fused=r.is_fused())
        if ph is None:
            control = compare_fit(ledger, sample, control, options)
        compare_relevance(ledger, y, control)
        for name, column in models.items():
            predicted = as_floats(column, "preds")
            compare_sera(ledger, name, y, predicted, control)
            compare_metrics(ledger, name, y, predicted)
            compare_utility(ledger, name, y, predicted, control)
        left_out = compare_resampling(ledger, sample)

    notes = _notes(len(y), control, left_out, fused=ledger.fused)
    return Verification(stages=ledger.stages, versions=own_versions() | r.versions(), notes=notes)


def _models_by_name(preds: Predictions | None, rows: int) -> dict[Any, Numbers]:
    """Each model's predictions, of which none may be missing."""
    if preds is None:
        return {}
    models = as_models(preds, rows)
    models.refuse_missing()
    return dict(zip(models.names or ["Model"], models.columns, strict=True))


def _notes(cases: int, control: PhiControl, left_out: list[str], *, fused: bool) -> list[str]:
    """The report's sentences on what was compared, and what was not."""
    points = ", ".join(f"({value:.9g}, {relevance:g})" for value, relevance, _ in control.points)
    notes = [
        f"On {date.today()}, {cases:,} cases were compared.",
        f"Both sides used these control points, as (value, relevance): {points}.",
        *left_out,
    ]
    if fused:
        notes.append(FUSED)
    return notes
