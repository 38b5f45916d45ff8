"""Which models are better at every relevance cut-off, and where the others cross."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, cast

import numpy as np

from .._base.docs import shares_docs
from .._base.models import Models
from .._base.table import Part, Tabular, transposed
from .._base.types import Data, Floats, NanPolicy, Predictions
from .._engine.cases import read_cases, relevance_source
from .._relevance.control import Relevance
from .curves import SeraResult, sera_plan, sera_result
from .options import DEFAULT_STEP, PAPER, SCORE_DOCS, checked_step

#: Among more models than this, the printout has a row for each model, not for each pair.
_FEW_MODELS = 5
#: A name that no model of the user's has.
_ZERO = object()
#: The printout lists this many of the cut-offs at which two curves cross.
_CROSSINGS_SHOWN = 3
#: A generous bound on the rounding of a long sum, as a share of it.
_ROUNDING_OF_SUMS = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Dominance(Tabular):
    """How each pair of SER curves compares. It prints as a table, and becomes a data frame.

    That has a row for each pair: "model", "relation", "other" and "at", where they cross.

    Attributes
    ----------
    pairs
        `(better, worse)` names: SER is no higher at every cut-off, and lower at some.
    ties
        Pairs whose curves are equal but for rounding.
    crossings
        For each other pair, the cut-offs at which the lead changes. The key's first name leads
        below the first of them.
    curves
        The `SeraResult` that was compared.
    """

    pairs: list[tuple[Any, Any]]
    ties: list[tuple[Any, Any]]
    crossings: dict[tuple[Any, Any], list[float]]
    curves: SeraResult

    @property
    def undominated(self) -> list[Any]:
        """The models that no other dominates, from the lowest SERA up."""
        beaten = {worse for _, worse in self.pairs}
        return [name for name in self._by_sera() if name not in beaten]

    def _by_sera(self) -> dict[Any, float]:
        scores = cast(dict[Any, float], self.curves.sera)
        return {name: scores[name] for name in sorted(scores, key=scores.__getitem__)}

    @shares_docs(Tabular.to_dict)
    def to_dict(self) -> dict[str, list[Any]]:
        """The table as plain lists."""
        rows: list[Any] = [(a, "dominates", b, []) for a, b in self.pairs]
        rows += [(a, "ties with", b, []) for a, b in self.ties]
        rows += [(a, "crosses", b, list(at)) for (a, b), at in self.crossings.items()]
        return transposed(("model", "relation", "other", "at"), rows)

    def _parts(self, rows: int | None) -> list[Part | str]:
        models = len(self._by_sera())
        if models == 1:
            return ["One model only."]
        if models <= _FEW_MODELS:
            return [self._by_pair()]
        best = ", ".join(map(str, self.undominated))
        return [f"Of {models} models, no other dominates: {best}.", self._by_model(rows)]

    def _by_pair(self) -> Part:
        table = []
        for model, relation, other, at in zip(*self.to_dict().values(), strict=True):
            table.append((model, relation, other, _crossings_in_words(model, other, at)))
        return Part(["model", "", "other", "relevance"], table)

    def _by_model(self, rows: int | None) -> Part:
        scores = self._by_sera()
        pairs = set(self.pairs)
        undominated = self.undominated
        dominated = [name for name in scores if name not in undominated]
        table = []
        for name in [*undominated, *dominated][:rows]:
            better = [other for other in scores if (other, name) in pairs]
            table.append((name, scores[name], len(better), better[0] if better else ""))
        return Part(["model", "sera", "dominated by", "best of those"], table)


def _crossings_in_words(first_leader: Any, other: Any, at: list[float]) -> str:
    if not at:
        return ""
    places = ", ".join(f"{cutoff:.4g}" for cutoff in at[:_CROSSINGS_SHOWN])
    if len(at) > _CROSSINGS_SHOWN:
        places += f" and {len(at) - _CROSSINGS_SHOWN} more up to {at[-1]:.4g}"
    # The lead changes at each crossing.
    last_leader = other if len(at) % 2 else first_leader
    return f"at {places}; then {last_leader} leads"


@shares_docs(SCORE_DOCS, PAPER)
def dominance(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | Relevance | None = None,
    ph: Relevance | None = None,
    *,
    step: float | None = DEFAULT_STEP,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Dominance:
    r"""Compare the SER curves of every pair of models.

    Model $A$ dominates model $B$ if

    $$\mathrm{SER}_t(A) \le \mathrm{SER}_t(B)$$

    at every cut-off $t$, and strictly at some. Values that differ only by rounding are equal.

    Returns
    -------
    Dominance
        Each pair as a dominance, a tie or a crossing.

    Examples
    --------
    >>> from iron_py import dominance
    >>> models = {"a": [1, 2, 8], "b": [3, 2, 9], "c": [4, 2, 7]}
    >>> dominance([1, 2, 9], models, phi_trues=[0.25, 0.5, 1])
    model             other  relevance
    a      dominates  c
    b      dominates  c
    a      crosses    b      at 0.251; then b leads
    """
    step = checked_step(step)
    cases = read_cases(trues, preds, relevance_source(phi_trues, ph), nan_policy, sample_weight)
    cases.refuse_bad_values()
    # Rounding grows with the targets' own squares. Those are the curve of a model that always
    # predicts 0, so that model is scored along with the others.
    names = (*(cases.models.names or ("Model",)), _ZERO)
    columns = [*cases.models.columns, np.broadcast_to(0.0, len(cases.trues))]
    cases = cases._replace(models=Models(names, columns))
    plan = sera_plan(step, curve=True, norm=False)
    with_zero = cast(SeraResult, sera_result(plan, plan.add(cases), step, curve=True, cases=cases))

    scores = dict(cast(dict[Any, float], with_zero.sera))
    del scores[_ZERO]
    curves = replace(with_zero, sera=scores, errors=with_zero.errors[:-1])
    return compare_curves(curves, magnitude=with_zero.errors[-1])


def compare_curves(curves: SeraResult, magnitude: Floats | float = 0.0) -> Dominance:
    """`magnitude` is the sum of the squared targets at each cut-off, if that is known."""
    result = Dominance(pairs=[], ties=[], crossings={}, curves=curves)
    named = zip(cast(dict[Any, float], curves.sera), curves.errors, strict=True)
    for (a, ser_a), (b, ser_b) in combinations(named, 2):
        differing = np.flatnonzero(_beyond_rounding(ser_a, ser_b, magnitude))
        if not len(differing):
            result.ties.append((a, b))
            continue
        a_leads = ser_a[differing] < ser_b[differing]
        first_leader_first = (a, b) if a_leads[0] else (b, a)
        lead_changes = differing[1:][a_leads[1:] != a_leads[:-1]]
        if len(lead_changes):
            result.crossings[first_leader_first] = curves.thrs[lead_changes].tolist()
        else:
            result.pairs.append(first_leader_first)
    return result


def _beyond_rounding(a: Floats, b: Floats, magnitude: Floats | float) -> Any:
    """Where two SER curves differ by more than their sums and predictions were rounded.

    A prediction near y is only known to eps * |y|. By Cauchy and Schwarz, that moves SER by at
    most 2 * eps * sqrt(SER * sum(y ** 2)).
    """
    low = np.minimum(a, b)
    with np.errstate(invalid="ignore"):
        of_predictions = 2 * np.finfo(float).eps * np.sqrt(low) * np.sqrt(magnitude)
        slack = _ROUNDING_OF_SUMS * low + of_predictions
        return np.maximum(a, b) > low + slack
