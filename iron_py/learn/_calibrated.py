"""Making any regressor predict for SERA, by shifting its predictions."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, check_cv, cross_validate
from sklearn.utils import _safe_indexing, get_tags, indexable

from .._base.alignment import refuse_reordered
from .._base.docs import shares_docs
from .._base.groups import encode
from .._base.input import as_vector, finite_vector
from .._base.options import number
from .._base.types import Data, Features, Floats, Labels
from .._reports.options import checked_step
from .._reports.training import sera_weights
from ._catboost import is_pool
from ._cloning import clonable
from ._forwarding import groups_name, prediction_inputs, weights_name
from ._regressor import RelevanceWeightedRegressor
from ._shift import Cases, Fold, Rows, bounded_shifts
from ._weights import case_weights
from ._wrapper import Wrapper, checked_target

#: Where the folds of `cv` cannot test the shift, the predicted rows are split into this many parts.
_TRIALS = 5
#: Fewer rows or groups than this cannot be divided into trials.
_FEWEST_UNITS = 3


@shares_docs(Wrapper)
@dataclass(eq=False, repr=False)
class SeraCalibratedRegressor(Wrapper):
    r"""Shift any regressor's predictions to lower SERA, at a bounded cost. `score` is minus SERA.

    With SERA's weight $w$, the best prediction is $E[w(Y)\,Y \mid x] \,/\, E[w(Y) \mid x]$. For a
    prediction $g$, the values of $Y$ are taken to be $g$ plus the out-of-fold residuals of the
    nearest predictions, under a tricube kernel and within the target's range. The shift is then
    tried on each fold of `cv`, having been set only by rows which that fold trains on, and scaled
    down to what those trials support, less one standard error. In time order, the latest cases
    must support it too. It fades to 0 beyond the predictions that it was learnt from.

    $w$ is blended with as little uniform weight as keeps MSE within `max_mse_rise`. **Unless that
    is 0, the predictions lean toward the rare values on purpose, and do not estimate the mean.**

    Parameters
    ----------
    estimator
        Any regressor. One in a `FrozenEstimator` is not refitted; give `fit` rows that it has not
        been trained on. A `RelevanceWeightedRegressor` with no relevance of its own gets this one.
    max_mse_rise
        The share by which leaning may raise the out-of-fold MSE, in time order also that of the
        latest cases. It counts from the learner calibrated to the mean, so a learner's own lean
        uses it up too. 0 calibrates to the mean. None sets no bound.
    cv
        The folds that give the residuals and try the shift: a splitter, or a number of shuffled
        folds, which keep any `groups` whole. For a time series, pass `TimeSeriesSplit()`, also
        with a frozen estimator.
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
    >>> -model.score(X[1000:], y[1000:]) < 0.9 * sera(y[1000:], plain, ph=model.ph_)
    True
    """

    _: KW_ONLY
    max_mse_rise: float | None = 0.1
    cv: Any = 5
    n_jobs: int | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Models that were stored before there was a bound stay without one.
        super().__setstate__({"max_mse_rise": None} | state)

    def fit(
        self,
        X: Features,
        y: Data,
        sample_weight: Data | None = None,
        *,
        groups: Labels | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit relevance, the learner and the shift.

        Parameters
        ----------
        X, y
            The features and the target.
        sample_weight
            The cases' own weights. They weigh the shift, and the learner too if it can take them.
        groups
            A label for each row, for `cv` and for a search inside `estimator`. A search around
            this regressor hands it on only under metadata routing.
        **fit_params
            Passed to the learner. Values for each row that its predictions need too, such as
            `base_margin`, `init_score` or `baseline`, are refused, here and in `predict`.

        Returns
        -------
        SeraCalibratedRegressor
            This one, fitted.
        """
        if is_pool(X):
            raise ValueError(
                "X is a CatBoost Pool, which cannot be divided into folds here. Pass the features "
                "as a data frame or an array, with y, and give cat_features to fit."
            )
        rise = None if self.max_mse_rise is None else number(self.max_mse_rise, "max_mse_rise", 0)
        refuse_reordered(X=X, y=y, sample_weight=sample_weight, groups=groups)
        given = {"sample_weight": sample_weight, "groups": groups, **fit_params}
        X, trues, groups = indexable(X, checked_target(y, self), groups)
        estimator = clone(clonable(self.estimator))
        _refuse_prediction_inputs(estimator, fit_params, rows=len(trues))
        name = weights_name(estimator) if sample_weight is not None or fit_params else None
        if sample_weight is None and name:  # A pipeline's user may pass "step__sample_weight".
            sample_weight = fit_params.pop(name, None)
        own = case_weights(sample_weight, len(trues))
        if sample_weight is not None and name:
            fit_params[name] = own
        if groups is not None and (name := groups_name(estimator)):
            fit_params.setdefault(name, groups)
        (ph, trues), step = self._fit_relevance(trues, own), checked_step(self.step)
        weighted = isinstance(estimator, RelevanceWeightedRegressor)
        if weighted and rise is not None and estimator.ph is None and not estimator.fit_options:
            estimator.set_params(ph=ph)

        frozen, folds = isinstance(estimator, FrozenEstimator), self._folds(X, trues, groups)
        # Names such as "step__sample_weight" reach the learner only while metadata routing is off.
        with config_context(enable_metadata_routing=False):
            estimator.fit(X, trues, **fit_params)
            if frozen:
                rows, preds = np.arange(len(trues)), estimator.predict(X)
            else:
                rows = np.concatenate([test for _, test in folds])
                preds = self._out_of_fold(estimator, X, trues, folds=folds, params=fit_params)
        counted = own[rows] > 0
        if not counted.any():
            raise ValueError("sample_weight is 0 on every row that cv holds out. Pass other folds.")
        rows, preds = rows[counted], finite_vector(preds, "The learner's prediction")[counted]
        units = rows if groups is None else encode(groups, "groups", len(trues))[0][rows]
        cases = Cases(trues[rows], preds, weights=own[rows], units=units)

        weigh = partial(sera_weights, ph=ph, step=step)
        trials, in_order = _trials(folds, rows, units)
        knots, shifts, kept = bounded_shifts(cases, weigh, rise, trials=trials, in_order=in_order)
        if weighted and in_order and not kept and estimator.blend < 1:
            # In time order, few shifts are supported, so the weights' lean could not be taken back.
            plain = clone(self).set_params(estimator__blend=1).fit(X, trues, **given)
            estimator, knots, shifts = plain.estimator_, plain.knots_, plain.shifts_
        self.estimator_, self.ph_, self.knots_, self.shifts_ = estimator, ph, knots, shifts
        return self

    def _folds(self, X: Features, y: Floats, groups: Labels | None) -> list[Fold]:
        cv = self.cv
        if isinstance(cv, int | np.integer):
            if isinstance(self.estimator, FrozenEstimator):
                return []  # Nothing is refitted, so `_trials` divides the rows, however few.
            cv = (KFold if groups is None else GroupKFold)(cv, shuffle=True, random_state=0)
        rows = np.arange(len(y))
        return [(rows[train], rows[test]) for train, test in check_cv(cv).split(X, y, groups)]

    def _out_of_fold(
        self, estimator: Any, X: Features, y: Floats, *, folds: list[Fold], params: dict[str, Any]
    ) -> Floats:
        # cross_val_predict would refuse folds that leave rows out, as those of a time series do.
        fitted = cross_validate(
            estimator,
            X,
            y,
            cv=folds,
            scoring=lambda *_: 0.0,  # Only the fitted models are wanted, so nothing is scored.
            params=params,
            n_jobs=self.n_jobs,
            return_estimator=True,
            error_score="raise",
        )["estimator"]
        preds = []
        for model, (train, test) in zip(fitted, folds, strict=True):
            held = _safe_indexing(X, test)
            if get_tags(model).input_tags.pairwise:  # A kernel has a column for each training row.
                held = _safe_indexing(held, train, axis=1)
            preds.append(model.predict(held))
        return np.concatenate(preds)

    @shares_docs(Wrapper.predict)
    def predict(self, X: Features, **predict_params: Any) -> Floats:
        """Predict with the fitted learner, and shift the result.

        Returns
        -------
        ndarray
            The shifted predictions.
        """
        preds = as_vector(super().predict(X, **predict_params), "The learner's prediction")
        _refuse_prediction_inputs(self.estimator_, predict_params, rows=len(preds))
        return preds + np.interp(preds, self.knots_, self.shifts_)


