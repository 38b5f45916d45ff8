"""Scoring, training and splitting by relevance with scikit-learn. Needs the `learn` extra."""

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
