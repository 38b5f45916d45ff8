"""Refusing what float64 or the memory cannot hold."""

import math

from .._base.types import Numbers

#: Cut-offs times models in one set of SER curves: 160 MB.
MAX_CURVE = 20_000_000
#: Where all values are below this, the squares of their differences may underflow.
_SMALLEST = 1e-120


def largest_size(*columns: Numbers) -> float:
    """The largest absolute value in any of the columns."""
    return max(max(-float(column.min()), float(column.max())) for column in columns)


def refuse_out_of_range(total: float, *columns: Numbers) -> None:
    """Refuse columns whose squares underflow, or finite ones whose `total` of squares is not."""
    largest = largest_size(*columns)
    underflows = 0 < largest < _SMALLEST
    overflows = math.isfinite(largest) and not math.isfinite(total)
    if underflows or overflows:
        raise ValueError(
            f"trues and preds reach {largest:g}, so their squares are out of float64's range. "
            "Rescale them."
        )


def refuse_long_curves(count: int, models: int) -> None:
    if count * models > MAX_CURVE:
        raise ValueError(
            f"This step gives {count:,} thresholds for each of {models} model(s), and SER "
            f"curves hold at most {MAX_CURVE:,} values in memory. Use a larger step, such as 0.001."
        )
