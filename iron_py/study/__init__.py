"""The study of Ribeiro and Moniz (2020), on your own data and learners. Needs the `learn` extra."""

from .._base.extras import needs

with needs("learn"):
    from ._bayes import SignTest, bayes_sign_test, percent_difference, plot_sign_tests
    from ._hyperband import HyperbandSearchCV, hyperband_schedule
    from ._learners import Learner, default_learners
    from ._protocol import run_study
    from ._results import Study

__all__ = [
    "HyperbandSearchCV",
    "Learner",
    "SignTest",
    "Study",
    "bayes_sign_test",
    "default_learners",
    "hyperband_schedule",
    "percent_difference",
    "plot_sign_tests",
    "run_study",
]


def __dir__() -> list[str]:
    return __all__
