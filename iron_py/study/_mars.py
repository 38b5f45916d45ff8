"""Multivariate adaptive regression splines (Friedman, 1991), with the defaults of R's earth."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._base.options import whole_number
from .._base.types import Data, Features, Floats

#: The chance that a run of noise attracts a knot, in Friedman's equations 43 and 45.
_ALPHA = 0.05
#: earth keeps the knots of an interaction this many times further from a feature's ends.
_INTERACTION_ENDSPAN = 2
#: What generalised cross-validation charges for a knot, without and with interactions.
_ADDITIVE_PENALTY, _INTERACTION_PENALTY = 2, 3
#: A column adds nothing if the model leaves less than this share of its squares unexplained.
_DEPENDENT = 1e-9
#: A knot needs this share of its hinge's variance outside the model, as runs of earth show.
#: Near copies of the model's terms would be fitted with huge weights that cancel only in training.
_NOVELTY = 0.01


class _Factor(NamedTuple):
    """`sign * (x - knot)` for one feature. A hinge is 0 where that is negative."""

    feature: int
    knot: float
    sign: int = 1
    hinge: bool = True


#: A product of factors. The intercept has none.
_Term = tuple[_Factor, ...]


class _Spline(NamedTuple):
    """A weighted sum of terms, each with the largest value that it took in training."""

    terms: list[_Term]
    weights: Floats
    largest: Floats

    def predict(self, X: Floats) -> Floats:
        # A term fitted on a sliver of a feature has a huge slope, which one outlying row would
        # multiply. So it may leave its training range, from 0 up, only by that range's width.
        return np.clip(_basis(self.terms, X), -self.largest, 2 * self.largest) @ self.weights


class Mars(RegressorMixin, BaseEstimator):
    """MARS, where `max_terms`, `max_degree` and `thresh` are earth's nk, degree and thresh."""

    def __init__(self, max_terms: int = 17, max_degree: int = 1, thresh: float = 0.001) -> None:
        self.max_terms = max_terms
        self.max_degree = max_degree
        self.thresh = thresh

    def fit(self, X: Features, y: Data) -> Self:
        # As in earth, a step uses up two terms even if it adds one.
        steps = (whole_number(self.max_terms, "max_terms", 1) - 1) // 2
        degree = whole_number(self.max_degree, "max_degree", 1)
        if not 0 <= self.thresh < 1:
            raise ValueError(f"thresh must be at least 0 and below 1, not {self.thresh}.")
        features, target = validate_data(self, X, y, dtype=float, y_numeric=True)
        terms = _grow(features, target, steps, degree, self.thresh)
        basis = _basis(terms, features)
        largest = basis.max(axis=0)
        # Terms are scaled alike, or least squares would mistake one in tiny units for rounding.
        basis /= largest
        kept = _prune(basis, target, _INTERACTION_PENALTY if degree > 1 else _ADDITIVE_PENALTY)
        weights = np.linalg.lstsq(basis[:, kept], target)[0] / largest[kept]
        self.model_ = _Spline([terms[i] for i in kept], weights, largest[kept])
        return self

    def predict(self, X: Features) -> Floats:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, dtype=float, reset=False))


def _basis(terms: list[_Term], X: Floats) -> Floats:
    basis = np.ones((len(X), len(terms)))
    for column, term in zip(basis.T, terms, strict=True):
        for feature, knot, sign, hinge in term:
            distance = sign * (X[:, feature] - knot)
            column *= np.maximum(distance, 0) if hinge else distance
    return basis


def _grow(X: Floats, y: Floats, steps: int, degree: int, thresh: float) -> list[_Term]:
    """The forward pass: add the best pair of hinges, while R² rises by `thresh`."""
    terms: list[_Term] = [()]
    span = np.full((len(y), 1), len(y) ** -0.5)  # orthonormal columns that span the terms
    residuals = y - y.mean()
    least_gain = max(thresh, _DEPENDENT) * (residuals @ residuals)
    order = X.T.argsort(axis=1, kind="stable")[:, ::-1]
    parents: list[_Parent] = []
    new = terms.copy()
    for _ in range(steps):
        parents += [_Parent(term, X, order) for term in new if len(term) < degree]
        offers = (parent.best(span, residuals) for parent in parents)
        gain, offered = max(offers, key=lambda offer: offer[0])
        if gain <= least_gain:
            break
        new = []
        for term, column in zip(offered, _basis(offered, X).T, strict=True):
            outside = column - span @ (column @ span)
            if outside @ outside > _DEPENDENT * (column @ column):
                span = np.c_[span, outside / np.linalg.norm(outside)]
                new.append(term)
        terms += new
        residuals = residuals - span @ (residuals @ span)
    return terms


