"""The scores that `evaluate` and `compare` add up: those of `_scores`, and the user's own."""

from collections.abc import Callable, Mapping
from functools import partial

from .._base.arrays import widened
from .._base.input import as_numbers
from .._base.options import number
from .._base.types import Data, Floats, Numbers
from .._relevance.control import Function, PhiControl
from .._scores import hits, sera, standard, utility
from .._scores import threshold as threshold_weighted
from .._scores.bumps import relevance_bumps
from .._scores.score import Case, OfRelevance, Score, Sum, mean, reaches
from .evaluation import KEYS
from .options import checked_step

#: A function of the targets and the predictions that gives a term for each case.
type OwnScore = Callable[[Floats, Floats], Data]


def all_scores(
    ph: Function,
    own: Mapping[str, OwnScore] | None,
    *,
    step: float | None,
    threshold: float,
    beta: float = 1,
    p: float = 0.5,
    tolerance: float | None = None,
) -> dict[str, Score]:
    """The columns of every file of definitions, and then the user's own."""
    step = checked_step(step)
    threshold = number(threshold, "threshold", 0, 1)
    beta = number(beta, "beta", 0)
    p = number(p, "p", 0, 1)
    # Some scores need control points. Under a user's function, those are NaN.
    control = ph if isinstance(ph, PhiControl) else None
    is_rare = OfRelevance(reaches, threshold)
    columns = {
        "n": Score((Sum(weighted=False),)),
        "rare": Score((Sum((is_rare,), weighted=False),)),
        **sera.columns(step),
        **utility.columns(_utility_term(control, p, tolerance), threshold, beta),
        **standard.columns(),
        **threshold_weighted.columns(control),
        **hits.columns(control, threshold),
    }
    return columns | _own_scores(own, taken=[*KEYS, *columns, "skill"])


def _utility_term(
    control: PhiControl | None, p: float, tolerance: float | None
) -> utility.Utility | None:
    """The term, or None if there are no control points, or no tolerance to go with them."""
    if control is None:
        return None
    bumps = relevance_bumps(control, as_uba=False, tolerance=tolerance)
    return None if bumps is None else utility.Utility(bumps, p)


def _own_scores(scores: Mapping[str, OwnScore] | None, taken: list[str]) -> dict[str, Score]:
    if scores is None:
        return {}
    if not isinstance(scores, Mapping) or not all(map(callable, scores.values())):
        raise ValueError(
            "scores must map names to functions, as {'over': lambda y, p: p > y} does."
        )
    for name in scores:
        if name in taken:
            raise ValueError(f"scores has the name {name!r}, which is taken. Rename it.")
    return {name: mean(partial(_own_term, name, score)) for name, score in scores.items()}


def _own_term(name: str, score: OwnScore, case: Case) -> Numbers:
    trues = case.true.value
    if not len(trues):
        return trues
    label = f"The result of scores[{name!r}]"
    # The function gets copies, which it may change.
    terms = as_numbers(score(trues.copy(), case.pred.value.copy()), label)
    if terms.shape != trues.shape:
        raise ValueError(
            f"{label} has shape {terms.shape} for {len(trues):,} cases. Return a term for each "
            "case, not their mean."
        )
    return terms if terms.dtype == bool else widened(terms)
