"""Relevance from the target's kernel density, as in DenseWeight (Steininger et al., 2021)."""

from itertools import pairwise

import numpy as np

from .._base.arrays import widened
from .._base.input import as_column, sorted_sample
from .._base.options import choice
from .._base.types import Data, Floats
from .control import SIDES, PhiControl
from .hermite import curve_through, relevance
from .slopes import with_safe_slopes

#: The factor in Silverman's rule of thumb for the bandwidth.
_SILVERMAN = 1.06
#: The grid follows the bandwidth, so a long tail makes it longer, and never coarser.
_STEPS_PER_BANDWIDTH = 32
#: The kernel ends after five bandwidths, where it has fallen to four millionths of its peak.
_KERNEL_STEPS = 5 * _STEPS_PER_BANDWIDTH
#: The grid passes the data by this many steps, so that the density is 0 at both of its ends.
_MARGIN_STEPS = _KERNEL_STEPS + 2
#: The control's curve is within this of the relevance at every value of the grid.
_TOLERANCE = 0.001
#: Between two equal kernels that are more bandwidths apart than this, the density dips.
_DIPPING_GAP = 2
#: In a rounded target, a gap of one unit is below this many least gaps, and one of two is above.
_ONE_UNIT = 1.5


def phi_density(y: Data | None, extr_type: str, *, as_iron: bool) -> PhiControl:
    r"""`phi_control` with `method="density"`. The result is a "range" control, as R knows it.

    With $p$ for the Gaussian kernel density of the target,

    $$\phi(y) = 1 - \frac{p(y) - \min p}{\max p - \min p}.$$

    The minimum is 0, which the density reaches far from the data. A side of the highest peak that
    is not wanted has relevance 0.
    """
    choice(extr_type, "With method='density', extr_type", SIDES)
    if y is None:
        raise ValueError("y is missing. Pass the training target, whose density is needed.")
    column = as_column(y, "y")
    sample = sorted_sample(widened(column), "y")

    bandwidth = _bandwidth(sample)
    values, density = _kernel_density(sample, bandwidth)
    values, density = _without_dips_from_rounding(values, density, sample, bandwidth)
    grid = np.column_stack([values, 1 - density / density.max()])
    peak = density.argmax()
    # A curve is level past its end points, so one that ends at the peak stays at 0 beyond it.
    if extr_type == "high":
        grid = grid[peak:]
    elif extr_type == "low":
        grid = grid[: peak + 1]
    return PhiControl("range", _few_points(grid), as_iron=as_iron)


def _kernel_density(sample: Floats, bandwidth: float) -> tuple[Floats, Floats]:
    """Evenly spaced values, and a multiple of the sorted sample's density at each of them."""
    step = bandwidth / _STEPS_PER_BANDWIDTH
    # Neighbouring values of the grid must stay apart when they are rounded.
    if step <= 2 * np.spacing(abs(sample[[0, -1]]).max()):
        raise ValueError(
            f"y is constant at {sample[0]:g}, or varies only in its last digits, so it has no "
            "density. Subtract a large offset if it has one, or give points with method='range'."
        )
    positions = (sample - sample[0]) / step + _MARGIN_STEPS
    length = int(positions[-1]) + 1 + _MARGIN_STEPS
    counts = _shared_counts(positions, length)

    distances = np.arange(-_KERNEL_STEPS, _KERNEL_STEPS + 1) / _STEPS_PER_BANDWIDTH
    kernel = np.exp(-(distances**2) / 2)
    values = sample[0] + step * (np.arange(length) - _MARGIN_STEPS)
    return values, np.convolve(counts, kernel, mode="same")


def _bandwidth(sample: Floats) -> float:
    """Silverman's rule of thumb for a sorted sample, with the standard deviation as its spread."""
    span = sample[-1] - sample[0]
    if span == 0:
        return 0.0
    # On a scale from 0 to 1, the squares neither overflow nor vanish.
    deviation = span * np.std((sample - sample[0]) / span)
    return float(_SILVERMAN * deviation * len(sample) ** (-1 / 5))


def _shared_counts(positions: Floats, length: int) -> Floats:
    """The cases at each whole position. A case is shared by its two neighbours, by nearness."""
    below = positions.astype(np.intp)
    share_above = positions - below
    counts = np.zeros(length)
    counts += np.bincount(below, weights=1 - share_above, minlength=length)
    counts += np.bincount(below + 1, weights=share_above, minlength=length)
    return counts


def _without_dips_from_rounding(
    values: Floats, density: Floats, sample: Floats, bandwidth: float
) -> tuple[Floats, Floats]:
    """The grid and its density, less the stretches between neighbours in a coarsely rounded target.

    Under a narrow kernel, grades of 5 and 6 have almost no density at 5.5. A prediction there would
    count as extreme, however common both grades are. The density at the cases stays as it is.
    """
    distinct = np.unique(sample)
    gaps = np.diff(distinct)
    if gaps.min() <= _DIPPING_GAP * bandwidth:
        return values, density
    # The stretches before the first case and after the last one are kept.
    is_one_unit = np.r_[False, gaps < _ONE_UNIT * gaps.min(), False]
    is_kept = ~is_one_unit[distinct.searchsorted(values)]
    is_kept[density.argmax()] = True
    kept = np.union1d(values[is_kept], distinct)
    return kept, np.interp(kept, values, density)


def _few_points(grid: Floats) -> Floats:
    """Control points, chosen among rows of (value, relevance), whose curve follows all the rows.

    They start as the ends and the least relevant row. Each round adds the row that is missed by
    most to every segment that is not yet near enough.
    """
    values, relevances = grid.T
    chosen = sorted({0, int(relevances.argmin()), len(grid) - 1})
    while True:
        points = with_safe_slopes(grid[chosen])
        curve = curve_through(points, as_iron=False, rounding=0)
        misses = abs(relevance(values, curve) - relevances)
        added = []
        for start, stop in pairwise(chosen):
            worst = start + int(misses[start:stop].argmax())
            if misses[worst] > _TOLERANCE:
                added.append(worst)
        if not added:
            return points
        chosen = sorted(chosen + added)