class _Parent:
    """A term, with the knots at which each feature may multiply it.

    Given the term and its product with a feature, a pair of hinges adds only one direction.
    So a knot's gain is that of the product, and then of the hinge `max(x - knot, 0)`.
    """

    def __init__(self, term: _Term, X: Floats, order: NDArray[np.intp]) -> None:
        (n, p), column = X.shape, _basis([term], X)[:, 0]
        self.term, self.lowest = term, X.min(axis=0)
        self.linear = column * (X - self.lowest).T
        self.linear[[factor.feature for factor in term]] = 0  # no feature multiplies itself

        # A feature of only two values has no place for a knot. Skipping it makes indicators cheap.
        bends = (np.greater(X, self.lowest) & np.less(X, X.max(axis=0))).any(axis=0)
        self.features = np.flatnonzero(bends & self.linear.any(axis=1))
        order, support = order[self.features], np.count_nonzero(column)
        ranks = np.nonzero(column[order])[1].reshape(len(order), support)
        self.rows = np.take_along_axis(order, ranks, axis=1)  # by feature, from its highest value
        x, self.values = X[self.rows, self.features[:, None]], column[self.rows]
        self.gaps = x[:, :-1] - x[:, 1:]

        # Knots stay `endspan` rows from a feature's ends, and `minspan` rows from each other.
        endspan = int(3 - math.log2(_ALPHA / p)) * (_INTERACTION_ENDSPAN if term else 1)
        minspan = int(-math.log2(-math.log1p(-_ALPHA) / (p * support)) / 2.5)
        spare = (n - 2 * endspan) % minspan or minspan  # shared by both ends, to centre the knots
        inside = (ranks >= endspan + spare // 2) & (ranks < n - endspan)
        allowed = inside & ((inside.cumsum(axis=1) - 1) % minspan == 0)
        self.owners, self.places = np.nonzero(allowed[:, 1:])
        self.knots = x[self.owners, self.places + 1]

        # Each hinge's sum of squares is built up from one row to the next. Expanding the square
        # instead would subtract large sums from each other, and lose precision.
        mass = (self.values**2).cumsum(axis=1)[:, :-1]
        moment = (self.gaps * mass).cumsum(axis=1)
        squares = (self.gaps * (2 * moment - self.gaps * mass)).cumsum(axis=1)
        self.squares = squares[self.owners, self.places]
        self.explained, self.seen = np.zeros_like(self.squares), 0
        variation = self.squares - self._products(np.ones_like(x)) ** 2 / n
        self.needed = np.maximum(_NOVELTY * variation, _DEPENDENT * self.squares)

    def best(self, span: Floats, residuals: Floats) -> tuple[float, list[_Term]]:
        """The largest fall in the residual sum of squares, and the terms that give it."""
        for column in span.T[self.seen :]:
            self.explained += self._products(column[self.rows]) ** 2
        self.seen = span.shape[1]

        outside = self.linear - self.linear @ span @ span.T
        squares = (outside**2).sum(axis=1)
        useful = squares > _DEPENDENT * (self.linear**2).sum(axis=1)
        directions = outside / np.sqrt(np.where(useful, squares, np.inf))[:, None]
        along = directions @ residuals
        j = int(np.abs(along).argmax())
        best = along[j] ** 2, [(*self.term, _Factor(j, self.lowest[j], hinge=False))]
        if not self.knots.size:
            return best

        features = self.features[self.owners]
        shared = self._products(directions[self.features[:, None], self.rows])
        left = self.squares - self.explained - shared**2
        products = self._products(residuals[self.rows]) - shared * along[features]
        useful = left > self.needed
        gains = np.where(useful, along[features] ** 2 + products**2 / np.where(useful, left, 1), 0)
        k = gains.argmax()
        pair = [(*self.term, _Factor(int(features[k]), self.knots[k], sign)) for sign in (1, -1)]
        return (gains[k], pair) if gains[k] > best[0] * (1 + _DEPENDENT) else best

    def _products(self, ordered: Floats) -> Floats:
        """Each hinge's inner product with a vector, which is given in each feature's order."""
        above = (ordered * self.values).cumsum(axis=1)[:, :-1]
        return (above * self.gaps).cumsum(axis=1)[self.owners, self.places]


def _prune(basis: Floats, y: Floats, penalty: int) -> list[int]:
    """The backward pass: drop the least useful term in turn, and keep the set of lowest GCV."""
    n, kept, scored = len(y), list(range(basis.shape[1])), []
    # The small triangle of a QR decomposition gives the same least-squares fits as all the rows.
    triangle = np.linalg.qr(np.c_[basis, y], mode="r")
    while True:
        inverse = np.linalg.pinv(triangle[:, kept])
        weights = inverse @ triangle[:, -1]
        errors = triangle[:, -1] - triangle[:, kept] @ weights
        freedom = n - len(kept) - penalty * (len(kept) - 1) / 2
        scored.append((errors @ errors / freedom**2 if freedom > 0 else math.inf, kept.copy()))
        if len(kept) == 1:
            return min(reversed(scored), key=lambda pair: pair[0])[1]
        losses = weights**2 / (inverse**2).sum(axis=1)
        del kept[1 + losses[1:].argmin()]  # never the intercept
