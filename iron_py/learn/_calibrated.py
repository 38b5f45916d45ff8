"""Making any regressor predict for SERA, by shifting its predictions."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupKFold, KFold, check_cv, cross_validate
from sklearn.utils import _safe_indexing, indexable

from .._base.input import as_vector, finite_vector
from .._base.types import Data, Features, Floats, Labels
from .._metrics.steps import DEFAULT_STEP, checked_step
from .._metrics.training import sera_weights
from .._relevance.control import Function, Relevance
from ._weights import case_weights
from ._wrapper import Wrapper, checked_target

#: The shift is estimated at this many quantiles of the predictions.
_KNOTS = 40
#: Each estimate uses this share of the cases, but at least `_LEAST` and at most `_MOST`.
_SHARE, _LEAST, _MOST = 0.4, 100, 20_000
#: This many residuals at each end are pulled in to the next, so that no one case sets the shift.
_PULLED_IN = 2
#: The parts in which the shift is tried on cases that it has not seen.
_TRIALS = 5


class SeraCalibratedRegressor(Wrapper):
    r"""Shift any regressor's predictions toward those that minimise SERA. `score` is minus SERA.

    With SERA's weight $w$, the best prediction is $E[w(Y)\,Y \mid x] \,/\, E[w(Y) \mid x]$. For a
    prediction $g$, the values of $Y$ are taken to be $g$ plus the out-of-fold residuals of the
    nearest predictions, under a tricube kernel and within the target's range. The shift is then
    scaled down to what held-out cases support, less one standard error.

    **The predictions lean toward the rare values on purpose. They do not estimate the mean.**

    Parameters
    ----------
    estimator
        Any regressor. One in a `FrozenEstimator` is not refitted; give `fit` rows that it has not
        been trained on.
    ph, fit_options, step
        As for `RelevanceWeightedRegressor`.
    cv
        The folds that give the residuals: a splitter, or a number of shuffled folds, which keep
        any `groups` whole. For a time series, pass `TimeSeriesSplit()`.
    n_jobs
        The folds to fit at once.

    Attributes
    ----------
    estimator_, ph_
        The learner, fitted on all rows, and the relevance function.
    knots_, shifts_
        A prediction at a knot moves by that shift. Between knots, the shift is interpolated.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from iron_py import sera
    >>> from iron_py.learn import SeraCalibratedRegressor
    >>> x, noise = np.random.RandomState(0).normal(size=(2, 2000))
    >>> X, y = x[:, None], np.exp(0.4 * x + 0.4 * noise)
    >>> model = SeraCalibratedRegressor(KNeighborsRegressor(30), fit_options={"extr_type": "high"})
    >>> plain = model.fit(X[:1000], y[:1000]).estimator_.predict(X[1000:])
    >>> -model.score(X[1000:], y[1000:]) < 0.7 * sera(y[1000:], plain, ph=model.ph_)
    True
    """

    def __init__(
        self,
        estimator: Any,
        *,
        ph: Relevance | None = None,
        cv: Any = 5,
        fit_options: Mapping[str, Any] | None = None,
        step: float | None = DEFAULT_STEP,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.ph = ph
        self.cv = cv
        self.fit_options = fit_options
        self.step = step
        self.n_jobs = n_jobs

    def fit(self, X: Features, y: Data, *, groups: Labels | None = None, **fit_params: Any) -> Self:
        """Fit relevance, the learner and the shift.

        Parameters
        ----------
        X, y
            The features and the target.
        groups
            A label for each row, for `cv`. A search hands it on only under metadata routing.
        **fit_params
            Passed to the learner. A `sample_weight` among them weighs the calibration too.

        Returns
        -------
        SeraCalibratedRegressor
            This one, fitted.
        """
        X, trues = indexable(X, checked_target(y, self))
        given = next((w for k, w in fit_params.items() if k.endswith("sample_weight")), None)
        own = np.ones(len(trues)) if given is None else case_weights(given, len(trues))
        ph, step = self._relevance(trues[own > 0]), checked_step(self.step)
        estimator = clone(self.estimator).fit(X, trues, **fit_params)
        if isinstance(estimator, FrozenEstimator):
            rows, preds = np.arange(len(trues)), estimator.predict(X)
        else:
            rows, preds = self._out_of_fold(X, trues, groups, fit_params)
        preds, counted = finite_vector(preds, "The learner's prediction"), own[rows] > 0
        cases = trues[rows][counted], preds[counted], own[rows][counted]
        weigh = partial(sera_weights, ph=ph, step=step)
        self.knots_, shifts = _shifts(*cases, weigh)
        self.shifts_ = _support(*cases, weigh) * shifts
        self.estimator_, self.ph_ = estimator, ph
        return self

    def _out_of_fold(
        self, X: Features, y: Floats, groups: Labels | None, fit_params: dict[str, Any]
    ) -> tuple[Any, Floats]:
        cv = self.cv
        if isinstance(cv, int | np.integer):
            cv = (KFold if groups is None else GroupKFold)(cv, shuffle=True, random_state=0)
        # cross_val_predict would refuse folds that leave rows out, as those of a time series do.
        folds = list(check_cv(cv).split(X, y, groups))
        fitted = cross_validate(
            self.estimator,
            X,
            y,
            cv=folds,
            scoring=_no_score,
            params=fit_params,
            n_jobs=self.n_jobs,
            return_estimator=True,
            error_score="raise",
        )["estimator"]
        tests = [test for _, test in folds]
        preds = [m.predict(_safe_indexing(X, test)) for m, test in zip(fitted, tests, strict=True)]
        return np.concatenate(tests), np.concatenate(preds)

    def predict(self, X: Features, **predict_params: Any) -> Floats:
        """Predict with the fitted learner, and shift the result.

        Parameters
        ----------
        X
            The features.
        **predict_params
            Passed to the learner.

        Returns
        -------
        ndarray
            The shifted predictions.
        """
        preds = as_vector(super().predict(X, **predict_params), "The learner's prediction")
        return preds + np.interp(preds, self.knots_, self.shifts_)


def _no_score(*_: Any) -> float:
    return 0.0


def _shifts(y: Floats, preds: Floats, own: Floats, weigh: Function) -> tuple[Floats, Floats]:
    """Quantiles of the predictions, and how far the best prediction for SERA is from each."""
    knots = np.unique(np.quantile(preds, np.linspace(0, 1, _KNOTS)))
    residuals, end = y - preds, min(_PULLED_IN, (len(y) - 1) // 2)
    residuals = residuals.clip(*np.sort(residuals)[[end, -1 - end]])
    # Evenly thinned along the predictions, to bound the work.
    used = preds.argsort()[:: math.ceil(len(y) * _SHARE / _MOST)]
    count = min(len(used), max(_LEAST, int(_SHARE * len(used))))
    distances = np.abs(knots[:, None] - preds[used])
    reach = np.partition(distances, count - 1)[:, [count - 1]]
    # A little past the last neighbour, so that all cases tied with it count.
    kernel = (1 - (distances / np.where(reach, 1.001 * reach, np.inf)) ** 3) ** 3 * (
        distances <= reach
    )
    values = (knots[:, None] + residuals[used]).clip(y.min(), y.max())
    weights = kernel * own[used] * weigh(values)
    totals = weights.sum(axis=1)
    return knots, (weights * (values - knots[:, None])).sum(axis=1) / np.where(totals, totals, 1)


def _support(y: Floats, preds: Floats, own: Floats, weigh: Function) -> float:
    """The multiple of the shift that is best for held-out cases, less its standard error."""
    if len(y) < 2 * _TRIALS:
        return 0.0
    shift, trial = np.empty(len(y)), np.arange(len(y)) % _TRIALS
    for held in (trial == k for k in range(_TRIALS)):
        shift[held] = np.interp(preds[held], *_shifts(y[~held], preds[~held], own[~held], weigh))
    weights = own * weigh(y)
    gains, costs = weights * shift * (y - preds), weights * shift**2
    if not costs.any():
        return 0.0
    best = gains.sum() / costs.sum()
    return float(np.clip(best - np.linalg.norm((gains - best * costs) / costs.sum()), 0, 1))
