"""The cases to score: targets, predictions and relevance, matched by position."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ._control import Control, PhiControl, as_control
from ._input import (
    Data,
    Floats,
    Models,
    as_models,
    as_vector,
    choice,
    refuse_infinite,
    refuse_missing,
    same_length,
    warn_if_reordered,
)
from ._relevance import phi
from ._warning import warn

NAN_POLICIES = ("raise", "omit")
#: How far past 0 or 1 rounding may take a relevance, also in float32.
_ROUNDING = 1e-6


class Cases(NamedTuple):
    trues: Floats
    models: Models
    relevance: PhiControl | Floats

    def phi(self) -> Floats:
        if isinstance(self.relevance, PhiControl):
            self.refuse_bad_values()
            return phi(self.trues, self.relevance)
        return self.relevance

    def any_relevant(self) -> bool:
        # The first rows nearly always settle it.
        first = self.trues[:64]
        if isinstance(self.relevance, PhiControl):
            return any(phi(y, self.relevance).any() for y in (first, self.trues))
        return bool(self.relevance.any())

    def refuse_bad_values(self) -> None:
        mend = "Fill them, or pass nan_policy='omit' to drop those rows for all models."
        refuse_missing(self.trues, "trues", mend)
        refuse_infinite(self.trues, "trues")
        self.models.refuse_missing(mend)
        if not isinstance(self.relevance, PhiControl):
            refuse_missing(self.relevance, "phi_trues", mend)


def read_cases(
    trues: Data, preds: Data, phi_trues: Data, ph: Control | None, nan_policy: str
) -> Cases:
    """Check types and lengths. Bad values are left for the pass that reads them anyway."""
    warn_if_reordered(trues=trues, preds=preds, phi_trues=phi_trues)
    trues = as_vector(trues, "trues")
    models = as_models(preds, len(trues), keep_float32=True)
    relevance = relevance_source(phi_trues, ph)
    if not isinstance(relevance, PhiControl):
        relevance = same_length(as_vector(relevance, "phi_trues"), "phi_trues", len(trues))
    if nan_policy != "raise" and choice(nan_policy, "nan_policy", NAN_POLICIES):
        keep = ~np.isnan(trues)
        for column in [*models.columns, relevance]:
            if not isinstance(column, PhiControl):
                keep &= ~np.isnan(column)
        if not keep.all():
            trues, models = trues[keep], Models(models.names, [c[keep] for c in models.columns])
            relevance = relevance if isinstance(relevance, PhiControl) else relevance[keep]
    if not isinstance(relevance, PhiControl):
        _refuse_outside_unit_range(relevance)
    return Cases(trues, models, relevance)


def _refuse_outside_unit_range(relevance: Floats) -> None:
    low, high = np.fmin.reduce(relevance, initial=1), np.fmax.reduce(relevance, initial=0)
    if low < -_ROUNDING or high > 1 + _ROUNDING:
        raise ValueError(
            f"phi_trues must lie from 0 to 1, but runs from {low:g} to {high:g}. Rescale it, or "
            "pass the control as ph=..."
        )


def relevance_source(phi_trues: Data, ph: Control | None) -> PhiControl | Data:
    """`phi_trues` if given, as in IRon, or else the control."""
    if phi_trues is None:
        if ph is None:
            raise ValueError("Relevance is missing. Pass ph=phi_control(y_train), or phi_trues.")
        return as_control(ph, "ph")
    if isinstance(phi_trues, PhiControl | Mapping):
        raise ValueError(
            "phi_trues takes a relevance for each case, but got a control. Pass it as ph=..."
        )
    return phi_trues


def refuse_no_cases(rows: int) -> None:
    if not rows:
        raise ValueError("trues is empty, or no row is complete. Pass at least one case to score.")


def warn_of_no_relevance() -> None:
    warn(
        "Every case has relevance 0, so the score says nothing about rare values. Is the control "
        "in the units of trues? After a transform such as log, fit it on the transformed target."
    )
