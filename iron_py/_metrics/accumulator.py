"""SERA over data that arrives in batches."""

from threading import Lock
from typing import Any, Literal, Self, cast, overload

import numpy as np

from .._base.options import flag
from .._base.pickling import Public
from .._base.types import Data, NanPolicy, Predictions, Scores
from .._relevance.control import Relevance, as_relevance
from .cases import read_cases, refuse_no_cases
from .passes import add_sera
from .steps import DEFAULT_STEP, checked_step, cutoffs
from .totals import SeraResult, Totals, from_the_top

#: Threads score their batches side by side, and only take turns to add them.
_MERGING = Lock()


class SeraAccumulator:
    """SERA and its curve over any number of batches, in constant memory.

    Accumulators with the same control and step merge with `a + b` or `sum`, and they pickle.
    Several threads may update one.

    Parameters
    ----------
    ph, step
        As for `sera`. With `step=None` there is the exact integral, but no curve.

    Attributes
    ----------
    ph, step
        The relevance function, and the spacing of the cut-offs.

    Examples
    --------
    >>> from iron_py import SeraAccumulator, phi_control
    >>> ph = phi_control([1, 2, 3, 4, 5, 7, 30])
    >>> first = SeraAccumulator(ph).update([1, 2, 3], [2, 3, 4])
    >>> second = SeraAccumulator(ph).update([4, 5, 7, 30], [5, 6, 8, 31])
    >>> round((first + second).result(), 3)
    2.387
    """

    def __init__(self, ph: Relevance, *, step: float | None = DEFAULT_STEP) -> None:
        self.ph, self.step = as_relevance(ph, "ph"), checked_step(step)
        if step is not None:
            cutoffs(step)  # refuses a curve too long to keep
        self._totals: Totals | None = None

    @property
    def rows(self) -> int:
        """The number of cases so far."""
        return self._totals.rows if self._totals else 0

    def update(
        self,
        trues: Data,
        preds: Predictions,
        *,
        nan_policy: NanPolicy = "raise",
        sample_weight: Data | None = None,
    ) -> Self:
        """Add a batch. A refused batch changes nothing.

        Parameters
        ----------
        trues, preds, nan_policy, sample_weight
            As for `sera`. Every batch must have the same models.

        Returns
        -------
        SeraAccumulator
            This one.
        """
        cases = read_cases(trues, preds, None, self.ph, nan_policy, sample_weight)
        return self._merge(add_sera(cases, self.step, curve=self.step is not None))

    @overload
    def result(self, *, return_err: Literal[False] = ...) -> Scores: ...
    @overload
    def result(self, *, return_err: Literal[True]) -> SeraResult: ...
    def result(self, *, return_err: bool = False) -> Scores | SeraResult:
        """SERA of all the batches together.

        Parameters
        ----------
        return_err
            Return a `SeraResult`, which also holds the curves.

        Returns
        -------
        float, dict or SeraResult
            As for `sera`.
        """
        refuse_no_cases(self.rows)
        totals = cast(Totals, self._totals)
        if not flag(return_err, "return_err"):
            return totals.by_name()
        return totals._replace(cutoffs=cutoffs(self.step)).with_curves(self.step)

    def _merge(self, totals: Totals) -> Self:
        with _MERGING:
            self._totals = self._totals.merge(totals) if self._totals else totals
        return self

    def __add__(self, other: "SeraAccumulator") -> "SeraAccumulator":
        if not isinstance(other, SeraAccumulator):
            return NotImplemented
        if (self.ph, self.step) != (other.ph, other.step):
            raise ValueError("These accumulators differ in ph or step. Give both the same.")
        merged = SeraAccumulator(self.ph, step=self.step)
        for totals in filter(None, (self._totals, other._totals)):
            merged._merge(totals)
        return merged

    def __radd__(self, other: int) -> "SeraAccumulator":
        return self + SeraAccumulator(self.ph, step=self.step) if other == 0 else NotImplemented

    # Pickles hold plain values, so they depend on no private class and on no version of NumPy.
    def __reduce__(self) -> tuple[Any, ...]:
        now = self._totals
        sums = now and (now.names, now.rows, now.scores.tolist(), now.curves.tolist(), now.relevant)
        return (
            Public("SeraAccumulator"),
            (self.ph,),
            {"ph": self.ph, "step": self.step, "sums": sums},
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.ph, self.step, self._totals = state["ph"], state["step"], None
        if sums := state["sums"] if "sums" in state else _from_first_release(state):
            names, rows, scores, curves, relevant = sums
            self._merge(
                Totals(names, rows, np.array(scores), np.array(curves), np.empty(0), relevant)
            )

    def __repr__(self) -> str:
        return f"SeraAccumulator(rows={self.rows}, step={self.step})"


def _from_first_release(state: dict[str, Any]) -> tuple[Any, ...] | None:
    """Each model's row held SERA in steps, and the error that reaches 0, 1, 2... cut-offs."""
    if state["totals"] is None:
        return None
    names, rows, sums = state["totals"]
    sums = np.array(sums)
    return names, rows, sums[:, 0] * (state["step"] or 1), from_the_top(sums[:, 2:]), True
