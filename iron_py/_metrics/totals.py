"""Scores and curves as sums, which add up over batches and chunks."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._base.models import by_name
from .._base.types import Floats, Scores
from .._base.warning import warn
from .cases import refuse_no_cases


@dataclass(frozen=True, eq=False)
class SeraResult:
    """SERA with the SER curves under it.

    Attributes
    ----------
    sera
        A float for one model, or a dict by name for several.
    errors
        SER at each threshold; for several models, a row each. `errors.ravel()` is R's vector.
    thrs
        The relevance thresholds.
    step
        Their spacing, or None where they are the cases' own relevances.
    """

    sera: Scores
    errors: Floats
    thrs: Floats
    step: float | None


class Totals(NamedTuple):
    """Sums over some cases, which add to those over other cases."""

    names: tuple[Any, ...] | None
    rows: int
    #: Each model's SERA, or its SER at the one cut-off asked for.
    scores: Floats
    #: A row for each model, with its SER at each of `cutoffs`. Both may be empty.
    curves: Floats
    cutoffs: Floats
    #: Whether any of the cases has a relevance above 0.
    relevant: bool = True
    #: The first model's SER at 0, where `norm` asks for it.
    first_ser: float | None = None

    def merge(self, other: "Totals") -> "Totals":
        if set(self.names or ()) != set(other.names or ()):
            mine, theirs = (list(t.names) if t.names else "one unnamed" for t in (self, other))
            raise ValueError(f"preds has the models {theirs}, not {mine}. Keep the same in all.")
        order = [other.names.index(name) for name in self.names or ()] if other.names else [0]
        return self._replace(
            rows=self.rows + other.rows,
            scores=self.scores + other.scores[order],
            curves=self.curves + other.curves[order],
            relevant=self.relevant or other.relevant,
            first_ser=None if self.first_ser is None else self.first_ser + (other.first_ser or 0),
        )

    def by_name(self) -> Scores:
        self.checked()
        divisor = self._divisor()
        return by_name(self.names, [score / divisor for score in self.scores.tolist()])

    def checked(self) -> "Totals":
        """These totals as the final ones: refused if empty, and with a warning if irrelevant."""
        refuse_no_cases(self.rows)
        if not self.relevant:
            warn(
                "Every case has relevance 0, so the score says nothing about rare values. Is the "
                "control in the units of trues? After a transform such as log, fit it anew."
            )
        return self

    def with_curves(self, step: float | None) -> SeraResult:
        scores, errors = self.by_name(), self.curves / self._divisor()
        return SeraResult(scores, errors if self.names else errors[0], self.cutoffs, step)

    def _divisor(self) -> float:
        if self.first_ser is None:
            return 1.0
        if not 0 < self.first_ser < math.inf:
            raise ValueError(
                f"norm=True divides by the first model's squared error, here {self.first_ser:g}. "
                "Put another model first, or leave norm off."
            )
        return self.first_ser


def from_the_top(bins: Floats) -> Floats:
    """SER at each cut-off, from the squared error of the cases that reach it and no higher one."""
    return bins[:, ::-1].cumsum(axis=1)[:, ::-1]
