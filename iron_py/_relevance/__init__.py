"""Relevance functions, which say how much each value of the target matters, from 0 to 1.

Read `hermite.py` first: it defines the curve through the control points. `control.py` wraps a curve
as the `PhiControl` that users hold. `fit.py` makes one, by calling the file of the chosen method,
which is `extremes.py`, `points.py`, `quantiles.py` or `density.py`. The last two get their slopes
from `slopes.py`. `phi.py` gives the relevance of values, with `apply.py` for their shapes and
types. `pieces.py` and `integral.py` integrate a curve.
"""
