"""Utility, and the precision, recall and F built on it (Ribeiro, 2011), as R's uba has them."""

from dataclasses import dataclass

from .._base.types import Array
from .bumps import Bumps
from .score import UNDEFINED, Case, OfRelevance, Score, Sum, reaches, share

#: What uba puts in place of a threshold of 0, which would make every value an event.
_THRESHOLD_FOR_ZERO = 0.01


@dataclass(frozen=True, eq=False)
class Utility:
    r"""The term $u = \phi(y)\,(1 - \Gamma_B) - (p\,\phi(y) + (1 - p)\,\phi(\hat y))\,\Gamma_C$."""

    bumps: Bumps
    p: float

    def __call__(self, case: Case) -> Array:
        lost, incurred = self.bumps.losses(case.true.position, case.pred.position)
        cost = self.p * case.true.phi + (1 - self.p) * case.pred.phi
        return case.true.phi * (1 - lost) - cost * incurred

    def gain(self, case: Case) -> Array:
        # Under as_iron, relevance may leave [0, 1], and then u may fall below -1.
        return abs(1 + case[self])


def events(threshold: float) -> tuple[OfRelevance, OfRelevance]:
    """Whether an event is predicted, and whether one is true."""
    threshold = threshold or _THRESHOLD_FOR_ZERO
    return OfRelevance(reaches, threshold, of_prediction=True), OfRelevance(reaches, threshold)


def columns(u: Utility | None, threshold: float, beta: float) -> dict[str, Score]:
    """Each divides the events' gain by the most that it could be. Without `u`, all are NaN."""
    if u is None:
        return dict.fromkeys(("precision", "recall", "f"), UNDEFINED)
    predicted, true = events(threshold)
    precision = (Sum((u.gain,), among=predicted), Sum((_most_for_alarm,), among=predicted))
    recall = (Sum((u.gain,), among=true), Sum((_most_for_event,), among=true))

    def f(alarms_gain: Array, alarms_most: Array, events_gain: Array, events_most: Array) -> Array:
        p = share(alarms_gain, alarms_most)
        r = share(events_gain, events_most)
        return share((1 + beta**2) * p * r, beta**2 * p + r)

    return {
        "precision": Score(precision, share),
        "recall": Score(recall, share),
        "f": Score((*precision, *recall), f),
    }


def _most_for_alarm(case: Case) -> Array:
    return 1 + case.pred.phi


def _most_for_event(case: Case) -> Array:
    return 1 + case.true.phi