def _refuse_prediction_inputs(estimator: Any, params: dict[str, Any], *, rows: int) -> None:
    names = prediction_inputs(estimator, params, rows=rows)
    if names:
        raise ValueError(
            f"{names[0]} is part of each row's prediction, but the shift is learnt from "
            "predictions made from X alone, so it would be wrong. Make it a column of X, or use "
            "RelevanceWeightedRegressor alone, which passes it on."
        )


def _trials(folds: list[Fold], rows: Rows, units: Rows) -> tuple[list[Fold], bool]:
    """The folds as positions among the predicted `rows`, and whether they run forward in time."""
    trials: list[Fold] = [
        (np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test)))
        for train, test in folds
    ]
    if any(len(setting) for setting, _ in trials):
        # Folds that run forward never come back to test the rows that they began with.
        return trials, not any(np.isin(test, folds[0][0]).any() for _, test in folds)
    # No fold trains on another's rows, as with a single split, so the predicted rows are divided.
    labels, places = np.unique(units, return_inverse=True)
    if len(labels) < _FEWEST_UNITS:
        return [], False
    parts = min(_TRIALS, len(labels) - 1)
    in_order = bool(folds) and all(train.max() < test.min() for train, test in folds)
    cv = TimeSeriesSplit(parts) if in_order else KFold(parts, shuffle=True, random_state=0)
    return _trials(list(cv.split(labels)), places, units)
