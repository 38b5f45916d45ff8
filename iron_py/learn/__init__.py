"""Scoring, training and splitting by relevance with scikit-learn. Needs the `learn` extra."""

# Read _regressor.py first. It trains a learner with relevance weights, which _weights.py defines
# and _forwarding.py gets through pipelines and ensembles. _validation.py weights validation sets,
# and _inner_scorers.py keeps the weights from scorers that count relevance themselves.
#
# _calibrated.py shifts a learner's predictions instead, and its docstring lists the steps and their
# files. _wrapper.py holds what the two regressors share, and _layers.py looks inside a learner for
# both. _catboost.py and _cloning.py deal with CatBoost.
#
# The scorers are in _scorer.py, and the stratified folds in _split.py.

from .._base.extras import needs
from .._reports.training import sera_weights

with needs("learn"):
    from ._calibrated import SeraCalibratedRegressor
    from ._regressor import RelevanceWeightedRegressor
    from ._scorer import sera_scorer, skill_scorer, tw_mse_scorer, utility_scorer
    from ._split import RelevanceStratifiedKFold

__all__ = [
    "RelevanceStratifiedKFold",
    "RelevanceWeightedRegressor",
    "SeraCalibratedRegressor",
    "sera_scorer",
    "sera_weights",
    "skill_scorer",
    "tw_mse_scorer",
    "utility_scorer",
]


def __dir__() -> list[str]:
    return __all__
