"""The option `step`, and the cut-offs of a SER curve."""

import numpy as np

from .._base.options import number
from .._base.types import Floats
from . import definition

DEFAULT_STEP = 0.001
#: Cut-offs times models in one set of SER curves: 160 MB.
MAX_CURVE = 20_000_000


def checked_step(step: float | None) -> float | None:
    try:
        return None if step is None else number(step, "step", 1e-9, 0.5)
    except ValueError as error:
        raise ValueError(f"{error} Pass step=None for the exact integral.") from None


def cutoffs(step: float | None, models: int = 1) -> Floats:
    """The cut-offs of a curve that has the same length for any number of cases."""
    if step is None:
        raise ValueError("step=None has no curve of constant size. Use a step such as 0.001.")
    count = definition.last_cutoff(step) + 1
    refuse_long_curves(count, models)
    return definition.cutoff(np.arange(count, dtype=float), step)


def refuse_long_curves(count: int, models: int) -> None:
    if count * models > MAX_CURVE:
        raise ValueError(
            f"This step gives {count:,} thresholds for each of {models} model(s), and SER "
            f"curves hold at most {MAX_CURVE:,} values in memory. Use a larger step, such as 0.001."
        )
