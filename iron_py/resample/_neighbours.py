"""UBL's distances between the rows of a bump, and their nearest neighbours."""

import math
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .._base.blocks import map_threads
from .._base.docs import shares_docs
from .._base.options import choice, number, whole_number
from .._base.types import Features, Floats
from .._base.warning import warn
from ._bumps import Rows
from ._columns import Columns, take_apart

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
#: The least `p` allowed. A p-norm takes the power 1 / p of a sum, which overflows for a smaller p.
_LEAST_POWER = 0.1
#: A tree is slower than a matrix product once it has to visit about this share of the rows.
_MAX_VISITED = 0.05
#: So many rows are tried to estimate that share.
_PROBES = 16
#: Rounding of more than this share of a neighbour's squared distance lets too many rows through.
_MAX_ROUNDING = 0.1
#: The most distances that `distances` returns: 4 GB.
_MAX_DISTANCES = 500_000_000


def distances(X: Features, dist: Distance | None = None, p: float = 2) -> Floats:
    """The distance between each two rows, as in UBL.

    Parameters
    ----------
    X
        The features, without the target: an array, or a pandas, Polars or Arrow data frame.
    dist, p
        The distance, and the power of "p-norm", as in `SmoteRegress`.

    Returns
    -------
    array
        A square matrix, for at most 22,360 rows.

    Examples
    --------
    >>> from iron_py.resample import distances
    >>> distances([[0, 0], [3, 4]], "Manhattan").tolist()
    [[0.0, 7.0], [7.0, 0.0]]
    """
    space = _space_of(X, dist, p)
    if space.size**2 > _MAX_DISTANCES:
        raise ValueError(f"X has {space.size:,} rows, too many for all pairs. Use neighbours.")
    return space.between(np.arange(space.size))


@shares_docs(distances)
def neighbours(X: Features, dist: Distance | None = None, p: float = 2, k: int = 5) -> Rows:
    """The `k` nearest other rows to each row, as in UBL.

    Parameters
    ----------
    k
        The number of neighbours.

    Returns
    -------
    array
        Their positions, which count from 0: the nearest first, and of equals the earlier.

    Examples
    --------
    >>> from iron_py.resample import neighbours
    >>> neighbours([[0], [1], [5]], k=1).tolist()
    [[1], [0], [1]]
    """
    space = _space_of(X, dist, p)
    if whole_number(k, "k", 1) >= space.size:
        raise ValueError(f"k is {k}, but X has only {space.size - 1} other rows. Lower it.")
    return space.neighbours(np.arange(space.size), k)[0]


def _space_of(X: Features, dist: Distance | None, p: float) -> "Space":
    columns = take_apart(X, "X")
    rows = np.arange(columns.rows)
    return Space(columns.numbers(rows), columns.codes(rows), *checked_distance(dist, p, columns))


