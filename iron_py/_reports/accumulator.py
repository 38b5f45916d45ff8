"""SERA over data that arrives in batches."""

from threading import Lock
from typing import Any, Literal, Self, cast, overload

import numpy as np

from .._base.docs import shares_docs
from .._base.options import flag
from .._base.pickling import Public
from .._base.types import Data, NanPolicy, Predictions, Scores
from .._engine.cases import read_cases, refuse_no_cases
from .._engine.plan import Plan, Sums
from .._relevance.control import Relevance, as_relevance
from .curves import SeraResult, sera_plan, sera_result
from .options import DEFAULT_STEP, SCORE_DOCS, checked_step, cutoffs

#: Threads score their batches side by side, and only take turns to add them.
_MERGING = Lock()


@shares_docs(SCORE_DOCS)
class SeraAccumulator:
    """SERA and its curve over any number of batches, in constant memory.

    Accumulators with the same control and step merge with `a + b` or `sum`, and they pickle.
    Several threads may update one.

    Parameters
    ----------
    step
        The spacing of the cut-offs. None gives the exact integral, but no curve.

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
        self._sums: Sums | None = None

    @property
    def rows(self) -> int:
        """The number of cases so far."""
        return self._sums.rows if self._sums else 0

    @property
    def _plan(self) -> Plan:
        return sera_plan(self.step, curve=True, norm=False)

    @shares_docs(SCORE_DOCS)
    def update(
        self,
        trues: Data,
        preds: Predictions,
        *,
        nan_policy: NanPolicy = "raise",
        sample_weight: Data | None = None,
    ) -> Self:
        """Add a batch, with the same models as the others. A refused batch changes nothing.

        Returns
        -------
        SeraAccumulator
            This one.
        """
        cases = read_cases(trues, preds, self.ph, nan_policy, sample_weight)
        return self._merge(self._plan.add(cases))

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
        curve = flag(return_err, "return_err")
        return sera_result(self._plan, cast(Sums, self._sums), self.step, curve)

    def _merge(self, sums: Sums) -> Self:
        with _MERGING:
            self._sums = self._plan.merge([self._sums, sums]) if self._sums else sums
        return self

    def __add__(self, other: "SeraAccumulator") -> "SeraAccumulator":
        if not isinstance(other, SeraAccumulator):
            return NotImplemented
        if (self.ph, self.step) != (other.ph, other.step):
            raise ValueError("These accumulators differ in ph or step. Give both the same.")
        merged = SeraAccumulator(self.ph, step=self.step)
        for sums in filter(None, (self._sums, other._sums)):
            merged._merge(sums)
        return merged

    def __radd__(self, other: int) -> "SeraAccumulator":
        return self + SeraAccumulator(self.ph, step=self.step) if other == 0 else NotImplemented

    # Pickles hold plain values, so they depend on no private class and on no version of NumPy.
    def __reduce__(self) -> tuple[Any, ...]:
        state: dict[str, Any] = {"ph": self.ph, "step": self.step, "sums": None}
        if now := self._sums:
            scores = self._plan.results(now._replace(rows=1, relevant=True))["sera"].tolist()
            curves = now.values[:, 1:] if self.step else now.values[:, :0]
            state["sums"] = now.names, now.rows, scores, curves.tolist(), now.relevant
        return Public("SeraAccumulator"), (self.ph,), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.ph, self.step, self._sums = state["ph"], state["step"], None
        if sums := state["sums"] if "sums" in state else _from_first_release(state):
            names, rows, scores, curves, relevant = sums
            # Without a step, the plan's second sum only says whether SERA is infinite.
            values = np.column_stack([scores, curves if self.step else scores])
            self._sums = Sums(names, rows, values, relevant)

    def __repr__(self) -> str:
        return f"SeraAccumulator(rows={self.rows}, step={self.step})"


def _from_first_release(state: dict[str, Any]) -> tuple[Any, ...] | None:
    """Each model's row held SERA in steps, and the error that reaches 0, 1, 2... cut-offs."""
    if state["totals"] is None:
        return None
    names, rows, sums = state["totals"]
    sums = np.array(sums)
    curves = sums[:, :1:-1].cumsum(axis=1)[:, ::-1]
    return names, rows, sums[:, 0] * (state["step"] or 1), curves, True
