"""Making any regressor predict for SERA, by shifting its predictions.

`fit` takes four steps, each of which has a file:

1. _out_of_fold.py predicts rows with learners that were not trained on them. These are the held-out
   cases of _held_out.py, and everything after this step is learnt from them alone.
2. _trials.py divides those cases again, so that a shift can be set on some and tried on others.
3. _shift.py finds the best shift under given weights, and scales it down to what the trials
   support.
4. _bound.py calls step 3 with several blends of SERA's weights and uniform ones, and chooses the
   shift that `max_mse_rise` allows.

Some words have one meaning in all these files. A *shift* is a curve that says how far to move each
prediction. To *lean* is to move predictions toward the rare values, away from the mean. To *centre*
is to move them so that they estimate the mean.
"""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils import indexable

from .._base.alignment import refuse_reordered
from .._base.docs import shares_docs
from .._base.input import as_vector, finite_vector
from .._base.options import number
from .._base.types import Data, Features, Floats, Labels
from .._relevance.control import Function
from .._relevance.phi import on_points
from .._reports.options import checked_step
from .._reports.training import sera_weights
from ._bound import Rise, choose_shift
from ._catboost import is_pool
from ._cloning import clonable
from ._forwarding import weights_name
from ._layers import groups_name, prediction_inputs
from ._out_of_fold import held_out_cases, learner_folds, predict_unseen
from ._regressor import RelevanceWeightedRegressor
from ._trials import plan_trials
from ._weights import case_weights
from ._wrapper import Wrapper, checked_target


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

    $w$ is blended with as little uniform weight as keeps MSE within `max_mse_rise`. If no lean
    fits within it, the predictions are centred: their out-of-fold total is made the target's, and
    spread that only adds error is taken out. A weighted learner is always centred, and so is any
    learner under `max_mse_rise=0`, except in time order, where an early bias may have ended.
    Otherwise the held-out cases must show the need. **Unless `max_mse_rise` is 0, the predictions
    may lean toward the rare values on purpose, and then do not estimate the mean.**

    Parameters
    ----------
    estimator
        Any regressor. One in a `FrozenEstimator` is not refitted; give `fit` rows that it has not
        been trained on. A `RelevanceWeightedRegressor` with no relevance of its own gets this one.
    max_mse_rise
        The share by which leaning may raise the out-of-fold MSE, in time order also that of the
        latest cases. It counts from the better of the learner's own and its centred predictions, so
        a learner's own lean uses it up too. "auto" allows a tenth, but at most half of what the
        learner gains over predicting the mean, with that gain taken less one standard error. 0
        calibrates to the mean, so that the predictions can be added up. None sets no bound.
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
    max_mse_rise: Rise = "auto"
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
        _refuse_pool(X)
        rise = _checked_rise(self.max_mse_rise)
        step = checked_step(self.step)
        refuse_reordered(X=X, y=y, sample_weight=sample_weight, groups=groups)
        X, target, groups = indexable(X, checked_target(y, self), groups)
        learner = clone(clonable(self.estimator))
        _refuse_prediction_inputs(learner, fit_params, rows=len(target))
        weights, params = _weights_and_params(
            learner, fit_params, sample_weight=sample_weight, groups=groups, rows=len(target)
        )

        ph = self._relevance_for(target, weights)
        trues = on_points(target, ph)  # This is the target in float64, with its relevance kept.
        # Stored models without a bound never shared their relevance, and must refit as they did.
        if rise is not None:
            _share_relevance(learner, ph)

        folds = learner_folds(self.cv, learner, X, trues, groups)
        # Names such as "step__sample_weight" reach the learner only while metadata routing is off.
        with config_context(enable_metadata_routing=False):
            learner.fit(X, trues, **params)
            rows, preds = predict_unseen(
                learner, X, trues, folds=folds, params=params, n_jobs=self.n_jobs
            )
        cases = held_out_cases(rows, preds, trues=trues, weights=weights, groups=groups)

        shift = choose_shift(
            cases,
            weigh=partial(sera_weights, ph=ph, step=step),
            trials=plan_trials(folds, cases),
            rise=rise,
            learner_leans=_leans(learner),
        )
        if _leans(learner) and rise is not None:
            # The final learner may predict further out than any fold's did. If the shift faded
            # there, its highest predictions would keep their whole lean and spoil the total.
            final_preds = finite_vector(learner.predict(X), "The learner's prediction")
            shift = shift.extended_to(final_preds, trues)

        self.estimator_ = learner
        self.ph_ = ph
        self.knots_, self.shifts_ = shift.with_fading_ends()
        return self

    @shares_docs(Wrapper.predict)
    def predict(self, X: Features, **predict_params: Any) -> Floats:
        """Predict with the fitted learner, and shift the result.

        Returns
        -------
        ndarray
            The shifted predictions.
        """
        unshifted = super().predict(X, **predict_params)
        preds = as_vector(unshifted, "The learner's prediction")
        _refuse_prediction_inputs(self.estimator_, predict_params, rows=len(preds))
        return preds + np.interp(preds, self.knots_, self.shifts_)


def _refuse_pool(X: Features) -> None:
    if is_pool(X):
        raise ValueError(
            "X is a CatBoost Pool, which cannot be divided into folds here. Pass the features "
            "as a data frame or an array, with y, and give cat_features to fit."
        )


def _refuse_prediction_inputs(estimator: Any, params: dict[str, Any], *, rows: int) -> None:
    names = prediction_inputs(estimator, params, rows=rows)
    if names:
        raise ValueError(
            f"{names[0]} is part of each row's prediction, but the shift is learnt from "
            "predictions made from X alone, so it would be wrong. Make it a column of X, or use "
            "RelevanceWeightedRegressor alone, which passes it on."
        )


def _checked_rise(rise: Rise) -> Rise:
    if rise is None:
        return None
    if not isinstance(rise, str):
        return number(rise, "max_mse_rise", 0)
    if rise != "auto":
        raise ValueError(
            f'max_mse_rise must be a finite number of at least 0, "auto" or None, not {rise!r}.'
        )
    return rise


def _weights_and_params(
    learner: Any,
    fit_params: dict[str, Any],
    *,
    sample_weight: Data | None,
    groups: Labels | None,
    rows: int,
) -> tuple[Floats, dict[str, Any]]:
    """The cases' own weights, and `fit_params` with any weights and groups the learner takes."""
    params = dict(fit_params)
    weights = case_weights(sample_weight, rows)
    if sample_weight is not None or params:
        name = weights_name(learner)
        if name is not None and sample_weight is None:
            # A pipeline's user may have passed the weights as "step__sample_weight".
            sample_weight = params.pop(name, None)
            weights = case_weights(sample_weight, rows)
        if name is not None and sample_weight is not None:
            params[name] = weights

    if groups is not None:
        name = groups_name(learner)
        if name is not None:
            params.setdefault(name, groups)
    return weights, params


def _share_relevance(learner: Any, ph: Function) -> None:
    """Give `ph` to a weighted learner that has no relevance of its own."""
    if not isinstance(learner, RelevanceWeightedRegressor):
        return
    if learner.ph is None and not learner.fit_options:
        learner.set_params(ph=ph)


def _leans(learner: Any) -> bool:
    """Whether the learner is known to have been trained with relevance weights."""
    return isinstance(learner, RelevanceWeightedRegressor) and learner.blend < 1
