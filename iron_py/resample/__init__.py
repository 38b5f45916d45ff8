"""The resamplers of the R package UBL, for regression. Needs the `learn` extra.

Each splits the sorted target into bumps, runs of cases that are all rare or all normal, and then
shrinks or grows each bump. `fit_resample(X, y)` returns the rows that are kept, in their order,
followed by the new ones. In imbalanced-learn's `Pipeline`, only training folds are resampled.
"""

from .._base.extras import needs

with needs("learn"):
    from ._bumps import Bump
    from ._neighbours import distances, neighbours
    from ._samplers import (
        GaussNoiseRegress,
        RandOverRegress,
        RandUnderRegress,
        SMOGNRegress,
        SmoteRegress,
        WERCSRegress,
    )

__all__ = [
    "Bump",
    "GaussNoiseRegress",
    "RandOverRegress",
    "RandUnderRegress",
    "SMOGNRegress",
    "SmoteRegress",
    "WERCSRegress",
    "distances",
    "neighbours",
]


def __dir__() -> list[str]:
    return __all__
