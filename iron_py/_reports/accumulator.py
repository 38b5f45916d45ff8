"""SERA over data that arrives in batches."""

from threading import Lock
from typing import Any, Literal, NamedTuple, Self, cast, overload

import numpy as np

from .._base.docs import shares_docs
from .._base.options import flag
from .._base.pickling import Public
from .._base.types import Data, NanPolicy, Predictions, Scores
from .._engine.cases import read_cases, refuse_no_cases
from .._engine.limits import refuse_long_curves
from .._engine.plan import Plan, Sums
from .._engine.tallies import sums_from_the_top
from .._relevance.control import Relevance, as_relevance
from .._scores.sera import last_cutoff
from .curves import SeraResult, sera_plan, sera_result
from .options import DEFAULT_STEP, SCORE_DOCS, checked_step

#: Threads score their batches side by side, and only take turns to add them.
_MERGING = Lock()


class _Stored(NamedTuple):
    """What a pickle holds of the sums, as a plain tuple. Its fields must never change."""

    names: tuple[Any, ...] | None
    rows: int
    #: For each model, its SERA and its curve.
    scores: list[float]
    curves: list[list[float]]
    relevant: bool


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
        self.ph = as_relevance(ph, "ph")
        self.step = checked_step(step)
        if self.step is not None:
            refuse_long_curves(last_cutoff(self.step) + 1, models=1)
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
        return sera_result(self._plan, cast(Sums, self._sums), self.step, curve=curve)

    def _merge(self, sums: Sums) -> Self:
        with _MERGING:
            self._sums = self._plan.merge([self._sums, sums]) if self._sums else sums
        return self

    def __add__(self, other: SeraAccumulator) -> SeraAccumulator:
        if not isinstance(other, SeraAccumulator):
            return NotImplemented
        if (self.ph, self.step) != (other.ph, other.step):
            raise ValueError("These accumulators differ in ph or step. Give both the same.")
        merged = SeraAccumulator(self.ph, step=self.step)
        for sums in (self._sums, other._sums):
            if sums is not None:
                merged._merge(sums)
        return merged

    def __radd__(self, other: int) -> SeraAccumulator:
        # The built-in `sum` starts from 0.
        if other != 0:
            return NotImplemented
        return self + SeraAccumulator(self.ph, step=self.step)

    # Pickles hold plain values, so they depend on no private class and on no version of NumPy.
    def __reduce__(self) -> tuple[Any, ...]:
        stored = None if self._sums is None else tuple(self._as_stored(self._sums))
        state = {"ph": self.ph, "step": self.step, "sums": stored}
        return Public("SeraAccumulator"), (self.ph,), state

    def _as_stored(self, sums: Sums) -> _Stored:
        # Storing must neither refuse an empty batch nor warn of relevance, as `result` does.
        found = self._plan.results(sums._replace(rows=1, relevant=True))
        scores = found["sera"].tolist()
        curves = [[] for _ in scores] if self.step is None else found["curve"].tolist()
        return _Stored(sums.names, sums.rows, scores, curves, sums.relevant)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.ph = state["ph"]
        self.step = state["step"]
        self._sums = None
        fields = state["sums"] if "sums" in state else _from_first_release(state)
        if fields is None:
            return
        stored = _Stored(*fields)
        # The plan's first slot is SERA, and the others are the curve. Without a step, there is one
        # other slot, which only says whether SERA is infinite, so SERA itself can stand in.
        other_slots = stored.scores if self.step is None else stored.curves
        values = np.column_stack([stored.scores, other_slots])
        self._sums = Sums(stored.names, stored.rows, values, stored.relevant)

    def __repr__(self) -> str:
        return f"SeraAccumulator(rows={self.rows}, step={self.step})"


def _from_first_release(state: dict[str, Any]) -> _Stored | None:
    """Release 0.1.0 kept a row for each model.

    That held SERA in units of the step, and then the error of the cases that reach 0, 1, 2 and so
    on of the cut-offs.
    """
    if state["totals"] is None:
        return None
    names, rows, by_model = state["totals"]
    by_model = np.array(by_model)
    scores = by_model[:, 0] * (state["step"] or 1)
    curves = sums_from_the_top(by_model[:, 2:])
    return _Stored(names, rows, scores.tolist(), curves.tolist(), relevant=True)
