"""The words in which scores are defined.

- A *term* is a function that gives a number for each case, such as `squared_error`.
- A *total* adds terms up over the cases. It is a `Sum`, a `Comoment` or a `Cumulative`.
- A `Score` is some totals, and a *rule* that makes them one number.

So MSE is `Score((Sum((squared_error,)), SIZE), np.divide)`, or `mean(squared_error)` for short.
A term that is NaN for some case, as 0 / 0 is, makes its score NaN, even under a weight of 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._base.types import Array

#: A function of relevance and one parameter, which never falls as relevance rises.
type Staircase = Callable[[Array, Any], Array]


class Value(Protocol):
    """A target or a prediction. The engine supplies many at once, so each attribute is a vector."""

    value: Array

    @property
    def position(self) -> Array:
        """The same, but exactly on a control point if only its rounding had moved it off one."""

    @property
    def phi(self) -> Array:
        """The relevance."""

    def by_relevance(self, staircase: Staircase, parameter: Any) -> Array:
        """`staircase(phi, parameter)`."""


class Case(Protocol):
    """What a term is a function of. `_engine/block.py` supplies it."""

    @property
    def true(self) -> Value: ...

    @property
    def pred(self) -> Value: ...

    def __getitem__(self, term: Term) -> Array:
        """`term(self)`, which is computed once however many scores ask for it."""


type Term = Callable[[Case], Array]


@dataclass(frozen=True)
class OfRelevance:
    """The term `staircase(phi, parameter)`, for the relevance of the target or the prediction."""

    staircase: Staircase
    parameter: Any
    of_prediction: bool = False

    def __call__(self, case: Case) -> Array:
        value = case.pred if self.of_prediction else case.true
        return value.by_relevance(self.staircase, self.parameter)


class Sum(NamedTuple):
    """The sum over cases of the product of `factors`, and of the cases' own weights."""

    factors: tuple[Term, ...] = ()
    #: If given, only the cases for which this term is true are summed.
    among: Term | None = None
    #: False counts rows, whatever their own weights.
    weighted: bool = True
    #: The terms have both signs, so they are added with extra precision, as R adds them.
    cancels: bool = False


class Comoment(NamedTuple):
    r"""$\sum w\,(u - \bar u)(v - \bar v)$, where $w$ is the case's own weight times `weights`."""

    u: Term
    v: Term
    weights: tuple[Term, ...] = ()


class Cumulative(NamedTuple):
    """For each `k` in `range(length)`, the sum of `term` over the cases with `level >= k`."""

    term: Term
    level: Term
    length: int


type Total = Sum | Comoment | Cumulative


class PerCase(NamedTuple):
    """How a sum or a mean is made of one term for each case, which `compare` needs to know."""

    term: Term
    #: What multiplies the term. It must depend on the target alone, so that all models share it.
    weight: Term | None
    #: Whether the sum is divided by the sum of the weights.
    is_mean: bool
    #: For a count that only some cases can add to, the term that is true of those cases.
    out_of: Term | None = None


class Score(NamedTuple):
    """`rule` gets the value of each of `totals`, in their order."""

    totals: tuple[Total, ...]
    rule: Callable[..., Array] = np.asarray
    #: `total` and `mean` fill this in. Only scores that have it are rows of `compare`.
    per_case: PerCase | None = None


#: The number of cases, or the sum of their own weights.
SIZE = Sum()
#: What stands for a score that the given relevance does not define.
UNDEFINED = Score((SIZE,), lambda size: size * np.nan)


def total(term: Term, *, weight: Term | None = None, out_of: Term | None = None) -> Score:
    """The sum of a term, times a `weight` that depends on the target alone."""
    weights = () if weight is None else (weight,)
    per_case = PerCase(term, weight, is_mean=False, out_of=out_of)
    return Score((Sum((*weights, term)),), per_case=per_case)


def mean(term: Term, *, weight: Term | None = None, cancels: bool = False) -> Score:
    """The mean of a term, under a `weight` that depends on the target alone."""
    weights = () if weight is None else (weight,)
    totals = (Sum((*weights, term), cancels=cancels), Sum(weights))
    return Score(totals, np.divide, PerCase(term, weight, is_mean=True))


def share(part: Array, whole: Array) -> Array:
    """A ratio that is 0 where there is no whole."""
    return part / np.where(whole, whole, 1)


def reaches(relevance: Array, t: float) -> Array:
    return relevance >= t


def target(case: Case) -> Array:
    return case.true.value


def prediction(case: Case) -> Array:
    return case.pred.value


def error(case: Case) -> Array:
    return case.pred.value - case.true.value


def absolute_error(case: Case) -> Array:
    return abs(case[error])


def squared_error(case: Case) -> Array:
    return (case.pred.value - case.true.value) ** 2
