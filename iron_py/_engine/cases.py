"""The cases to score: targets, predictions, relevance, weights and groups, matched by position."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, get_args

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.groups import Codes
from .._base.input import as_column, refuse_infinite, refuse_missing, same_length
from .._base.models import Models, as_models
from .._base.options import choice
from .._base.types import Data, Floats, NanPolicy, Numbers, Predictions
from .._relevance.control import PhiControl, Relevance, as_relevance
from .._relevance.phi import check_relevance, phi
from .block import Block, Grouping
from .values import Source, Values, source_of_rows

NAN_POLICIES = get_args(NanPolicy.__value__)
_MEND = "Fill them, or pass nan_policy='omit' to drop those rows for all models."


class Cases(NamedTuple):
    """Columns keep the type that they came in, and are widened to float64 a block at a time."""

    trues: Numbers
    models: Models
    relevance: Source
    #: The user's own weights, if any.
    own: Numbers | None = None
    #: The number of each case's label, if there are labels.
    codes: Codes | None = None
    #: The groups to sum apart: for each label in turn, one for each band of relevance.
    groups: list[Any] | None = None
    #: The relevances at which the bands meet.
    bands: Floats | None = None

    def targets(self, rows: slice = slice(None)) -> Values:
        return Values(self.trues[rows], source_of_rows(self.relevance, rows), len(self.trues))

    def blocks(self, rows: slice) -> Iterator[Block]:
        """These rows for each model in turn. What depends on the target alone is shared."""
        true = self.targets(rows)
        own = None if self.own is None else self.own[rows]
        grouping = self._grouping(rows, true)
        # Only a control can say how relevant a prediction is.
        control = self.relevance if isinstance(self.relevance, PhiControl) else None
        for column in self.models.columns:
            pred = Values(column[rows], control, len(column))
            yield Block(true, pred, own, grouping)

    def _grouping(self, rows: slice, true: Values) -> Grouping | None:
        if self.groups is None:
            return None
        if self.codes is None:
            codes = np.zeros(len(true.value), np.intp)
        else:
            codes = self.codes[rows].astype(np.intp)
        if self.bands is not None:
            band = self.bands.searchsorted(true.phi, "right")
            codes = codes * (len(self.bands) + 1) + band
        return Grouping(codes, size=len(self.groups))

    def select(self, rows: Numbers) -> Cases:
        columns = [column[rows] for column in self.models.columns]
        return self._replace(
            trues=self.trues[rows],
            models=Models(self.models.names, columns),
            relevance=source_of_rows(self.relevance, rows),
            own=None if self.own is None else self.own[rows],
            codes=None if self.codes is None else self.codes[rows],
        )

    def refuse_bad_values(self, *, finite: bool = False) -> None:
        """Refuse missing values and infinite targets. `finite` refuses infinite predictions too."""
        refuse_missing(self.trues, "trues", _MEND)
        refuse_infinite(self.trues, "trues")
        self.models.refuse_missing(_MEND)
        if finite:
            for column in self.models.columns:
                refuse_infinite(column, "preds")


def read_cases(
    trues: Data,
    preds: Predictions,
    source: Data | Relevance | None,
    nan_policy: NanPolicy,
    sample_weight: Data | None = None,
    codes: Codes | None = None,
) -> Cases:
    """Check all but the values of trues and preds, which `Plan.add` reads anyway.

    `source` comes from `relevance_source`, or is None for scores that need no relevance.
    """
    ph = source if callable(source) else None
    phi_trues = None if callable(source) else source
    refuse_reordered(trues=trues, preds=preds, phi_trues=phi_trues, sample_weight=sample_weight)
    y = as_column(trues, "trues")
    relevance = _optional_column(phi_trues, "phi_trues", len(y))
    own = _optional_column(sample_weight, "sample_weight", len(y))
    cases = Cases(y, as_models(preds, len(y)), relevance, own, codes)
    if choice(nan_policy, "nan_policy", NAN_POLICIES) == "omit":
        cases = _without_incomplete(cases)

    if isinstance(cases.relevance, np.ndarray):
        check_phi_trues(cases.relevance, _MEND)
    elif isinstance(ph, PhiControl):
        cases = cases._replace(relevance=ph)
    elif ph is not None:
        # A user's function is called once, and only on targets that have been checked.
        cases.refuse_bad_values()
        cases = cases._replace(relevance=phi(cases.trues, ph))
    return _without_weightless(cases)


def _optional_column(values: Any, name: str, rows: int) -> Numbers | None:
    if values is None:
        return None
    return same_length(as_column(values, name), name, rows)


def _without_incomplete(cases: Cases) -> Cases:
    incomplete = np.isnan(cases.trues)
    for column in (*cases.models.columns, cases.relevance, cases.own):
        if isinstance(column, np.ndarray):
            incomplete |= np.isnan(column)
    return cases.select(~incomplete) if incomplete.any() else cases


def _without_weightless(cases: Cases) -> Cases:
    """Check the weights. A case of weight 0 counts for nothing, even if its error is infinite."""
    if cases.own is None:
        return cases
    refuse_missing(cases.own, "sample_weight", _MEND)
    refuse_infinite(cases.own, "sample_weight")
    least = cases.own.min(initial=1)
    refuse_negative_weight(least)
    if least > 0:
        return cases
    cases.refuse_bad_values()  # No weight excuses a missing value.
    return cases.select(cases.own > 0)


def check_phi_trues(relevance: Numbers, missing: str = "Drop or fill those rows.") -> None:
    check_relevance(relevance, "phi_trues", missing, "Rescale it, or pass the control as ph=...")


def refuse_negative_weight(least: float) -> None:
    if least < 0:
        raise ValueError("sample_weight has negative weights. Pass weights of 0 or more.")


def relevance_source(phi_trues: Data | Relevance | None, ph: Relevance | None) -> Any:
    """Each case's relevance if that is given, as in IRon, or else the control or function."""
    if callable(phi_trues) or isinstance(phi_trues, Mapping):
        # The caller gave a control in third place, where IRon has phi_trues.
        if ph is not None:
            raise ValueError(
                "A control or function in place of phi_trues is ph, but ph is given too. Pass one, "
                "and later arguments by name."
            )
        return as_relevance(phi_trues, "ph")
    if phi_trues is not None:
        return phi_trues
    if ph is None:
        raise ValueError("Relevance is missing. Pass ph=phi_control(y_train), or phi_trues.")
    return as_relevance(ph, "ph")


def refuse_no_cases(rows: int) -> None:
    if not rows:
        raise ValueError(
            "The input is empty, or no row is complete and has a weight. Pass at least one case."
        )
