"""Making new rows within a bump: by interpolation, by noise, or by whichever is safe."""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Numbers
from ._bumps import Rows
from ._neighbours import Space, in_ranges


class Sample(NamedTuple):
    """The rows of one bump. `codes` stand for labels, and count from 0.

    `varies` is False for each column of `numbers` that a new row will copy from its seed.
    """

    numbers: Floats
    codes: Rows
    y: Floats
    varies: NDArray[np.bool_]
    as_ubl: bool


class NewRows(NamedTuple):
    """`donors` holds, for each label of each row, the row of the bump that UBL takes it from."""

    numbers: Floats
    donors: Rows
    y: Floats


def draw_neighbours(
    space: Space, seeds: Rows, k: int, rng: np.random.Generator
) -> tuple[Rows, Floats]:
    """One of each seed's `k` nearest rows, and its distance."""
    k = min(k, space.size - 1)
    distinct, place = np.unique(seeds, return_inverse=True)
    found, distances = space.neighbours(distinct, k)
    drawn = rng.integers(k, size=len(seeds))
    return found[place, drawn], distances[place, drawn]


def interpolated(bump: Sample, seeds: Rows, neighbours: Rows, rng: np.random.Generator) -> NewRows:
    r"""SMOTER (Torgo, Ribeiro, Pfahringer and Branco, 2013).

    With one $t \sim U(0, 1)$ for each row, $x = x_s + t\,(x_n - x_s)$, and the labels are the
    seed's. In UBL, each is either row's. If $d_s$ and $d_n$ are the row's distances to the two, in
    ranges and mismatches, $y = (d_n y_s + d_s y_n) / (d_s + d_n)$.
    """
    t, start = rng.random(len(seeds)), bump.numbers[seeds]
    numbers = start + t[:, None] * (bump.numbers[neighbours] - start)
    # Only UBL takes labels from the neighbour, and only such a label moves the target toward it.
    crossed = (rng.random((len(seeds), bump.codes.shape[1])) < 0.5) & bump.as_ubl
    donors = np.where(crossed, neighbours[:, None], seeds[:, None])

    scaled = in_ranges(bump.numbers)
    gaps = np.abs(scaled[neighbours] - scaled[seeds])
    mismatched = bump.codes[seeds] != bump.codes[neighbours]
    to_seed = t * gaps.sum(axis=1, where=bump.varies) + (mismatched & crossed).sum(axis=1)
    whole = gaps.sum(axis=1) + mismatched.sum(axis=1)
    share = np.divide(to_seed, whole, out=np.full(len(seeds), 0.5), where=whole > 0)
    return NewRows(numbers, donors, bump.y[seeds] + share * (bump.y[neighbours] - bump.y[seeds]))


def noisy(bump: Sample, seeds: Rows, pert: Floats | float, rng: np.random.Generator) -> NewRows:
    r"""Gaussian noise (Branco, Torgo and Ribeiro, 2017).

    Each number, and the target, gets $N(0, (\mathrm{pert} \cdot s)^2)$, where $s$ is its standard
    deviation in the bump. The labels are the seed's. In UBL, each is that of a random row.
    """
    values = np.column_stack([bump.numbers, bump.y])
    noise = rng.standard_normal((len(seeds), values.shape[1])) * values.std(axis=0, ddof=1)
    values = values[seeds] + np.reshape(pert, (-1, 1)) * noise
    donors = rng.integers(len(bump.y), size=(len(seeds), bump.codes.shape[1]))
    return NewRows(values[:, :-1], donors, values[:, -1])


def interpolated_or_noisy(
    bump: Sample, seeds: Rows, space: Space, k: int, pert: float, rng: np.random.Generator
) -> NewRows:
    """SMOGN (Branco, Torgo and Ribeiro, 2017).

    Let h be half the seed's median distance to its bump. A neighbour nearer than h is safe to
    interpolate with. Otherwise the seed gets noise, with the smaller of h and `pert`.
    """
    neighbours, distances = draw_neighbours(space, seeds, k, rng)
    distinct, place = np.unique(seeds, return_inverse=True)
    reach = space.median_distances(distinct, rng)[place] / 2
    unsafe = distances >= reach
    rows = interpolated(bump, seeds, neighbours, rng)
    others = noisy(bump, seeds[unsafe], np.minimum(reach[unsafe], pert), rng)
    for part, other in zip(rows, others, strict=True):
        cast(Numbers, part)[unsafe] = other
    return rows
