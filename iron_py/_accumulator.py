"""SERA over data that arrives in batches."""

from threading import Lock
from typing import Any, Self

import numpy as np

from ._cases import read_cases
from ._control import Control, as_control
from ._input import Data, flag
from ._thresholds import refuse_long_curves, thresholds
from ._totals import Totals, add_up

#: Threads score their batches side by side, and only take turns to add them.
_MERGING = Lock()


class SeraAccumulator:
    """SERA and its curve over any number of batches, in constant memory.

    Accumulators with the same control and step merge with `a + b` or `sum`, and they pickle.
    Several threads may update one. With `step=None` there is the exact integral, but no curve.

    Examples
    --------
    >>> from iron_py import phi_control
    >>> ph = phi_control([1, 2, 3, 4, 5, 7, 30])
    >>> first = SeraAccumulator(ph).update([1, 2, 3], [2, 3, 4])
    >>> second = SeraAccumulator(ph).update([4, 5, 7, 30], [5, 6, 8, 31])
    >>> round((first + second).result(), 3)
    2.387
    """

    __module__ = "iron_py"

    def __init__(self, ph: Control, *, step: float | None = 0.001) -> None:
        self.ph, self.step = as_control(ph, "ph"), step
        refuse_long_curves(thresholds(step), models=1)
        self._totals: Totals | None = None

    @property
    def rows(self) -> int:
        """The number of cases so far."""
        return self._totals.rows if self._totals else 0

    def update(self, trues: Data, preds: Data, *, nan_policy: str = "raise") -> Self:
        """Add a batch, given as for `sera`, and return self. A refused batch changes nothing."""
        cases = read_cases(trues, preds, None, self.ph, nan_policy)
        return self._merge(add_up(cases, thresholds(self.step), curve=self.step is not None))

    def result(self, *, return_err: bool = False) -> Any:
        """What `sera` gives for all the batches together."""
        totals, rule = self._totals or Totals(None, 0, np.empty((0, 1))), thresholds(self.step)
        if not flag(return_err, "return_err"):
            return totals.scores(rule)
        refuse_long_curves(rule, models=1, batched=True)
        return totals.curves(rule)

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
    def __getstate__(self) -> dict[str, Any]:
        now = self._totals
        totals = now and (now.names, now.rows, now.sums.tolist())
        return {"ph": self.ph, "step": self.step, "totals": totals}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.ph, self.step, self._totals = state["ph"], state["step"], None
        if state["totals"]:
            names, rows, sums = state["totals"]
            self._merge(Totals(names, rows, np.array(sums)))

    def __repr__(self) -> str:
        return f"SeraAccumulator(rows={self.rows}, step={self.step})"
