"""The resamplers of the R package UBL, for regression. Needs the `learn` extra.

Each splits the sorted target into bumps, runs of cases that are all rare or all normal, and then
shrinks or grows each bump. `fit_resample(X, y)` returns the rows that are kept, in their order,
followed by the new ones. In imbalanced-learn's `Pipeline`, only training folds are resampled.
"""

# Read _resampler.py first: `fit_resample` there takes the steps that all resamplers share.
# _bumps.py finds the bumps, _sizes.py says how each changes, _draws.py draws its rows, and _rows.py
# makes new ones. _samplers.py has the six public classes, which choose among those steps.
# _columns.py and _tables.py take a table apart and put it together, and _carry.py reads `carry`.
# _space.py measures distances, _search.py finds neighbours, and _neighbours.py makes both public.
# _tree.py and _screen.py only make the search faster.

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
