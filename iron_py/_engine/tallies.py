"""How each kind of total is kept while the rows go by.

A tally keeps one total in a fixed number of *slots*. Slots come as an array whose axes are the
model, the slot and, if there are groups, the group. Each tally can do three things:

- `of_block` gives the slots for one model in one block of rows,
- `merge` makes the slots of several blocks, batches or chunks into those of all their rows, and
- `value` reads the total from the slots.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.types import Array, Floats
from .._scores.score import Comoment, Cumulative, Sum, Total, share
from .block import Block, sums_by_code

#: A constant's comoment is only rounding, which is below this share of its centres' product.
_CONSTANT = 1e-6 * np.finfo(float).eps ** 2
#: Adding this multiple of the terms' total size, and taking it away again, rounds each term to a
#: grid that is so coarse that no sum of them is rounded.
_COARSE = 4


class Tally:
    """What most tallies share: a single slot, which holds the total, and merges by adding."""

    width = 1

    def of_block(self, block: Block, *, has_infinity: bool) -> Sequence[Array]:
        """`has_infinity` asks for the slower product that allows for infinite predictions."""
        raise NotImplementedError

    def merge(self, parts: list[Floats]) -> Floats:
        return sum(parts[1:], start=parts[0])

    def value(self, slots: Floats) -> Floats:
        return slots[:, 0]


def tally_for(total: Total) -> Tally:
    if isinstance(total, Comoment):
        return ComomentTally(total)
    if isinstance(total, Cumulative):
        return CumulativeTally(total)
    return CancellingTally(total) if total.cancels else SumTally(total)


class SumTally(Tally):
    def __init__(self, total: Sum) -> None:
        self.total = total

    def of_block(self, block: Block, *, has_infinity: bool) -> Sequence[Array]:
        if self.total.among is not None:
            block = block.among(self.total.among)
        terms: Array = block.product(self.total.factors, weighted=self.total.weighted)
        if has_infinity and len(self.total.factors) > 1:
            # An infinite error times a weight of 0 is NaN, but such a case does not count.
            terms = np.where(np.isnan(terms) & np.isinf(block.pred.value), 0, terms)
        return self._slots(block, terms)

    def _slots(self, block: Block, terms: Array) -> Sequence[Array]:
        return (block.add(terms),)


class CancellingTally(SumTally):
    """A sum of terms of both signs, in which the small ones must outlive the large that cancel.

    Each term is split in two. The first slot sums the coarse parts, exactly, and the second sums
    what is left of the terms.
    """

    width = 2

    def _slots(self, block: Block, terms: Array) -> Sequence[Array]:
        large = _COARSE * np.abs(terms).sum()
        coarse = (terms + large) - large if math.isfinite(large) else np.zeros(len(terms))
        return block.add(coarse), block.add(terms - coarse)

    def value(self, slots: Floats) -> Floats:
        return slots[:, 0] + slots[:, 1]


class CumulativeTally(Tally):
    """A slot for each level, such as each cut-off of a SER curve. It takes no groups."""

    def __init__(self, total: Cumulative) -> None:
        self.total = total
        self.width = total.length

    def of_block(self, block: Block, *, has_infinity: bool) -> Sequence[Array]:
        # A case's bin is the number of levels that it reaches. Those in bin 0 count nowhere.
        bins = (block[self.total.level] + 1).astype(np.intp).clip(0, self.width)
        by_bin = sums_by_code(bins, block.product((self.total.term,)), self.width + 1)
        return list(sums_from_the_top(by_bin[1:]))

    def value(self, slots: Floats) -> Floats:
        return slots


class _Moments(NamedTuple):
    """The slots of a comoment of the terms u and v."""

    weight: Array
    #: The weighted means of u and v, as nearly as float64 holds them.
    u_centre: Array
    v_centre: Array
    #: The weighted sums of the deviations from those centres, and of the deviations' product.
    u_total: Array
    v_total: Array
    uv_total: Array

    @classmethod
    def in_slots(cls, slots: Floats) -> _Moments:
        return cls(*slots.swapaxes(0, 1))

    def moved_to(self, u_centre: Array, v_centre: Array) -> _Moments:
        """The same cases, with their deviations measured from other centres."""
        u_shift = self.u_centre - u_centre
        v_shift = self.v_centre - v_centre
        u_total = self.u_total + self.weight * u_shift
        v_total = self.v_total + self.weight * v_shift
        uv_total = self.uv_total + u_shift * self.v_total + u_total * v_shift
        return _Moments(self.weight, u_centre, v_centre, u_total, v_total, uv_total)


class ComomentTally(Tally):
    """Each block measures from its own means, and merging moves the blocks to common means."""

    width = len(_Moments._fields)

    def __init__(self, total: Comoment) -> None:
        self.total = total

    def of_block(self, block: Block, *, has_infinity: bool) -> Sequence[Array]:
        u = block.deviations(self.total.u, self.total.weights)
        v = block.deviations(self.total.v, self.total.weights)
        uv_total = block.add(u.weighted * v.plain)
        return _Moments(u.weight, u.centre, v.centre, u.total, v.total, uv_total)

    def merge(self, parts: list[Floats]) -> Floats:
        # Each field gets a last axis, along which the parts lie.
        apart = _Moments.in_slots(np.stack(parts, axis=-1))
        weight = apart.weight.sum(axis=-1, keepdims=True)
        shares = share(apart.weight, weight)
        u_centre = (shares * apart.u_centre).sum(axis=-1, keepdims=True)
        v_centre = (shares * apart.v_centre).sum(axis=-1, keepdims=True)
        moved = apart.moved_to(u_centre, v_centre)
        # The common centres have a last axis of length 1, so this sum leaves them as they are.
        return np.stack([field.sum(axis=-1) for field in moved], axis=1)

    def value(self, slots: Floats) -> Floats:
        moments = _Moments.in_slots(slots)
        # The centres are rounded, so they miss the true means a little. This takes that out.
        excess = share(moments.u_total, moments.weight) * moments.v_total
        overflowed = np.isinf(moments.uv_total)
        comoment = np.where(overflowed, moments.uv_total, moments.uv_total - excess)
        rounding = abs(_CONSTANT * moments.weight * moments.u_centre * moments.v_centre)
        return np.where(abs(comoment) < rounding, 0, comoment)


def sums_from_the_top(values: Floats) -> Floats:
    """Along the last axis, each value plus all those after it."""
    return values[..., ::-1].cumsum(axis=-1)[..., ::-1]
