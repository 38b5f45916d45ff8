"""The cases to score: targets, predictions, relevance, weights and groups, matched by position."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, reduce
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from .._base.alignment import refuse_reordered
from .._base.groups import Codes
from .._base.input import as_column, refuse_infinite, refuse_missing, same_length
from .._base.models import Models, as_models
from .._base.options import choice
from .._base.types import Data, Floats, NanPolicy, Numbers, Predictions
from .._relevance.control import PhiControl, Relevance, as_relevance
from .._relevance.phi import check_relevance, phi
from .._scores.score import Staircase
from .block import Block, Values

NAN_POLICIES = get_args(NanPolicy)
_MEND = "Fill them, or pass nan_policy='omit' to drop those rows for all models."


class Cases(NamedTuple):
    """Columns keep the type that they came in, and are widened a block at a time."""

    trues: Numbers
    models: Models
    #: A control, or each case's relevance, or None for scores that need none.
    relevance: PhiControl | Numbers | None
    #: The user's own weights, if any.
    own: Numbers | None = None
    #: The number of each case's label, if there are labels.
    codes: Codes | None = None
    #: The groups to sum apart: for each label in turn, one for each band of relevance.
    groups: list[Any] | None = None
    #: The relevances at which the bands meet.
    bands: Floats | None = None

    def targets(self, rows: slice = slice(None)) -> Values:
        source = self.relevance[rows] if isinstance(self.relevance, np.ndarray) else self.relevance
        return Values(self.trues[rows], source, len(self.trues))

    def blocks(self, rows: slice) -> Iterator[Block]:
        """These rows for each model in turn. What depends on the target alone is shared."""
        true, own = self.targets(rows), None if self.own is None else self.own[rows]
        codes: Any = None if self.codes is None else self.codes[rows].astype(np.intp)
        if self.bands is not None:
            first = 0 if codes is None else codes * (len(self.bands) + 1)
            codes = first + self.bands.searchsorted(true.phi, "right")
        control = self.relevance if isinstance(self.relevance, PhiControl) else None
        for column in self.models.columns:
            pred = Values(column[rows], control, len(column))
            yield Block(true, pred, own, codes, count=len(self.groups or ()))

    def shows_relevance(self, block: Block) -> bool:
        """Whether a summed block holds a relevant case. What it has computed usually tells."""
        for (staircase, parameter), found in block.true.known.items():
            if len(found) and found[found.argmax()] > _at_zero(staircase, parameter):
                return True
        return self.relevance is None or bool((block.true.phi > 0).any())

    def select(self, rows: NDArray[Any]) -> "Cases":
        def part(column: Any) -> Any:
            return column[rows] if isinstance(column, np.ndarray) else column

        models = Models(self.models.names, list(map(part, self.models.columns)))
        return Cases(part(self.trues), models, *map(part, (self.relevance, self.own, self.codes)))

    def refuse_bad_values(self, finite: bool = False) -> None:
        """`finite` also refuses infinite predictions."""
        refuse_missing(self.trues, "trues", _MEND)
        refuse_infinite(self.trues, "trues")
        self.models.refuse_missing(_MEND)
        for column in self.models.columns if finite else ():
            refuse_infinite(column, "preds")


@lru_cache
def _at_zero(staircase: Staircase, parameter: Any) -> float:
    return staircase(np.zeros(1), parameter).item()


def read_cases(
    trues: Data,
    preds: Predictions,
    source: Any,
    nan_policy: NanPolicy,
    sample_weight: Data | None = None,
    codes: Codes | None = None,
) -> Cases:
    """Check all but the values of trues and preds, which the pass reads anyway.

    `source` comes from `relevance_source`, or is None for scores that need no relevance.
    """
    given = None if callable(source) else source
    refuse_reordered(trues=trues, preds=preds, phi_trues=given, sample_weight=sample_weight)
    y, own = as_column(trues, "trues"), None
    if given is not None:
        source = same_length(as_column(given, "phi_trues"), "phi_trues", len(y))
    if sample_weight is not None:
        own = same_length(as_column(sample_weight, "sample_weight"), "sample_weight", len(y))
    cases = Cases(y, as_models(preds, len(y)), source, own, codes)
    if nan_policy != "raise" and choice(nan_policy, "nan_policy", NAN_POLICIES):
        columns = [c for c in (y, *cases.models.columns, source, own) if isinstance(c, np.ndarray)]
        gaps = reduce(np.logical_or, map(np.isnan, columns))
        cases = cases.select(~gaps) if gaps.any() else cases
    if isinstance(cases.relevance, np.ndarray):
        check_phi_trues(cases.relevance, _MEND)
    elif not isinstance(source, PhiControl | None):
        cases.refuse_bad_values()
        cases = cases._replace(relevance=phi(cases.trues, source))
    return cases if cases.own is None else _without_weightless(cases, cases.own)


def check_phi_trues(relevance: Numbers, missing: str = "Drop or fill those rows.") -> None:
    check_relevance(relevance, "phi_trues", missing, "Rescale it, or pass the control as ph=...")


def refuse_negative_weight(least: float) -> None:
    if least < 0:
        raise ValueError("sample_weight has negative weights. Pass weights of 0 or more.")


def _without_weightless(cases: Cases, own: Numbers) -> Cases:
    """A case of weight 0 counts for nothing, even if its error is infinite."""
    refuse_missing(own, "sample_weight", _MEND)
    refuse_infinite(own, "sample_weight")
    refuse_negative_weight(least := own.min(initial=1))
    if least:
        return cases
    cases.refuse_bad_values()
    return cases.select(own > 0)


def relevance_source(phi_trues: Data | Relevance | None, ph: Relevance | None) -> Any:
    """Each case's relevance if that is given, as in IRon, or else the control or function."""
    if callable(phi_trues) or isinstance(phi_trues, Mapping):  # which is ph, in third place
        if ph is not None:
            raise ValueError(
                "A control or function in place of phi_trues is ph, but ph is given too. Pass one, "
                "and later arguments by name."
            )
        phi_trues, ph = None, phi_trues
    if phi_trues is None and ph is None:
        raise ValueError("Relevance is missing. Pass ph=phi_control(y_train), or phi_trues.")
    return as_relevance(ph, "ph") if phi_trues is None else phi_trues


def refuse_no_cases(rows: int) -> None:
    if not rows:
        raise ValueError(
            "The input is empty, or no row is complete and has a weight. Pass at least one case."
        )
