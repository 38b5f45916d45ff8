"""One model's lead in skill over another, and how much of it could be luck."""

import math
from typing import NamedTuple

import numpy as np

from .._base.groups import Codes
from .._base.types import Floats, Numbers
from .gap import Gap
from .interval import UNSEEN_CASES, Resampling, Units, margin_of_sum

#: The rows are cut into half as many runs as the root of their number, but at least this many.
_FEWEST_RUNS = 6
#: This keeps a run that holds the whole divisor from causing a division by 0.
_LEAST_SHARE = 1e-9


class Lead(NamedTuple):
    """A difference in skill. Its vectors have an entry for each case, in the order of `rows`."""

    difference: float
    #: The difference is a ratio of two sums over the cases. A case pulls on it by its own gain,
    #: less the gain that its share of the divisor would lead one to expect.
    pulls: Floats
    #: Each case's share of the divisor, which is a constant's potential CRPS.
    shares: Floats
    rows: Numbers
    #: The part of the difference that is expected from fitting on the scored cases. A model with
    #: many distinct predictions gains more by that than one with few.
    optimism: float

    def gap(self, codes: Codes | None, resampling: Resampling) -> Gap:
        """The interval, if `codes` numbers each row's independent unit, or else rows are units."""
        margin = self.margin_of_cases(resampling.level)
        if codes is not None:
            units = Units(codes[self.rows], len(codes))
            if not units.can_be_compared(self.shares):
                reason = "one group or block has nearly all of the relevant values"
                return Gap(self.difference, why_unknown=reason)
            of_units = margin_of_sum(self.pulls, self.shares, units, resampling)
            margin = max(margin, of_units + abs(self.optimism))
        low = max(self.difference - margin, -1.0)
        high = min(self.difference + margin, 1.0)
        return Gap(self.difference, low, high)

    def margin_of_cases(self, level: float) -> float:
        """Half the width of the interval, if the cases are independent."""
        quantile = _student_quantile(level, len(self.pulls) - 1)
        seen = quantile * math.sqrt(np.square(self.pulls).sum())
        # A sample tends to lack the cases that matter most. More like its heaviest could dilute the
        # lead, and one of them could change the models' order.
        typical_share = np.square(self.shares).sum()
        dilution = self.difference * math.sqrt(UNSEEN_CASES * typical_share)
        return math.hypot(seen, dilution, typical_share) + abs(self.optimism)

    def margin_of_runs(self, level: float) -> float:
        """Half the width of the interval, if only long runs of rows are independent."""
        rows = len(self.rows)
        runs = min(rows, max(_FEWEST_RUNS, math.isqrt(rows) // 2))
        run_of_case = self.rows * runs // rows
        # This is the jackknife: how far the difference moves when each run is left out in turn.
        others_share = 1 - np.bincount(run_of_case, self.shares)
        moves = np.bincount(run_of_case, self.pulls) / np.maximum(others_share, _LEAST_SHARE)
        standard_error = math.sqrt((runs - 1) * moves.var())
        return _student_quantile(level, runs - 1) * standard_error + abs(self.optimism)


def _student_quantile(level: float, degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + level) / 2))
