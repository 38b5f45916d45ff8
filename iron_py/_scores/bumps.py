"""The bumps of a relevance function, which say how large an error utility forgives."""

from functools import lru_cache
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import numpy as np

from .._base.arrays import count_reached
from .._base.options import number
from .._base.types import Floats
from .._relevance.control import PhiControl, curve_of


class Bumps(NamedTuple):
    """Bump g runs from `edges[g]` to `edges[g + 1]`, and peaks at `peaks[g + 1]`.

    `edges` and `peaks` end in infinities, which stand for neighbours that are not there.
    """

    edges: Floats
    peaks: Floats
    tolerances: Floats
    #: -1 if these are the bumps of the mirror image.
    direction: int

    def losses(self, trues: Floats, preds: Floats) -> tuple[Floats, Floats]:
        r"""$\Gamma_B$ and $\Gamma_C$: the error as a share of its limit, and at most 1.

        On the prediction's side, the limits are the distances from the target to its bump's edge
        and to the next bump's peak. Neither exceeds the bump's tolerance.
        """
        y, preds = self.direction * trues, self.direction * preds
        above, error = preds > y, np.abs(preds - y)
        g = count_reached(self.edges[1:-1], y)

        def share(end: Floats) -> Floats:
            # fmin also gives 1 for no error within a limit of 0.
            return np.fmin(error / np.minimum(self.tolerances[g], np.abs(y - end)), 1)

        return share(self.edges[g + above]), share(self.peaks[g + 2 * above])


#: One bump over all values. It has no tolerance of its own.
_LONE = Bumps(np.r_[-np.inf, np.inf], np.r_[-np.inf, 0, np.inf], np.r_[np.nan], direction=1)


def relevance_bumps(control: PhiControl, as_uba: bool, tolerance: float | None) -> Bumps | None:
    """The bumps. One without a tolerance gets the given one, or else the others' least.

    If there is neither, the result is None.
    """
    bumps = _bumps(control, as_uba)
    own = bumps.tolerances
    # uba lets a peak that lies on its bump's edge forgive nothing, not even a perfect prediction.
    lacking = np.isnan(own) | ((own == 0) & (not as_uba))
    least = min(own[~lacking], default=np.nan)
    given = least if tolerance is None else number(tolerance, "tolerance", 0)
    return None if np.isnan(given) else bumps._replace(tolerances=np.where(lacking, given, own))


@lru_cache
def _bumps(control: PhiControl, as_uba: bool) -> Bumps:
    """Each local minimum of the level control points starts a bump."""
    # The slopes are the curve's own: it is level on a plateau, whatever the points ask for.
    level_points = control.points[curve_of(control).pieces[2, 1:] == 0]
    if not len(level_points):
        return _LONE
    # Neighbouring points of equal relevance count as one, at their mean.
    runs = groupby(level_points.tolist(), key=lambda point: point[1])
    x, r = np.array([(fmean(point[0] for point in run), level) for level, run in runs]).T
    only_falls = bool((np.diff(r) < 0).all())
    if len(x) == 1 or (only_falls and as_uba):
        return _LONE
    if only_falls:
        x, r = -x[::-1], r[::-1]

    rises = np.diff(r) > 0
    edges = np.r_[-np.inf, x[np.r_[True, ~rises] & np.r_[rises, True]], np.inf]
    peaks = x[np.r_[True, rises] & np.r_[~rises, True]]
    # Where relevance starts or ends at a minimum, the bump beyond it has no peak.
    before, after = int(rises[0]), int(not rises[-1])
    ends = edges[before : len(edges) - after]
    tolerances = 2 * np.minimum(peaks - ends[:-1], ends[1:] - peaks)
    return Bumps(
        edges,
        np.pad(peaks, (1 + before, 1 + after), constant_values=(-np.inf, np.inf)),
        np.pad(tolerances, (before, after), mode="edge"),
        direction=-1 if only_falls else 1,
    )
