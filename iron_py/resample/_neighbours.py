"""UBL's distances between the rows of a bump, and their nearest neighbours."""

import math
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .._base.blocks import map_threads
from .._base.options import choice
from .._base.types import Floats
from ._bumps import Rows
from ._columns import Columns

Distance: TypeAlias = Literal[
    "Euclidean", "Manhattan", "Chebyshev", "Canberra", "p-norm", "Overlap", "HEOM"
]
#: The Minkowski power of each distance, once labels are spread over a column for each level.
_POWERS = {"Euclidean": 2, "Manhattan": 1, "Chebyshev": math.inf, "Overlap": 1, "HEOM": 2}
#: With more levels than this, a column for each makes a tree slower than comparing all pairs.
_MAX_LEVELS = 256
#: To bound memory, each thread holds at most this many distances at once.
_PAIRS = 2**18
#: A task has at most this many rows, so that there are enough tasks to keep all threads busy.
_MAX_PART = 512
#: A median distance is exact in bumps up to this size, and else is taken over this many rows.
MEDIAN_SAMPLE = 2000
#: A tie in distance goes to the earlier row, unless more rows than this would have to be searched.
_MAX_TIES = 1024


def checked_distance(dist: Distance | None, X: Columns) -> Distance:
    """The distance to use, which must be able to compare every column of `X`."""
    if dist is None:
        return "HEOM" if X.labels else "Euclidean"
    choice(dist, "dist", get_args(Distance))
    kind, unfit = ("numbers", X.numeric) if dist == "Overlap" else ("labels", X.labels)
    if unfit and dist != "HEOM":
        names = [X.names[column] for column in unfit]
        raise ValueError(f"dist={dist!r} cannot compare the {kind} in {names}. Use 'HEOM'.")
    return dist


def in_ranges(numbers: Floats) -> Floats:
    """Each column in units of its range. A constant column is 0."""
    low, high = numbers.min(axis=0), numbers.max(axis=0)
    return (numbers - low) / np.where(low < high, high - low, 1)


class Space:
    """The rows of one bump under a distance. `codes` stand for labels, and count from 0."""

    def __init__(self, numbers: Floats, codes: Rows, dist: Distance, p: float) -> None:
        self.numbers = in_ranges(numbers) if dist == "HEOM" else np.ascontiguousarray(numbers)
        # Narrow integers are compared several times as fast.
        self.codes = codes.astype(np.min_scalar_type(codes.max(initial=0)))
        self.dist, self.power, self.size = dist, _POWERS.get(dist, p), len(numbers)
        self._levels = codes.max(axis=0, initial=0) + 1
        # With too many levels, the tree holds the labels' codes as plain numbers. Two different
        # labels are then at least 1 apart, so only the tree's distances below 1 can be trusted.
        self._reach = 1 if codes.size and self._levels.sum() > _MAX_LEVELS else math.inf

    def between(self, rows: Rows, others: Rows | slice = slice(None)) -> Floats:
        """The distance from each of `rows` to each of `others`."""
        a, b = self.numbers[rows], self.numbers[others]
        if self.dist == "Canberra":
            return cdist(a, b, "canberra")
        if not self.codes.size:
            return cdist(a, b, "minkowski", p=self.power)
        mismatches = np.zeros((len(a), len(b)), np.min_scalar_type(self.codes.shape[1]))
        for column in self.codes.T:
            mismatches += (column[rows, None] != column[others]).view(np.uint8)
        if self.dist == "Overlap":
            return mismatches.astype(float)
        squares = cdist(a, b, "sqeuclidean")
        squares += mismatches
        return np.sqrt(squares, out=squares)

    def median_distances(self, rows: Rows, rng: np.random.Generator) -> Floats:
        """From each of `rows` to all rows of the bump, itself included."""
        others = rng.choice(self.size, min(self.size, MEDIAN_SAMPLE), replace=False)

        def medians(part: Rows) -> Floats:
            distances, middle = self.between(part, others), len(others) // 2
            distances.partition(middle)  # This is much quicker than np.median.
            return (distances[:, : (len(others) + 1) // 2].max(axis=1) + distances[:, middle]) / 2

        return np.concatenate(map_threads(medians, _parts(rows, width=len(others))))

    def neighbours(self, rows: Rows, k: int) -> tuple[Rows, Floats]:
        """The `k` nearest other rows to each of `rows`, and their distances.

        As in UBL, the earlier of two equally near rows comes first.
        """
        # Searching in the tree's own order is faster, as successive rows visit the same memory.
        order = (self._tree.indices.argsort()[rows] if self._tree else rows).argsort()
        nearest, back = self._nearest(rows[order], count=k + 1, asked=k + 2), order.argsort()
        found, distances = nearest[0][back], nearest[1][back]
        # Each row is dropped from its own neighbours. If its duplicates have crowded it out of
        # the list, the last neighbour is dropped instead.
        own = found == rows[:, None]
        own[:, -1] |= ~own.any(axis=1)
        return found[~own].reshape(-1, k), distances[~own].reshape(-1, k)

    def _nearest(self, rows: Rows, count: int, asked: int) -> tuple[Rows, Floats]:
        asked = min(asked, self.size)
        search = partial(self._search, self._tree, count=count, asked=asked)
        parts = map_threads(search, _parts(rows, width=asked))
        found, distances, tied = map(np.concatenate, zip(*parts, strict=True))
        if tied.any() and asked < min(self.size, _MAX_TIES):
            # An earlier row may be just as near as the last one found, so these searches are
            # widened. Equal rows have the same neighbours, so only one of them is searched again.
            points = np.c_[self.numbers[rows[tied]], self.codes[rows[tied]]]
            _, first, twin = np.unique(points, axis=0, return_index=True, return_inverse=True)
            more = self._nearest(rows[tied][first], count, asked=4 * asked)
            found[tied], distances[tied] = more[0][twin], more[1][twin]
        return found, distances

    def _search(
        self, tree: KDTree | None, rows: Rows, count: int, asked: int
    ) -> tuple[Rows, Floats, Any]:
        """The `count` nearest of `asked` rows, and whether rows not asked for may be as near."""
        if tree:
            distances, found = tree.query(
                tree.data[rows], asked, p=self.power, distance_upper_bound=self._reach
            )
        else:
            distances = np.full((len(rows), asked), np.inf)
            found = np.empty(distances.shape, np.intp)
        for part in _parts(np.flatnonzero(distances[:, count - 1] >= self._reach), self.size):
            to_all = self.between(rows[part])
            found[part] = to_all.argpartition(asked - 1)[:, :asked]
            distances[part] = np.take_along_axis(to_all, found[part], axis=1)
        order = np.lexsort((found, distances))
        found, distances = (np.take_along_axis(a, order, axis=1) for a in (found, distances))
        return found[:, :count], distances[:, :count], distances[:, count - 1] == distances[:, -1]

    @cached_property
    def _tree(self) -> KDTree | None:
        if self.dist == "Canberra" or self.power < 1:
            return None
        spread = [self.codes]
        if self._reach == math.inf:
            # Two rows with different labels differ in two columns, which together must count as 1.
            height, labels = 0.5 ** (1 / self.power), zip(self._levels, self.codes.T, strict=True)
            spread = [height * np.eye(n)[codes] for n, codes in labels]
        return KDTree(np.hstack([self.numbers, *spread]), leafsize=32, balanced_tree=False)


def _parts(rows: Rows, width: int) -> list[Rows]:
    length = max(1, min(_PAIRS // width, _MAX_PART))
    return [rows[start : start + length] for start in range(0, len(rows), length)]
