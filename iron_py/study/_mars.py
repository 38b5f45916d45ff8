"""Multivariate adaptive regression splines (Friedman, 1991), with the defaults of R's earth.

The forward pass, `_grow`, adds terms greedily. The backward pass, `_prune`, drops those that do not
earn their place. Stored pickles name `Mars`, `_Spline` and `_Factor` in this module.
"""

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
_ADDITIVE_PENALTY = 2
_INTERACTION_PENALTY = 3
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
        basis = np.clip(_basis(self.terms, X), -self.largest, 2 * self.largest)
        return basis @ self.weights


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
        penalty = _INTERACTION_PENALTY if degree > 1 else _ADDITIVE_PENALTY
        kept = _prune(basis, target, penalty)
        weights = np.linalg.lstsq(basis[:, kept], target)[0] / largest[kept]
        self.model_ = _Spline([terms[i] for i in kept], weights, largest[kept])
        return self

    def predict(self, X: Features) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=float, reset=False)
        return self.model_.predict(features)


def _basis(terms: list[_Term], X: Floats) -> Floats:
    """The value of each term, as a column, on each row of `X`."""
    basis = np.ones((len(X), len(terms)))
    for column, term in zip(basis.T, terms, strict=True):
        for feature, knot, sign, hinge in term:
            distance = sign * (X[:, feature] - knot)
            column *= np.maximum(distance, 0) if hinge else distance
    return basis


class _Offer(NamedTuple):
    """Terms that could be added, and the fall in the residual sum of squares that they give."""

    gain: float
    terms: list[_Term]


def _grow(X: Floats, y: Floats, steps: int, degree: int, thresh: float) -> list[_Term]:
    """The forward pass: add the best pair of hinges, while R² rises by `thresh`."""
    terms: list[_Term] = [()]
    # These orthonormal columns span the terms so far.
    span = np.full((len(y), 1), len(y) ** -0.5)
    residuals = y - y.mean()
    least_gain = max(thresh, _DEPENDENT) * (residuals @ residuals)
    descending = X.T.argsort(axis=1, kind="stable")[:, ::-1]
    parents: list[_Parent] = []
    added = terms.copy()
    for _ in range(steps):
        parents += [_Parent(term, X, descending) for term in added if len(term) < degree]
        offers = [parent.best(span, residuals) for parent in parents]
        best = max(offers, key=lambda offer: offer.gain)
        if best.gain <= least_gain:
            break
        added = []
        for term, column in zip(best.terms, _basis(best.terms, X).T, strict=True):
            outside = column - span @ (column @ span)
            if outside @ outside > _DEPENDENT * (column @ column):
                span = np.c_[span, outside / np.linalg.norm(outside)]
                added.append(term)
        terms += added
        residuals = residuals - span @ (residuals @ span)
    return terms


