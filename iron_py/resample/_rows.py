"""Making new rows within a bump: by interpolation, by noise, or by whichever is safe."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Numbers
from ._bumps import Rows
from ._columns import SourceTable
from ._draws import Growth
from ._search import nearest_others
from ._space import Nearest, Space, in_ranges


class BumpRows(NamedTuple):
    """The rows of one bump. Seeds and neighbours are positions among these rows."""

    numbers: Floats
    #: The labels, as numbers from 0.
    codes: Rows
    y: Floats
    #: False for each column of `numbers` that a new row will copy from its seed.
    varies: NDArray[np.bool_]
    as_ubl: bool


class NewRows(NamedTuple):
    """The rows that were made."""

    numbers: Floats
    #: For each label of each row, the row that UBL takes it from. Only `as_ubl` reads these.
    donors: Rows
    y: Floats


#: A function that makes a row for each of a bump's seeds.
type Maker = Callable[[BumpRows, Rows, np.random.Generator], NewRows]


def make_rows(
    maker: Maker,
    X: SourceTable,
    y: Numbers,
    growths: list[Growth],
    rng: np.random.Generator,
    *,
    as_ubl: bool,
) -> NewRows:
    """The new rows of all bumps, with their donors as rows of `X`."""
    varies = np.ones(len(X.numeric), bool) if as_ubl else X.can_vary()
    # Each list starts with no rows, which gives the result its shape if no bump grows.
    numbers = [np.empty((0, len(X.numeric)))]
    donors = [np.empty((0, len(X.labels)), np.intp)]
    targets = [np.empty(0)]
    for growth in growths:
        bump = BumpRows(
            numbers=X.numbers(growth.rows),
            codes=X.codes(growth.rows),
            y=y[growth.rows].astype(float),
            varies=varies,
            as_ubl=as_ubl,
        )
        new = maker(bump, growth.seeds, rng)
        numbers.append(new.numbers)
        donors.append(growth.rows[new.donors])
        targets.append(new.y)
    return NewRows(
        numbers=np.concatenate(numbers),
        donors=np.concatenate(donors),
        y=np.concatenate(targets),
    )


def draw_neighbours(space: Space, seeds: Rows, rng: np.random.Generator, *, k: int) -> Nearest:
    """For each seed, one of its `k` nearest rows."""
    k = min(k, space.size - 1)
    distinct, place = np.unique(seeds, return_inverse=True)
    nearest = nearest_others(space, distinct, k)
    drawn = rng.integers(k, size=len(seeds))
    return Nearest(rows=nearest.rows[place, drawn], distances=nearest.distances[place, drawn])


def interpolated(
    bump: BumpRows, seeds: Rows, neighbours: Rows, rng: np.random.Generator
) -> NewRows:
    r"""SMOTER (Torgo, Ribeiro, Pfahringer and Branco, 2013).

    With one $t \sim U(0, 1)$ for each row, $x = x_s + t\,(x_n - x_s)$, and the labels are the
    seed's. In UBL, each is either row's. If $d_s$ and $d_n$ are the row's distances to the two, in
    ranges and mismatches, $y = (d_n y_s + d_s y_n) / (d_s + d_n)$.
    """
    t = rng.random(len(seeds))
    start = bump.numbers[seeds]
    numbers = start + t[:, None] * (bump.numbers[neighbours] - start)

    # Only UBL takes labels from the neighbour, and only such a label moves the target toward it.
    # The coins are tossed either way, so that `as_ubl` does not change the later random numbers.
    coins = rng.random((len(seeds), bump.codes.shape[1])) < 0.5
    crossed = coins & bump.as_ubl
    donors = np.where(crossed, neighbours[:, None], seeds[:, None])

    scaled = in_ranges(bump.numbers)
    gaps = np.abs(scaled[neighbours] - scaled[seeds])
    mismatched = bump.codes[seeds] != bump.codes[neighbours]
    moved_in_numbers = t * gaps.sum(axis=1, where=bump.varies)
    moved_in_labels = (mismatched & crossed).sum(axis=1)
    to_seed = moved_in_numbers + moved_in_labels
    whole = gaps.sum(axis=1) + mismatched.sum(axis=1)
    # If the seed and its neighbour have the same features, the target lies halfway.
    halfway = np.full(len(seeds), 0.5)
    share = np.divide(to_seed, whole, out=halfway, where=whole > 0)
    y = bump.y[seeds] + share * (bump.y[neighbours] - bump.y[seeds])
    return NewRows(numbers=numbers, donors=donors, y=y)


def noisy(
    bump: BumpRows, seeds: Rows, rng: np.random.Generator, *, pert: Floats | float
) -> NewRows:
    r"""Gaussian noise (Branco, Torgo and Ribeiro, 2017).

    Each number, and the target, gets $N(0, (\mathrm{pert} \cdot s)^2)$, where $s$ is its standard
    deviation in the bump. The labels are the seed's. In UBL, each is that of a random row.
    `pert` is one number, or one for each seed.
    """
    # The target is treated as one more column, the last.
    values = np.column_stack([bump.numbers, bump.y])
    deviations = values.std(axis=0, ddof=1)
    noise = rng.standard_normal((len(seeds), values.shape[1])) * deviations
    moved = values[seeds] + np.reshape(pert, (-1, 1)) * noise
    donors = rng.integers(len(bump.y), size=(len(seeds), bump.codes.shape[1]))
    return NewRows(numbers=moved[:, :-1], donors=donors, y=moved[:, -1])


def interpolated_or_noisy(
    bump: BumpRows, seeds: Rows, space: Space, rng: np.random.Generator, *, k: int, pert: float
) -> NewRows:
    """SMOGN (Branco, Torgo and Ribeiro, 2017).

    Let h be half the seed's median distance to its bump. A neighbour nearer than h is safe to
    interpolate with. Otherwise the seed gets noise, with the smaller of h and `pert`.
    """
    neighbours = draw_neighbours(space, seeds, rng, k=k)
    distinct, place = np.unique(seeds, return_inverse=True)
    h = space.median_distances(distinct, rng)[place] / 2
    is_unsafe = neighbours.distances >= h

    rows = interpolated(bump, seeds, neighbours.rows, rng)
    instead = noisy(bump, seeds[is_unsafe], rng, pert=np.minimum(h[is_unsafe], pert))
    rows.numbers[is_unsafe] = instead.numbers
    rows.donors[is_unsafe] = instead.donors
    rows.y[is_unsafe] = instead.y
    return rows
