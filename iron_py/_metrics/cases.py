"""The cases to score: targets, predictions and relevance, matched by position."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple, cast, get_args

import numpy as np
from numpy.typing import NDArray

from .._base.alignment import refuse_reordered
from .._base.blocks import floats_in
from .._base.groups import Codes
from .._base.input import (
    as_column,
    as_floats,
    refuse_infinite,
    refuse_missing,
    same_length,
)
from .._base.models import Models, as_models
from .._base.options import choice
from .._base.types import Data, Floats, NanPolicy, Numbers, Predictions
from .._relevance.control import PhiControl, Relevance, as_relevance
from .._relevance.phi import check_relevance, phi
from . import definition

NAN_POLICIES = get_args(NanPolicy)
_MEND = "Fill them, or pass nan_policy='omit' to drop those rows for all models."


class Cases(NamedTuple):
    """Columns keep the type that they came in; `floats_in` widens a block at a time."""

    trues: Numbers
    models: Models
    relevance: PhiControl | Numbers
    #: The user's own weights, if any.
    own: Numbers | None = None
    #: The number of each case's group, if there are groups.
    codes: Codes | None = None

    def phi(self) -> Floats:
        if isinstance(self.relevance, PhiControl):
            self.refuse_bad_values()
            return phi(self.trues, self.relevance)
        return as_floats(self.relevance, "phi_trues")

    def squares(self, column: Numbers, block: slice = slice(None)) -> Floats:
        """A model's squared errors, times the cases' own weights."""
        squares = definition.squared_errors(floats_in(self.trues, block), floats_in(column, block))
        return squares if self.own is None else squares * self.own[block]

    def select(self, rows: NDArray[Any]) -> "Cases":
        return Cases(
            self.trues[rows],
            Models(self.models.names, [column[rows] for column in self.models.columns]),
            self.relevance if callable(self.relevance) else self.relevance[rows],
            None if self.own is None else self.own[rows],
            None if self.codes is None else self.codes[rows],
        )

    def refuse_bad_values(self) -> None:
        refuse_missing(self.trues, "trues", _MEND)
        refuse_infinite(self.trues, "trues")
        self.models.refuse_missing(_MEND)


def read_cases(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | None,
    ph: Relevance | None,
    nan_policy: NanPolicy,
    sample_weight: Data | None = None,
    codes: Codes | None = None,
) -> Cases:
    """Check all but the values of trues and preds, which the pass reads anyway."""
    refuse_reordered(trues=trues, preds=preds, phi_trues=phi_trues, sample_weight=sample_weight)
    y = as_column(trues, "trues")
    models, source = as_models(preds, len(y)), relevance_source(phi_trues, ph)
    if not callable(source):
        source = same_length(as_column(source, "phi_trues"), "phi_trues", len(y))
    cases = Cases(y, models, source, codes=codes)
    if sample_weight is not None:
        own = same_length(as_column(sample_weight, "sample_weight"), "sample_weight", len(y))
        cases = cases._replace(own=own)
    if nan_policy != "raise" and choice(nan_policy, "nan_policy", NAN_POLICIES):
        columns = [c for c in (y, *models.columns, source, cases.own) if isinstance(c, np.ndarray)]
        gaps = reduce(np.logical_or, map(np.isnan, columns))
        cases = cases.select(~gaps) if gaps.any() else cases
    if not callable(source):
        check_phi_trues(cast(Numbers, cases.relevance), _MEND)
    elif not isinstance(source, PhiControl):
        cases.refuse_bad_values()
        cases = cases._replace(relevance=phi(cases.trues, source))
    if cases.own is not None:
        cases = _without_weightless(cases, cases.own)
    return cases


def check_phi_trues(relevance: Numbers, missing: str = "Drop or fill those rows.") -> None:
    check_relevance(relevance, "phi_trues", missing, "Rescale it, or pass the control as ph=...")


def _without_weightless(cases: Cases, own: Numbers) -> Cases:
    """A case of weight 0 counts for nothing, even if its error is infinite."""
    refuse_missing(own, "sample_weight", _MEND)
    refuse_infinite(own, "sample_weight")
    if (least := own.min(initial=1)) < 0:
        raise ValueError("sample_weight has negative weights. Pass weights of 0 or more.")
    if least:
        return cases
    cases.refuse_bad_values()
    return cases.select(own > 0)


def relevance_source(phi_trues: Data | None, ph: Relevance | None) -> Any:
    """`phi_trues` if given, as in IRon, or else the control or function."""
    if phi_trues is None:
        if ph is None:
            raise ValueError("Relevance is missing. Pass ph=phi_control(y_train), or phi_trues.")
        return as_relevance(ph, "ph")
    if callable(phi_trues) or isinstance(phi_trues, Mapping):
        raise ValueError(
            "phi_trues takes a relevance for each case, not a function. Pass it as ph=..."
        )
    return phi_trues


def refuse_no_cases(rows: int) -> None:
    if not rows:
        raise ValueError(
            "trues is empty, or no row is complete and has a weight. Pass at least one case."
        )
