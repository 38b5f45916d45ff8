"""The interval of a sum of one term for each case, when cases come in independent units.

A unit is a group, a block of rows in time order, or else a single case. Each `margin_of` function
gives half the width of the interval.
"""

from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from .._base.groups import Codes
from .._base.options import number, whole_number
from .._base.types import Floats

#: This many numbers are drawn at once, which keeps the resamples in the processor's cache.
_DRAWS = 2**16
#: More units than this are dealt at random into this many batches, whose sums are resampled.
_BATCHES = 1000
#: The standard error allows for this many more cases like the largest: one for each model.
UNSEEN_CASES = 2
#: Only a resample of one repeated unit, whose spread is mere rounding, gets past this.
_NO_SPREAD = 1e12
#: A unit with more of the weight than this has nothing to be compared with.
_ALONE = 0.999
#: Only this many of the heaviest units are simulated one by one.
_HEAVY_UNITS = 30
#: The spread of a unit's sum grows as a power of its weight: 1 if its errors are wholly shared, and
#: 0.5 if they are independent. Partly shared errors can need a larger quantile than either.
_POWERS = (1, 0.75)
#: A confidence level must stay this far from 0 and 1.
_LEAST_LEVEL = 1e-6


class Resampling(NamedTuple):
    """The options of an interval."""

    level: float
    resamples: int
    seed: int | np.random.Generator | None

    @classmethod
    def checked(
        cls, confidence_level: float, n_resamples: int, seed: int | np.random.Generator | None
    ) -> Self:
        level = number(confidence_level, "confidence_level", _LEAST_LEVEL, 1 - _LEAST_LEVEL)
        return cls(level, whole_number(n_resamples, "n_resamples", 2), seed)


class Units:
    """The independent units of some rows. `codes` numbers each row's unit, or None its own."""

    def __init__(self, codes: Codes | None, rows: int) -> None:
        self.codes = codes
        # A unit has no rows left if all of them were missing, or had a weight of 0.
        self.filled = np.ones(rows, bool) if codes is None else np.bincount(codes) > 0
        count = np.count_nonzero(self.filled)
        if count < 2:
            raise ValueError(
                "groups and block leave one unit to resample. Pass more, or shorter ones."
            )
        self.hold_several_cases = count < rows

    def sums(self, values: Floats) -> Floats:
        """The sum of the rows' values in each unit."""
        if self.codes is None:
            return values
        return np.bincount(self.codes, values)[self.filled].astype(float)

    def can_be_compared(self, weights: Floats) -> bool:
        """Whether no unit has nearly all of the weight."""
        return bool(self.sums(weights).max() <= _ALONE * weights.sum())

    def shares(self, weights: Floats) -> Floats:
        """Each unit's share of the weight. A group or block with nearly all of it is refused."""
        shares = self.sums(weights) / weights.sum()
        if shares.max() > _ALONE and self.codes is not None:
            raise ValueError(
                f"groups and block leave one unit with over {_ALONE:.1%} of the weight, so nothing "
                "shows how units vary. Add groups that hold relevant cases or, if rows are in time "
                "order, split that unit with a shorter block."
            )
        return shares


def margin_of_sum(terms: Floats, weights: Floats, units: Units, resampling: Resampling) -> float:
    """The margin for the sum of `terms`, which already hold their `weights`.

    The bootstrap copes with heavy tails but takes units to be alike. The leverage correction copes
    with unequal units but takes them to be normal. The wider of the two is returned.
    """
    if terms.min() == terms.max():
        return 0.0
    shares = units.shares(weights)
    if shares.max() > _ALONE:
        return np.inf
    level, resamples, seed = resampling
    rng = np.random.default_rng(seed)
    spread = np.ptp(terms)  # Terms are divided by this so that no square overflows.
    centred = (terms - terms.mean()) / spread
    resampled = _bootstrap_margin(units.sums(centred), abs(centred).max(), level, resamples, rng)
    corrected = _leverage_margin(units.sums(terms / spread), shares, level, resamples, rng)
    return float(spread * max(resampled, corrected))


