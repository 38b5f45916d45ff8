"""UBL's distances between the rows of a bump."""

import math
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.spatial.distance import cdist

from .._base.blocks import map_threads
from .._base.options import choice, number
from .._base.types import Floats, Numbers
from .._base.warning import warn
from ._bumps import Rows
from ._columns import SourceTable

type Distance = Literal[
    "Euclidean", "Manhattan", "Chebyshev", "Canberra", "p-norm", "Overlap", "HEOM"
]

#: A median distance is exact in bumps up to this size, and else is taken over this many rows.
MEDIAN_SAMPLE = 2000

#: The Minkowski power of each distance, once labels are spread over a column for each level.
_POWERS = {"Euclidean": 2, "Manhattan": 1, "Chebyshev": math.inf, "Overlap": 1, "HEOM": 2}
_DEFAULT_POWER = 2
#: The least `p` allowed. A p-norm takes the power 1 / p of a sum, which overflows for a smaller p.
_LEAST_POWER = 0.1
#: A float64 holds powers of ten up to about this exponent, and down to its negative.
_MAX_EXPONENT = 300
#: With more levels than this, a column for each makes a tree slower than comparing all pairs.
_MAX_LEVELS = 256
#: To bound memory, each thread holds at most this many distances at once.
_MAX_PAIRS = 2**18
#: A part has at most this many rows, so that there are enough parts to keep all threads busy.
_MAX_PART = 512


class Nearest(NamedTuple):
    """For each row that was searched from: the rows that were found, and their distances."""

    rows: Rows
    distances: Floats

    def at(self, which: Numbers | slice) -> Nearest:
        """The results of some of the searches."""
        return Nearest(self.rows[which], self.distances[which])

    def overwrite(self, which: Numbers, better: Nearest) -> None:
        """Replace the results of some of the searches."""
        self.rows[which] = better.rows
        self.distances[which] = better.distances

    @staticmethod
    def joined(parts: list[Nearest]) -> Nearest:
        return Nearest(
            rows=np.concatenate([part.rows for part in parts]),
            distances=np.concatenate([part.distances for part in parts]),
        )


class Space:
    """The rows of one bump under a distance. `codes` stand for labels, and count from 0."""

    def __init__(self, numbers: Floats, codes: Rows, dist: Distance, p: float) -> None:
        self.numbers = in_ranges(numbers) if dist == "HEOM" else np.ascontiguousarray(numbers)
        # Narrow integers are compared faster: SMOGN on eight columns of labels gains 1.3 times.
        self.codes = codes.astype(np.min_scalar_type(codes.max(initial=0)))
        self.dist = dist
        self.power = _POWERS.get(dist, float(p))
        self.size = len(numbers)
        self._levels = codes.max(axis=0, initial=0) + 1
        self._overflows = dist == "p-norm" and _powers_overflow(numbers, p)
        #: Whether the labels have too many levels to give each a column of its own in `points`.
        self.has_many_levels = codes.size > 0 and self._levels.sum() > _MAX_LEVELS
        #: Whether the distance can be computed as a Minkowski distance of `points`.
        self.is_minkowski = dist != "Canberra" and not self._overflows

    def between(self, rows: Rows, others: Rows | slice = slice(None)) -> Floats:
        """The distance from each of `rows` to each of `others`."""
        first = self.numbers[rows]
        second = self.numbers[others]
        if self.dist == "Canberra":
            return cdist(first, second, "canberra")
        if self._overflows:
            return _p_norm_without_overflow(first, second, self.power)
        if self.codes.size == 0:
            return cdist(first, second, "minkowski", p=self.power)
        mismatches = self._mismatches(rows, others, shape=(len(first), len(second)))
        if self.dist == "Overlap":
            return mismatches.astype(float)
        # What is left is HEOM, in which each label that differs adds 1 to the squared distance.
        squares = cdist(first, second, "sqeuclidean")
        squares += mismatches
        return np.sqrt(squares, out=squares)

    def _mismatches(self, rows: Rows, others: Rows | slice, shape: tuple[int, int]) -> Numbers:
        """The number of labels in which each of `rows` differs from each of `others`."""
        most = self.codes.shape[1]
        counts = np.zeros(shape, np.min_scalar_type(most))
        for column in self.codes.T:
            differs = column[rows, None] != column[others]
            counts += differs.view(np.uint8)
        return counts

    def median_distances(self, rows: Rows, rng: np.random.Generator) -> Floats:
        """The median distance from each of `rows` to all rows of the bump, itself included."""
        others = rng.choice(self.size, min(self.size, MEDIAN_SAMPLE), replace=False)

        def medians(part: Rows) -> Floats:
            return _row_medians(self.between(part, others))

        return np.concatenate(map_threads(medians, in_parts(rows, width=len(others))))

    @cached_property
    def points(self) -> Floats:
        """The rows as points, whose Minkowski distance with `power` is the rows' own.

        If the space `has_many_levels`, the points hold the labels' codes as plain numbers. Two
        different labels are then at least 1 apart, so only distances below 1 are the rows' own.
        """
        if self.has_many_levels:
            return np.hstack([self.numbers, self.codes])
        # Two rows with different labels differ in two columns, which together must count as 1.
        height = 0.5 ** (1 / self.power)
        columns = [self.numbers]
        for levels, codes in zip(self._levels, self.codes.T, strict=True):
            if levels > 2:
                columns.append(height * np.eye(levels)[codes])
            else:
                columns.append(codes[:, None])
        return np.hstack(columns)


