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
        return dict(sorted(cast(dict[Any, float], self.curves.sera).items(), key=lambda m: m[1]))

    @shares_docs(Tabular.to_dict)
    def to_dict(self) -> dict[str, list[Any]]:
        """The table as plain lists."""
        rows: list[Any] = [(a, "dominates", b, []) for a, b in self.pairs]
        rows += [(a, "ties with", b, []) for a, b in self.ties]
        rows += [(a, "crosses", b, list(at)) for (a, b), at in self.crossings.items()]
        return transposed(("model", "relation", "other", "at"), rows)

    def _parts(self, rows: int | None) -> list[Part | str]:
        scores = self._by_sera()
        if len(scores) == 1:
            return ["One model only."]
        if len(scores) <= _FEW_MODELS:
            pairs = zip(*self.to_dict().values(), strict=True)
            table = [(a, relation, b, _where(a, b, at)) for a, relation, b, at in pairs]
            return [Part(["model", "", "other", "relevance"], table)]
        pairs_seen, best = set(self.pairs), self.undominated
        better = {b: [a for a in scores if (a, b) in pairs_seen] for b in scores}
        order = [*best, *(name for name in scores if better[name])][:rows]
        return [
            f"Of {len(scores)} models, no other dominates: {', '.join(map(str, best))}.",
            Part(
                ["model", "sera", "dominated by", "best of those"],
                [(name, scores[name], len(better[name]), [*better[name], ""][0]) for name in order],
            ),
        ]


def _where(a: Any, b: Any, at: list[float]) -> str:
    if not at:
        return ""
    more = f" and {len(at) - 3} more up to {at[-1]:.4g}" if len(at) > 3 else ""
    return f"at {', '.join(f'{t:.4g}' for t in at[:3])}{more}; then {(a, b)[len(at) % 2]} leads"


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
    # Always predicting 0 has the targets' own squares as its curve, which sets the rounding.
    names, zero = cases.models.names or ("Model",), np.broadcast_to(0.0, len(cases.trues))
    cases = cases._replace(models=Models((*names, _ZERO), [*cases.models.columns, zero]))
    plan = sera_plan(step, curve=True, norm=False)
    both = cast(SeraResult, sera_result(plan, plan.add(cases), step, True, cases))
    cast(dict[Any, float], both.sera).pop(_ZERO)
    return compare_curves(replace(both, errors=both.errors[:-1]), magnitude=both.errors[-1])


def compare_curves(curves: SeraResult, magnitude: Floats | float = 0.0) -> Dominance:
    result = Dominance([], [], {}, curves)
    named = zip(cast(dict[Any, float], curves.sera), curves.errors, strict=True)
    for (a, ser_a), (b, ser_b) in combinations(named, 2):
        differ = np.flatnonzero(_beyond_rounding(ser_a, ser_b, magnitude))
        a_leads = ser_a[differ] < ser_b[differ]
        changes = differ[1:][a_leads[1:] != a_leads[:-1]]
        if not len(differ):
            result.ties.append((a, b))
        elif len(changes):
            result.crossings[(a, b) if a_leads[0] else (b, a)] = curves.thrs[changes].tolist()
        else:
            result.pairs.append((a, b) if a_leads[0] else (b, a))
    return result


def _beyond_rounding(a: Floats, b: Floats, magnitude: Floats | float) -> Any:
    """Where two SER curves differ by more than their sums and predictions were rounded.

    A prediction near y is only known to eps * |y|. By Cauchy and Schwarz, that moves SER by at
    most 2 * eps * sqrt(SER * sum(y ** 2)).
    """
    low = np.minimum(a, b)
    with np.errstate(invalid="ignore"):
        slack = 1e-12 * low + 2 * np.finfo(float).eps * np.sqrt(low) * np.sqrt(magnitude)
        return np.maximum(a, b) > low + slack