def checked_distance(dist: Distance | None, p: float, X: Columns) -> tuple[Distance, float]:
    """The distance to use, which must be able to compare every column of `X`, and its power."""
    if not (X.rows and X.numeric + X.labels):
        raise ValueError("X has nothing to compare. Pass rows, and a column that is not in carry.")
    default = "HEOM" if X.labels else "Euclidean"
    used = choice(default if dist is None else dist, "dist", get_args(Distance))
    kind, unfit = ("numbers", X.numeric) if used == "Overlap" else ("labels", X.labels)
    if unfit and used != "HEOM":
        names = [X.names[column] for column in unfit]
        raise ValueError(f"dist={used!r} cannot compare the {kind} in {names}. Use 'HEOM'.")
    if number(p, "p", _LEAST_POWER) != 2 and used != "p-norm":
        warn(f"p has no effect with dist={used!r}. Pass dist='p-norm'.")
    return used, float(p)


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
        self._overflows = dist == "p-norm" and _powers_overflow(numbers, p)

    def between(self, rows: Rows, others: Rows | slice = slice(None)) -> Floats:
        """The distance from each of `rows` to each of `others`."""
        a, b = self.numbers[rows], self.numbers[others]
        if self.dist == "Canberra":
            return cdist(a, b, "canberra")
        if self._overflows:
            # In units of a pair's largest difference, every power is at most 1, and one is 1.
            unit = cdist(a, b, "chebyshev").clip(np.finfo(float).tiny)
            gaps = (abs(own[:, None] - other) / unit for own, other in zip(a.T, b.T, strict=True))
            return unit * sum(gap**self.power for gap in gaps) ** (1 / self.power)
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
        if lifted := self._lifted(k):
            # A matrix product is efficient only on parts larger than usual.
            parts = map_threads(
                partial(self._screen, *lifted, count=k + 1), _parts(rows, self.size // 4)
            )
            found, distances = map(np.concatenate, zip(*parts, strict=True))
        else:
            # The tree's own order is faster, as successive rows visit the same memory.
            order = (self._tree.indices.argsort()[rows] if self._tree else rows).argsort()
            nearest, back = self._nearest(rows[order], count=k + 1, asked=k + 2), order.argsort()
            found, distances = nearest[0][back], nearest[1][back]
        # Each row is dropped from its own neighbours. If its duplicates have crowded it out of
        # the list, the last neighbour is dropped instead.
        own = found == rows[:, None]
        own[:, -1] |= ~own.any(axis=1)
        return found[~own].reshape(-1, k), distances[~own].reshape(-1, k)

    def _lifted(self, k: int) -> tuple[Any, float] | None:
        """For `_screen`: a column for each point, with its squared length, and a rounding bound.

        It is None unless single columns rule out too few rows for a tree, as with many dummies.
        """
        if self.power != 2 or self.dist == "Canberra" or self._overflows or self._reach == 1:
            return None
        probes = np.linspace(0, self.size - 1, _PROBES, dtype=np.intp)
        radius = np.partition(self.between(probes), k)[:, k, None]
        if (cdist(self._points[probes], self._points, "chebyshev") < radius).mean() < _MAX_VISITED:
            return None
        points = (self._points - self._points.mean(axis=0)) / radius.mean()
        unit = np.median(radius / radius.mean()) ** 2
        lengths = np.square(points).sum(axis=1)
        for kind in (np.float32, np.float64):
            error = 8 * (points.shape[1] + 2) * float(np.finfo(kind).eps) * lengths.max()
            if error < _MAX_ROUNDING * unit:
                return np.vstack([points.T, lengths]).astype(kind, order="C"), error
        return None

    def _screen(self, points: Any, error: float, rows: Rows, count: int) -> tuple[Rows, Floats]:
        """Find the nearest rows roughly by a matrix product, and measure just those exactly."""
        rough = np.c_[-2 * points[:-1, rows].T, np.ones(len(rows), points.dtype)] @ points
        # Each slice holds a row as near as its minimum, which bounds the `count`th distance.
        slices = min(self.size, 16 * count)
        least = np.minimum.reduceat(rough, np.arange(slices) * self.size // slices, axis=1)
        bound = np.partition(least, count - 1)[:, count - 1, None] + float(error)
        own, found = np.divmod(np.flatnonzero(rough <= bound), self.size)
        squares = np.square(self.numbers[rows[own]] - self.numbers[found]).sum(axis=1)
        exact = np.sqrt(squares + (self.codes[rows[own]] != self.codes[found]).sum(axis=1))
        first = own.searchsorted(np.arange(len(rows)))[:, None] + np.arange(count)
        best = np.lexsort((exact, own))[first]
        return found[best], exact[best]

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
        if self.dist == "Canberra" or self.power < 1 or self._overflows:
            return None
        return KDTree(self._points, leafsize=32, balanced_tree=False)

    @cached_property
    def _points(self) -> Floats:
        spread = [self.codes]
        if self._reach == math.inf:
            # Two rows with different labels differ in two columns, which together must count as 1.
            height, labels = 0.5 ** (1 / self.power), zip(self._levels, self.codes.T, strict=True)
            spread = [height * np.eye(n)[c] if n > 2 else c[:, None] for n, c in labels]
        return np.hstack([self.numbers, *spread])


def _powers_overflow(numbers: Floats, p: float) -> bool:
    """Whether a difference within a column, to the power `p`, may be too large or small to hold."""
    gaps = np.r_[np.diff(np.sort(numbers, axis=0), axis=0).ravel(), np.ptp(numbers, axis=0)]
    return bool(p * abs(np.log10(gaps[gaps > 0])).max(initial=0) > 300)


def _parts(rows: Rows, width: int) -> list[Rows]:
    length = max(1, min(_PAIRS // max(width, 1), _MAX_PART))
    return [rows[start : start + length] for start in range(0, len(rows), length)]
