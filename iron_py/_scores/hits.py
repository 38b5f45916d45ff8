"""Hits, misses and false alarms. A hit is a rare prediction of a rare case, on the same side."""

from .._base.types import Array
from .._relevance.control import PhiControl, middle_of
from .score import UNDEFINED, Case, OfRelevance, Score, reaches, total


def columns(control: PhiControl | None, threshold: float) -> dict[str, Score]:
    if control is None:
        return dict.fromkeys(("hits", "misses", "false_alarms"), UNDEFINED)
    true_reaches = OfRelevance(reaches, threshold)
    prediction_reaches = OfRelevance(reaches, threshold, of_prediction=True)
    middle = middle_of(control)

    def rare(case: Case) -> Array:
        return case[true_reaches] > 0

    def alarm(case: Case) -> Array:
        return case[prediction_reaches] > 0

    def hit(case: Case) -> Array:
        true_is_high = case.true.position >= middle
        prediction_is_high = case.pred.position >= middle
        return case[rare] & case[alarm] & (true_is_high == prediction_is_high)

    def miss(case: Case) -> Array:
        return case[rare] & ~case[hit]

    def false_alarm(case: Case) -> Array:
        return case[alarm] & ~case[hit]

    return {
        "hits": total(hit, out_of=rare),
        "misses": total(miss, out_of=rare),
        "false_alarms": total(false_alarm),
    }