def checked_distance(dist: Distance | None, X: SourceTable) -> Distance:
    """The distance to use, which must be able to compare every column of `X`."""
    if X.size == 0 or not (X.numeric or X.labels):
        raise ValueError("X has nothing to compare. Pass rows, and a column that is not in carry.")
    if dist is None:
        return "HEOM" if X.labels else "Euclidean"
    dist = choice(dist, "dist", get_args(Distance.__value__))
    if dist == "Overlap":
        _refuse_columns(dist, X, X.numeric, kind="numbers")
    elif dist != "HEOM":
        _refuse_columns(dist, X, X.labels, kind="labels")
    return dist


def _refuse_columns(dist: str, X: SourceTable, columns: list[int], *, kind: str) -> None:
    if columns:
        names = [X.names[column] for column in columns]
        raise ValueError(f"dist={dist!r} cannot compare the {kind} in {names}. Use 'HEOM'.")


def checked_power(p: float, dist: Distance) -> float:
    """The power of "p-norm". Setting it for another distance gets a warning."""
    p = number(p, "p", _LEAST_POWER)
    if p != _DEFAULT_POWER and dist != "p-norm":
        warn(f"p has no effect with dist={dist!r}. Pass dist='p-norm'.")
    return p


def in_ranges(numbers: Floats) -> Floats:
    """Each column in units of its range. A constant column is 0."""
    low = numbers.min(axis=0)
    high = numbers.max(axis=0)
    return (numbers - low) / np.where(low < high, high - low, 1)


def in_parts(rows: Rows, *, width: int) -> list[Rows]:
    """Split `rows` into parts that a thread can hold, when each row takes `width` distances."""
    affordable = _MAX_PAIRS // max(width, 1)
    length = max(1, min(affordable, _MAX_PART))
    return [rows[start : start + length] for start in range(0, len(rows), length)]


def _row_medians(distances: Floats) -> Floats:
    """The median of each row, which is reordered in place.

    With `np.median`, SMOGN on 20,000 rows takes 2.5 times as long.
    """
    count = distances.shape[1]
    distances.partition(count // 2)
    upper_middle = distances[:, count // 2]
    # If the count is odd, the lower half includes the middle, and so the two are the same.
    lower_half = distances[:, : (count + 1) // 2]
    lower_middle = lower_half.max(axis=1)
    return (lower_middle + upper_middle) / 2


def _powers_overflow(numbers: Floats, p: float) -> bool:
    """Whether a difference within a column, to the power `p`, may be too large or small to hold."""
    steps = np.diff(np.sort(numbers, axis=0), axis=0)
    ranges = np.ptp(numbers, axis=0)
    gaps = np.concatenate([steps.ravel(), ranges])
    exponents = np.abs(np.log10(gaps[gaps > 0]))
    return bool(p * exponents.max(initial=0) > _MAX_EXPONENT)


def _p_norm_without_overflow(first: Floats, second: Floats, p: float) -> Floats:
    """The p-norm from each row of `first` to each of `second`, for any size of power."""
    # In units of a pair's largest difference, every power is at most 1, and one of them is 1.
    unit = cdist(first, second, "chebyshev").clip(np.finfo(float).tiny)
    total = np.zeros(unit.shape)
    for column in range(first.shape[1]):
        gaps = np.abs(first[:, column, None] - second[:, column])
        total += (gaps / unit) ** p
    return unit * total ** (1 / p)
