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
)
from ._relevance import phi

NAN_POLICIES = ("raise", "omit")


class Cases(NamedTuple):
    trues: Floats
    models: Models
    relevance: PhiControl | Floats

    def phi(self) -> Floats:
        if isinstance(self.relevance, PhiControl):
            self.refuse_bad_values()
            return phi(self.trues, self.relevance)
        return self.relevance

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
    return Cases(trues, models, relevance)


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
