"""Hits, misses and false alarms. A hit is a rare prediction of a rare case, on the same side."""

from .._base.types import Array
from .._relevance.control import PhiControl, middle_of
from .score import UNDEFINED, Case, OfRelevance, Score, reaches, total


def columns(control: PhiControl | None, threshold: float) -> dict[str, Score]:
    if control is None:
        return dict.fromkeys(("hits", "misses", "false_alarms"), UNDEFINED)
    rare, alarm = OfRelevance(reaches, threshold), OfRelevance(reaches, threshold, True)
    middle = middle_of(control)

    def hit(case: Case) -> Array:
        same_side = (case.true.position >= middle) == (case.pred.position >= middle)
        return (case[rare] > 0) & (case[alarm] > 0) & same_side

    return {
        "hits": total(hit),
        "misses": total(lambda case: (case[rare] > 0) & ~case[hit]),
        "false_alarms": total(lambda case: (case[alarm] > 0) & ~case[hit]),
    }
