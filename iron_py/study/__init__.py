"""The study of Ribeiro and Moniz (2020), on your own data and learners. Needs the `learn` extra."""

# Read `_protocol.py` first: `run_study` checks its arguments (`_input.py`), splits each data set
# (`_design.py`), runs the stages (`_stages.py`) and makes the tables (`_results.py`). A stage is a
# set of tasks (`_tasks.py`), which `_runner.py` runs and saves under a name from `_fingerprint.py`.
# `_learners.py` builds the default learners from `_prepare.py`, `_trees.py` and `_mars.py`.
# `_hyperband.py` and `_bayes.py` are a search and a test that can also be used alone.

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
