"""A block of targets or predictions, with their relevance, which is computed only if asked for."""

from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np

from .._base.arrays import widened
from .._base.types import Floats, Numbers
from .._relevance.apply import snapped
from .._relevance.control import PhiControl, curve_of
from .._relevance.hermite import relevance
from .._scores.score import Staircase
from .lookup import Lookup, table_for

#: Where relevance comes from: a control, each case's own relevance, or nowhere, if none is needed.
type Source = PhiControl | Numbers | None


class Values:
    """What the definitions know as `case.true` and `case.pred`.

    `column_length` is the length of the column that this block was cut from. It decides whether a
    table of weights would pay.
    """

    def __init__(self, given: Numbers, source: Source, column_length: int = 0) -> None:
        self.given = given
        self.source = source
        self.column_length = column_length
        self.value = widened(given)
        self._staircases: dict[tuple[Staircase, Any], Numbers] = {}

    @cached_property
    def position(self) -> Floats:
        """The values, but exactly on a control point where only rounding had moved one off it."""
        curve = curve_of(cast(PhiControl, self.source))
        return snapped(self.given, curve, self.value)

    @cached_property
    def phi(self) -> Floats:
        if isinstance(self.source, PhiControl):
            return relevance(self.position, curve_of(self.source))
        return widened(self.source)

    def by_relevance(self, staircase: Staircase, parameter: Any) -> Numbers:
        """`staircase(phi, parameter)`, such as SERA's weights for a step."""
        key = (staircase, parameter)
        if key not in self._staircases:
            table = self._table(staircase, parameter)
            if table is None:
                self._staircases[key] = staircase(self.phi, parameter)
            else:
                self._staircases[key] = table(self.position)
        return self._staircases[key]

    def _table(self, staircase: Staircase, parameter: Any) -> Lookup | None:
        # A table saves computing phi, so it is of no use once phi is known.
        is_phi_known = "phi" in vars(self)
        if is_phi_known or not isinstance(self.source, PhiControl):
            return None
        return table_for(staircase, self.source, parameter, len(self.given), self.column_length)

    def any_relevant(self) -> bool:
        """Whether any value has a relevance above 0.

        A weight that is above that of relevance 0 proves it. Looking there first keeps `sera` from
        computing the phi that its table has just saved.
        """
        for (staircase, parameter), steps in self._staircases.items():
            if len(steps) and steps[steps.argmax()] > _at_no_relevance(staircase, parameter):
                return True
        return bool((self.phi > 0).any())

    def select(self, rows: Numbers) -> Values:
        return Values(self.given[rows], source_of_rows(self.source, rows))


def source_of_rows(source: Source, rows: slice | Numbers) -> Source:
    """The source of relevance for some of the rows. A control serves them all."""
    return source[rows] if isinstance(source, np.ndarray) else source


@lru_cache
def _at_no_relevance(staircase: Staircase, parameter: Any) -> float:
    return staircase(np.zeros(1), parameter).item()
