"""The interval of a sum of one term for each case, when cases come in independent units."""

import numpy as np

from .._base.groups import Codes
from .._base.types import Floats

#: Cases drawn at once, which keeps the resamples in the cache.
_DRAWS = 2**16
#: More terms than this are dealt at random into this many batches, whose sums are resampled.
_BATCHES = 1000
#: The standard error allows for this many more cases like the largest: one for each model.
_UNSEEN_CASES = 2
#: Only a resample of one repeated unit, whose spread is mere rounding, gets past this.
_NO_SPREAD = 1e12
#: A unit with more of the weight than this has nothing to be compared with.
_ALONE = 0.999
#: Only this many of the heaviest units are simulated one by one.
_HEAVY_UNITS = 30
#: The spread of a unit's sum grows as a power of its weight: 1 if its errors are wholly shared, and
#: 0.5 if they are independent. Partly shared errors can need a larger quantile than either.
_POWERS = (1, 0.75)


def margin_of_sum(
    terms: Floats,
    weights: Floats,
    codes: Codes | None,
    *,
    level: float,
    resamples: int,
    rng: np.random.Generator,
) -> float:
    """Half the width of the interval for the sum of `terms`, which already hold their `weights`.

    `codes` numbers each case's unit, and None makes each case its own. The bootstrap copes with
    heavy tails but takes units to be alike. The leverage correction copes with unequal units but
    takes them to be normal. The wider of the two is returned.
    """
    filled = np.ones(len(terms), bool) if codes is None else np.bincount(codes) > 0

    def by_unit(values: Floats) -> Floats:
        return values if codes is None else np.bincount(codes, values)[filled].astype(float)

    if np.count_nonzero(filled) < 2:
        raise ValueError("groups and block leave one unit to resample. Pass more, or shorter ones.")
    if terms.min() == terms.max():
        return 0.0
    shares = by_unit(weights) / weights.sum()
    if shares.max() > _ALONE:
        if codes is None:
            return np.inf
        raise ValueError(
            f"groups and block leave one unit with over {_ALONE:.1%} of the weight, so nothing "
            "shows how units vary. Add groups that hold relevant cases or, if rows are in time "
            "order, split that unit with a shorter block."
        )
    spread = np.ptp(terms)  # Terms are divided by this so that no square overflows.
    centred = (terms - terms.mean()) / spread
    resampled = _bootstrap_margin(by_unit(centred), abs(centred).max(), level, resamples, rng)
    corrected = _leverage_margin(by_unit(terms / spread), shares, level, resamples, rng)
    return float(spread * max(resampled, corrected))


def _bootstrap_margin(
    units: Floats, largest_case: float, level: float, resamples: int, rng: np.random.Generator
) -> float:
    """The symmetric bootstrap-t margin, from the centred terms' sums in each unit."""
    # A small sample tends to lack the cases that matter most, and no resample can show that.
    variance = (units**2).sum() + _UNSEEN_CASES * largest_case**2
    if len(units) > _BATCHES:
        units = np.bincount(rng.integers(_BATCHES, size=len(units)), units).astype(float)
    n, t = len(units), []
    for size in _portions(resamples, n):
        drawn = units[rng.integers(n, size=(size, n))]
        with np.errstate(divide="ignore", invalid="ignore"):
            studentised = abs(drawn.sum(axis=1)) / np.sqrt(n * drawn.var(axis=1))
        t.append(np.where(studentised > _NO_SPREAD, np.inf, np.nan_to_num(studentised)))
    return float(np.quantile(np.concatenate(t), level, method="higher") * np.sqrt(variance))


def _leverage_margin(
    sums: Floats, shares: Floats, level: float, resamples: int, rng: np.random.Generator
) -> float:
    """The margin from a leverage-corrected variance, with the quantile that these shares give it.

    The variance is unbiased if errors are wholly shared within units. The quantile is simulated,
    since Satterthwaite's degrees of freedom make the interval several times too wide.
    """
    # A heavy unit pulls the overall mean towards its own, so only this part of its variance shows.
    visible = 1 - 2 * shares + shares @ shares
    variance = ((sums - shares * sums.sum()) ** 2 / visible).sum()
    ratios = (_normal_ratios(shares, shares**p, visible, resamples, rng) for p in _POWERS)
    return float(max(np.quantile(t, level, method="higher") for t in ratios) * np.sqrt(variance))


def _normal_ratios(
    shares: Floats, spreads: Floats, visible: Floats, resamples: int, rng: np.random.Generator
) -> Floats:
    """Draws of the total's error over its corrected standard error, if units' sums are normal."""
    heavy = np.argpartition(-shares, min(_HEAVY_UNITS, len(shares) - 1))[:_HEAVY_UNITS]
    light = np.ones(len(shares))
    light[heavy] = 0
    # The light units are drawn as one, and add to the variance what they are expected to.
    light_spread = np.sqrt(light @ spreads**2)
    own, pulled = (light / visible) @ spreads**2, (light / visible) @ shares**2
    t = []
    for size in _portions(resamples, len(heavy)):
        sums = spreads[heavy] * rng.normal(size=(size, len(heavy)))
        total = sums.sum(axis=1) + light_spread * rng.normal(size=size)
        variance = (sums - np.outer(total, shares[heavy])) ** 2 @ (1 / visible[heavy])
        t.append(abs(total) / np.sqrt(variance + own + pulled * total**2))
    return np.concatenate(t)


def _portions(resamples: int, units: int) -> list[int]:
    """How many resamples to draw at a time."""
    at_once = _DRAWS // units
    return [min(at_once, resamples - done) for done in range(0, resamples, at_once)]