class _Parent:
    """A term, with the knots at which each feature may multiply it.

    Given the term and its product with a feature, a pair of hinges adds only one direction.
    So a knot's gain is that of the product, and then of the hinge `max(x - knot, 0)`.
    """

    def __init__(self, term: _Term, X: Floats, descending: NDArray[np.intp]) -> None:
        """For each feature, `descending` lists the rows from its highest value to its lowest."""
        column = _basis([term], X)[:, 0]
        self.term = term
        self.lowest = X.min(axis=0)
        #: The term's product with each feature. A feature never multiplies a term that has it.
        self.linear = column * (X - self.lowest).T
        self.linear[[factor.feature for factor in term]] = 0
        #: The features that may get a knot. The next three arrays have a row for each of them.
        self.features = np.flatnonzero(_has_inner_values(X) & self.linear.any(axis=1))

        order = descending[self.features]
        _, flat_ranks = np.nonzero(column[order])
        ranks = flat_ranks.reshape(len(order), np.count_nonzero(column))
        #: The rows where the term is not 0, from the feature's highest value down.
        self.rows = np.take_along_axis(order, ranks, axis=1)
        #: The term's values on those rows.
        self.values = column[self.rows]
        sorted_features = X[self.rows, self.features[:, None]]
        #: How far the feature falls from each of those rows to the next.
        self.gaps = sorted_features[:, :-1] - sorted_features[:, 1:]

        allowed = _allowed_knots(ranks, X, is_interaction=bool(term))
        #: For each knot, its feature's position in `features`, and the gap just above it.
        self.owners, self.places = np.nonzero(allowed[:, 1:])
        self.knots = sorted_features[self.owners, self.places + 1]

        self.squares = self._hinge_squares()
        #: The part of `squares` that the first `seen` columns of the model's span explain.
        self.explained = np.zeros_like(self.squares)
        self.seen = 0
        sums = self._products(np.ones_like(sorted_features))
        variation = self.squares - sums**2 / len(X)
        #: The part of `squares` that must stay unexplained for a knot to be of use.
        self.needed = np.maximum(_NOVELTY * variation, _DEPENDENT * self.squares)

    def best(self, span: Floats, residuals: Floats) -> _Offer:
        """The best pair of hinges, or a plain product with a feature if that does as well."""
        for column in span.T[self.seen :]:
            self.explained += self._products(column[self.rows]) ** 2
        self.seen = span.shape[1]

        directions = self._new_directions(span)
        along = directions @ residuals
        feature = int(np.abs(along).argmax())
        factor = _Factor(feature, self.lowest[feature], hinge=False)
        straight = _Offer(along[feature] ** 2, [(*self.term, factor)])
        if not self.knots.size:
            return straight
        bent = self._best_hinges(directions, along, residuals)
        return bent if bent.gain > straight.gain * (1 + _DEPENDENT) else straight

    def _new_directions(self, span: Floats) -> Floats:
        """For each feature, the unit vector that its product with the term adds to `span`, or 0."""
        outside = self.linear - self.linear @ span @ span.T
        squares = (outside**2).sum(axis=1)
        useful = squares > _DEPENDENT * (self.linear**2).sum(axis=1)
        lengths = np.sqrt(np.where(useful, squares, np.inf))
        return outside / lengths[:, None]

    def _best_hinges(self, directions: Floats, along: Floats, residuals: Floats) -> _Offer:
        """The best knot's pair. `along` is the residuals' component in each of `directions`."""
        features = self.features[self.owners]
        shared = self._products(directions[self.features[:, None], self.rows])
        unexplained = self.squares - self.explained - shared**2
        products = self._products(residuals[self.rows]) - shared * along[features]
        useful = unexplained > self.needed
        hinge_gains = products**2 / np.where(useful, unexplained, 1)
        gains = np.where(useful, along[features] ** 2 + hinge_gains, 0)

        best = gains.argmax()
        rising = _Factor(int(features[best]), self.knots[best])
        falling = rising._replace(sign=-1)
        return _Offer(gains[best], [(*self.term, rising), (*self.term, falling)])

    def _hinge_squares(self) -> Floats:
        """Each hinge's sum of squares."""
        # It is built up from one row to the next. Expanding the square instead would subtract
        # large sums from each other, and lose precision.
        mass = (self.values**2).cumsum(axis=1)[:, :-1]
        moment = (self.gaps * mass).cumsum(axis=1)
        squares = (self.gaps * (2 * moment - self.gaps * mass)).cumsum(axis=1)
        return squares[self.owners, self.places]

    def _products(self, ordered: Floats) -> Floats:
        """Each hinge's inner product with a vector, which is given in each feature's order."""
        above = (ordered * self.values).cumsum(axis=1)[:, :-1]
        products = (above * self.gaps).cumsum(axis=1)
        return products[self.owners, self.places]


def _has_inner_values(X: Floats) -> NDArray[np.bool_]:
    """Whether each feature takes more than two values, without which it has no place for a knot.

    Skipping the others makes a fit with 60 indicators and 10 numbers about 1.7 times as fast.
    """
    above_lowest = np.greater(X, X.min(axis=0))
    below_highest = np.less(X, X.max(axis=0))
    return (above_lowest & below_highest).any(axis=0)


def _allowed_knots(
    ranks: NDArray[np.intp], X: Floats, *, is_interaction: bool
) -> NDArray[np.bool_]:
    """Which rows may hold a knot. `ranks` gives their places among all rows, for each feature.

    Knots stay `endspan` rows from a feature's ends, and `minspan` rows from each other. The two
    formulas, with their constants, are Friedman's equations 45 and 43.
    """
    n_rows, n_features = X.shape
    support = ranks.shape[1]
    endspan = int(3 - math.log2(_ALPHA / n_features))
    if is_interaction:
        endspan *= _INTERACTION_ENDSPAN
    minspan = int(-math.log2(-math.log1p(-_ALPHA) / (n_features * support)) / 2.5)
    # The rows that are left over are shared by both ends, to centre the knots.
    spare = (n_rows - 2 * endspan) % minspan or minspan
    inside = (ranks >= endspan + spare // 2) & (ranks < n_rows - endspan)
    place_inside = inside.cumsum(axis=1) - 1
    return inside & (place_inside % minspan == 0)


def _prune(basis: Floats, y: Floats, penalty: int) -> list[int]:
    """The backward pass: drop the least useful term in turn, and return the best set's columns.

    The best has the lowest generalised cross-validation error. A tie goes to the smaller set.
    """
    # The small triangle of a QR decomposition gives the same least-squares fits as all the rows.
    triangle = np.linalg.qr(np.c_[basis, y], mode="r")
    target = triangle[:, -1]
    kept = list(range(basis.shape[1]))
    best = kept.copy()
    lowest_gcv = math.inf
    while True:
        inverse = np.linalg.pinv(triangle[:, kept])
        weights = inverse @ target
        errors = target - triangle[:, kept] @ weights
        freedom = len(y) - len(kept) - penalty * (len(kept) - 1) / 2
        gcv = errors @ errors / freedom**2 if freedom > 0 else math.inf
        if gcv <= lowest_gcv:
            lowest_gcv = gcv
            best = kept.copy()
        if len(kept) == 1:
            return best
        # Dropping a term adds this much to the squared error. The first, the intercept, stays.
        losses = weights**2 / (inverse**2).sum(axis=1)
        del kept[1 + losses[1:].argmin()]
