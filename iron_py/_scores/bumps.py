"""The bumps of a relevance function, which say how large an error utility forgives.

A bump is a stretch of the target from one local minimum of relevance to the next, with its peak at
the local maximum between them. Its tolerance is twice the distance from the peak to the nearer
edge.
"""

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
        y = self.direction * trues
        preds = self.direction * preds
        error = np.abs(preds - y)
        is_above = preds > y
        bump = count_reached(self.edges[1:-1], y)
        edge = self.edges[bump + is_above]
        neighbouring_peak = self.peaks[bump + 2 * is_above]

        def share_of_limit(end: Floats) -> Floats:
            limit = np.minimum(self.tolerances[bump], np.abs(y - end))
            # No error within a limit of 0 gives NaN, which fmin turns into uba's 1.
            return np.fmin(error / limit, 1)

        return share_of_limit(edge), share_of_limit(neighbouring_peak)


#: One bump over all values. It has no tolerance of its own.
_LONE = Bumps(
    edges=np.array([-np.inf, np.inf]),
    peaks=np.array([-np.inf, 0, np.inf]),
    tolerances=np.array([np.nan]),
    direction=1,
)


def relevance_bumps(control: PhiControl, *, as_uba: bool, tolerance: float | None) -> Bumps | None:
    """The bumps. One without a tolerance gets the given one, or else the least of the others'.

    If there is neither, the result is None.
    """
    bumps = _bumps(control, as_uba=as_uba)
    lacking = np.isnan(bumps.tolerances)
    # uba lets a peak that lies on its bump's edge forgive nothing, not even a perfect prediction.
    if not as_uba:
        lacking |= bumps.tolerances == 0
    if tolerance is not None:
        stand_in = number(tolerance, "tolerance", 0)
    elif lacking.all():
        return None
    else:
        stand_in = bumps.tolerances[~lacking].min()
    return bumps._replace(tolerances=np.where(lacking, stand_in, bumps.tolerances))


@lru_cache
def _bumps(control: PhiControl, *, as_uba: bool) -> Bumps:
    x, relevance = _level_points(control)
    only_falls = bool((np.diff(relevance) < 0).all())
    if len(x) < 2 or (only_falls and as_uba):
        return _LONE
    if only_falls:
        # uba finds no bumps where only low values matter, so the mirror image stands in.
        return _between_minima(-x[::-1], relevance[::-1], direction=-1)
    return _between_minima(x, relevance, direction=1)


def _level_points(control: PhiControl) -> tuple[Floats, Floats]:
    """The positions and relevances of the control points at which the curve has no slope."""
    # The slopes are the curve's own: it is level on a plateau, whatever the points ask for.
    points = control.points[curve_of(control).pieces[2, 1:] == 0]
    positions = []
    relevances = []
    # Neighbouring points of equal relevance count as one, at their mean.
    for relevance, run in groupby(points.tolist(), key=lambda point: point[1]):
        positions.append(fmean(point[0] for point in run))
        relevances.append(relevance)
    return np.array(positions), np.array(relevances)


def _between_minima(x: Floats, relevance: Floats, direction: int) -> Bumps:
    rises = np.diff(relevance) > 0
    # An end point has one neighbour only, which alone decides what it is.
    is_minimum = np.r_[True, ~rises] & np.r_[rises, True]
    is_maximum = np.r_[True, rises] & np.r_[~rises, True]
    edges = np.r_[-np.inf, x[is_minimum], np.inf]
    peaks = x[is_maximum]

    # Where relevance starts or ends at a minimum, the bump beyond has no peak. It takes the
    # tolerance of its neighbour.
    peakless_before = int(is_minimum[0])
    peakless_after = int(is_minimum[-1])
    around_peaks = edges[peakless_before : len(edges) - peakless_after]
    tolerances = 2 * np.minimum(peaks - around_peaks[:-1], around_peaks[1:] - peaks)
    missing_peaks = (1 + peakless_before, 1 + peakless_after)
    return Bumps(
        edges=edges,
        peaks=np.pad(peaks, missing_peaks, constant_values=(-np.inf, np.inf)),
        tolerances=np.pad(tolerances, (peakless_before, peakless_after), mode="edge"),
        direction=direction,
    )