def margin_of_count(
    terms: Floats, weights: Floats, heaviest: float, units: Units, resampling: Resampling
) -> float:
    """The margin for a difference of counts, to which no case adds more than `heaviest`.

    Resampling fails when few cases differ, as it cannot draw a difference that it has not seen. So,
    like Wilson's interval for a proportion, this one allows for as many more units that differ as
    the square of its quantile. That is about four, at a level of 95%.
    """
    shares = units.shares(weights)
    if shares.max() > _ALONE:
        return np.inf
    level, resamples, seed = resampling
    quantile = _leverage_quantile(shares, level, resamples, np.random.default_rng(seed))
    sums = units.sums(terms)
    differing = sums[sums != 0]
    # An unseen unit is like those that differ. It matters less as fewer units are left to surprise.
    share_alike = 1 - len(differing) / len(sums)
    typical_square = (differing**2).mean() if len(differing) else 0
    unseen_square = max(heaviest**2, share_alike * typical_square)
    unseen_units = NormalDist().inv_cdf((1 + level) / 2) ** 2
    variance = _leverage_variance(sums, shares) + unseen_units * unseen_square
    return float(quantile * np.sqrt(variance))


def _bootstrap_margin(
    units: Floats, largest_case: float, level: float, resamples: int, rng: np.random.Generator
) -> float:
    """The symmetric bootstrap-t margin, from the centred terms' sums in each unit."""
    # A small sample tends to lack the cases that matter most, and no resample can show that.
    variance = (units**2).sum() + UNSEEN_CASES * largest_case**2
    if len(units) > _BATCHES:
        batch = rng.integers(_BATCHES, size=len(units))
        units = np.bincount(batch, units).astype(float)
    n = len(units)
    ratios = []
    for size in _portions(resamples, n):
        drawn = units[rng.integers(n, size=(size, n))]
        with np.errstate(divide="ignore", invalid="ignore"):
            studentised = abs(drawn.sum(axis=1)) / np.sqrt(n * drawn.var(axis=1))
        ratios.append(np.where(studentised > _NO_SPREAD, np.inf, np.nan_to_num(studentised)))
    quantile = np.quantile(np.concatenate(ratios), level, method="higher")
    return float(quantile * np.sqrt(variance))


def _leverage_margin(
    sums: Floats, shares: Floats, level: float, resamples: int, rng: np.random.Generator
) -> float:
    """The margin from a leverage-corrected variance, with the quantile for these shares."""
    quantile = _leverage_quantile(shares, level, resamples, rng)
    return float(quantile * np.sqrt(_leverage_variance(sums, shares)))


def _leverage_variance(sums: Floats, shares: Floats) -> float:
    """The variance of the units' total. It is unbiased if errors are wholly shared within units."""
    residuals = sums - shares * sums.sum()
    return float((residuals**2 / _visible(shares)).sum())


def _visible(shares: Floats) -> Floats:
    """The part of each unit's variance that shows, as a heavy unit pulls the mean to its own."""
    return 1 - 2 * shares + shares @ shares


def _leverage_quantile(
    shares: Floats, level: float, resamples: int, rng: np.random.Generator
) -> float:
    """It is simulated, as Satterthwaite's degrees of freedom make the interval far too wide."""
    quantiles = []
    for power in _POWERS:
        ratios = _normal_ratios(shares, shares**power, resamples, rng)
        quantiles.append(np.quantile(ratios, level, method="higher"))
    return float(max(quantiles))


def _normal_ratios(
    shares: Floats, spreads: Floats, resamples: int, rng: np.random.Generator
) -> Floats:
    """Draws of the total's error over its corrected standard error, if units' sums are normal."""
    visible = _visible(shares)
    heavy = np.argpartition(-shares, min(_HEAVY_UNITS, len(shares) - 1))[:_HEAVY_UNITS]
    # The other units are drawn as one, and add to the variance what they are expected to.
    light_variances = spreads**2
    light_variances[heavy] = 0
    light_spread = np.sqrt(light_variances.sum())
    light_part = (light_variances / visible).sum()

    ratios = []
    for size in _portions(resamples, len(heavy)):
        sums = spreads[heavy] * rng.normal(size=(size, len(heavy)))
        total = sums.sum(axis=1) + light_spread * rng.normal(size=size)
        residuals = sums - np.outer(total, shares[heavy])
        heavy_part = residuals**2 @ (1 / visible[heavy])
        ratios.append(abs(total) / np.sqrt(heavy_part + light_part))
    return np.concatenate(ratios)


def _portions(resamples: int, units: int) -> list[int]:
    """How many resamples to draw at a time."""
    at_once = _DRAWS // units
    return [min(at_once, resamples - done) for done in range(0, resamples, at_once)]
