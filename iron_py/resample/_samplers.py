"""The six resamplers, with UBL's arguments."""

from dataclasses import dataclass

import numpy as np

from .._base.docs import shares_docs
from .._base.options import flag, number, whole_number
from .._base.types import Numbers
from .._base.warning import warn
from .._relevance.control import Function
from .._relevance.phi import phi
from ._bumps import Rows, new_rows, ratios_of_all, ratios_of_one_kind
from ._columns import Columns
from ._neighbours import Distance, Space, checked_distance
from ._resampler import (
    Change,
    Drawn,
    Maker,
    Resampler,
    keep_first,
    refuse_one_kind,
    refuse_size,
    shares,
)
from ._rows import NewRows, Sample, draw_neighbours, interpolated, interpolated_or_noisy, noisy

#: The largest `u` allowed. With ten draws per row, WERCS drops nearly every row that it can drop.
_MAX_U = 10


@shares_docs(Resampler)
@dataclass(eq=False, repr=False)
class RandUnderRegress(Resampler):
    r"""Random under-sampling: drop rows of the normal bumps.

    A normal bump of $n$ rows keeps $\lfloor c\,n \rfloor$ of them, for its share $c$ from `c_perc`.

    Parameters
    ----------
    c_perc
        "balance" leaves about as many normal rows as there are rare ones, and "extreme" inverts
        their sizes. Numbers are the share to keep of all normal bumps, or of each.

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py.resample import RandUnderRegress
    >>> y = np.r_[np.arange(90) / 90, 20 + np.arange(10)]
    >>> sampler = RandUnderRegress(rel=[[0, 0], [20, 1]], c_perc=0.5)
    >>> X_new, y_new = sampler.fit_resample(2 * y[:, None], y)
    >>> [(bump.before, bump.after) for bump in sampler.bumps_]
    [(90, 45), (10, 10)]
    """

    repl: bool = False

    def _changes(self, sizes: list[int], rare: list[bool]) -> list[Change]:
        repl = flag(self.repl, "repl")
        ratios = ratios_of_one_kind(self.c_perc, sizes, rare, of_rare=False)
        return [
            Change() if ratio is None or (ratio >= 1 and not repl) else _shrunk(ratio, n, repl)
            for ratio, n in zip(ratios, sizes, strict=True)
        ]


@shares_docs(Resampler)
@dataclass(eq=False, repr=False)
class RandOverRegress(Resampler):
    r"""Random over-sampling: add copies of rows of the rare bumps.

    A rare bump of $n$ rows gains $\lfloor c\,n \rfloor$ copies, for its factor $c$ from `c_perc`.
    As in UBL, the copies come on top of the rows, so "balance" overshoots by a bump's own size.

    Parameters
    ----------
    c_perc
        "balance" adds about as many rows as there are normal ones, and "extreme" inverts their
        sizes. Numbers, of at least 1, are the copies for each row of all rare bumps, or of each.
    repl
        Draw with replacement. Without it, a bump can at most double.

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py.resample import RandOverRegress
    >>> y = np.r_[np.arange(90) / 90, 20 + np.arange(10)]
    >>> sampler = RandOverRegress(rel=[[0, 0], [20, 1]])
    >>> X_new, y_new = sampler.fit_resample(2 * y[:, None], y)
    >>> [(bump.before, bump.after) for bump in sampler.bumps_]
    [(90, 90), (10, 100)]
    """

    repl: bool = True

    def _changes(self, sizes: list[int], rare: list[bool]) -> list[Change]:
        repl = flag(self.repl, "repl")
        ratios = ratios_of_one_kind(self.c_perc, sizes, rare, of_rare=True)
        added = [int((ratio or 0) * n) for ratio, n in zip(ratios, sizes, strict=True)]
        if not repl and any(more > n for more, n in zip(added, sizes, strict=True)):
            raise ValueError("c_perc asks for more copies than a bump has rows. Pass repl=True.")
        return [Change(drawn=more, replace=repl) for more in added]


@shares_docs(Resampler)
@dataclass(eq=False, repr=False)
class GaussNoiseRegress(Resampler):
    r"""Shrink the large bumps, and grow the small ones with noisy copies of their rows.

    Each number of a copy, and its target, moves by its column's standard deviation $s$ in the bump:

    $$x' = x + \mathrm{pert} \cdot s\,z, \qquad z \sim N(0, 1).$$

    The labels are the seed's. Values then stay within their column's range and type.

    Parameters
    ----------
    pert
        The noise, as a share of each column's standard deviation in the bump.

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py.resample import GaussNoiseRegress
    >>> y = np.r_[np.arange(90) / 90, 20 + np.arange(10)]
    >>> sampler = GaussNoiseRegress(rel=[[0, 0], [20, 1]], c_perc=[0.5, 3])
    >>> X_new, y_new = sampler.fit_resample(2 * y[:, None], y)
    >>> [(bump.before, bump.after) for bump in sampler.bumps_]
    [(90, 45), (10, 30)]
    """

    pert: float = 0.1
    repl: bool = False

    def _changes(self, sizes: list[int], rare: list[bool]) -> list[Change]:
        return _shrunk_or_grown(ratios_of_all(self.c_perc, sizes, digits=4), sizes, self.repl)

    def _maker(self, X: Columns) -> Maker:
        pert = number(self.pert, "pert", 0)
        return lambda bump, seeds, rng: noisy(bump, seeds, pert, rng)


@shares_docs(Resampler)
@dataclass(eq=False, repr=False)
class SmoteRegress(Resampler):
    r"""SMOTER: shrink the large bumps, and grow the small ones with rows between neighbours.

    A new row lies between a seed $s$ and one of its `k` nearest neighbours $n$ in the bump:

    $$x = x_s + t\,(x_n - x_s), \quad t \sim U(0, 1), \qquad
    y = \frac{d_n\,y_s + d_s\,y_n}{d_s + d_n},$$

    where $d_s$ and $d_n$ are its distances to the two. The labels are the seed's.

    Parameters
    ----------
    k
        The number of nearest neighbours to draw from.
    dist, p
        The distance between rows, and the power of "p-norm". The default is "Euclidean", or
        "HEOM" if any feature holds labels. The others are "Manhattan", "Chebyshev", "Canberra"
        and "Overlap". A column of two numbers, such as 0 and 1, holds labels too, except under
        `as_ubl` or a `dist` that compares only numbers.

    References
    ----------
    Torgo, Ribeiro, Pfahringer and Branco (2013), "SMOTE for Regression".

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py.resample import SmoteRegress
    >>> y = np.r_[np.arange(90) / 90, 20 + np.arange(10)]
    >>> sampler = SmoteRegress(rel=[[0, 0], [20, 1]], k=3)
    >>> X_new, y_new = sampler.fit_resample(2 * y[:, None], y)
    >>> [(bump.before, bump.after) for bump in sampler.bumps_]
    [(90, 50), (10, 50)]
    """

    k: int = 5
    repl: bool = False
    dist: Distance | None = None
    p: float = 2

    def _changes(self, sizes: list[int], rare: list[bool]) -> list[Change]:
        return _shrunk_or_grown(ratios_of_all(self.c_perc, sizes, digits=1), sizes, self.repl)

    def _maker(self, X: Columns) -> Maker:
        k = whole_number(self.k, "k", 1)
        if not self.as_ubl and self.dist in (None, "HEOM", "Overlap"):
            # As a number, a flag would count for little beside wider columns. A row's neighbours
            # would often have the other flag, and would pull its target toward theirs.
            X.count_flags_as_labels()
        dist, p = checked_distance(self.dist, self.p, X)
        return lambda bump, seeds, rng: self._new_rows(
            bump, seeds, Space(bump.numbers, bump.codes, dist, p), k, rng
        )

    def _new_rows(
        self, bump: Sample, seeds: Rows, space: Space, k: int, rng: np.random.Generator
    ) -> NewRows:
        return interpolated(bump, seeds, draw_neighbours(space, seeds, k, rng)[0], rng)


@shares_docs(SmoteRegress)
@dataclass(eq=False, repr=False)
class SMOGNRegress(SmoteRegress):
    r"""SMOGN: as SMOTER, but with noise in place of a neighbour that is too far away.

    Let $h$ be half a seed's median distance to its bump. A neighbour nearer than $h$ gives a row
    as in `SmoteRegress`. Otherwise the seed gets noise as in `GaussNoiseRegress`:

    $$x' = x + \min(h, \mathrm{pert}) \cdot s\,z, \qquad z \sim N(0, 1).$$

    Parameters
    ----------
    pert
        The most noise, as a share of each column's standard deviation in the bump. The default
        is what UBL uses, whatever it is given.

    References
    ----------
    Branco, Torgo and Ribeiro (2017), "SMOGN: a Pre-processing Approach for Imbalanced Regression".

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py.resample import SMOGNRegress
    >>> y = np.r_[np.arange(90) / 90, 20 + np.arange(10)]
    >>> sampler = SMOGNRegress(rel=[[0, 0], [20, 1]], c_perc="extreme")
    >>> X_new, y_new = sampler.fit_resample(2 * y[:, None], y)
    >>> [(bump.before, bump.after) for bump in sampler.bumps_]
    [(90, 9), (10, 90)]
    """

    pert: float = 0.02

    def _new_rows(
        self, bump: Sample, seeds: Rows, space: Space, k: int, rng: np.random.Generator
    ) -> NewRows:
        return interpolated_or_noisy(bump, seeds, space, k, number(self.pert, "pert", 0), rng)


@shares_docs(Resampler)
@dataclass(eq=False, repr=False)
class WERCSRegress(Resampler):
    r"""WERCS: copy rows in proportion to their relevance, and drop rows for their lack of it.

    Of $n$ rows, $\lfloor o\,n \rfloor$ are drawn to be copied and $\lfloor u\,n \rfloor$ to be
    dropped, with replacement, and with the chances

    $$P(\text{copy } i) \propto \phi(y_i), \qquad P(\text{drop } i) \propto 1 - \phi(y_i).$$

    Parameters
    ----------
    thr_rel
        None, or a threshold that makes bumps. Each bump that `c_perc` changes is then drawn
        anew, with replacement, in proportion to relevance.
    c_perc
        With a threshold: "balance", "extreme", or a factor for each bump.
    o, u
        Without a threshold: the copies to add, and the draws of rows to drop, as shares of all
        rows. A row may be drawn twice, so fewer are dropped.

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py.resample import WERCSRegress
    >>> y = np.r_[np.arange(90) / 90, 20 + np.arange(10)]
    >>> sampler = WERCSRegress(o=0.3, u=0)
    >>> X_new, y_new = sampler.fit_resample(2 * y[:, None], y)
    >>> len(y_new), int(sampler.is_new_.sum())
    (130, 30)
    """

    thr_rel: float | None = None  # type: ignore[assignment]
    o: float = 0.5
    u: float = 0.5

    def _changes(self, sizes: list[int], rare: list[bool]) -> list[Change]:
        ratios = ratios_of_all(self.c_perc, sizes, digits=1)
        return [
            Change() if ratio == 1 else Change(stays=False, drawn=int(ratio * n), by_relevance=True)
            for ratio, n in zip(ratios, sizes, strict=True)
        ]

    def _draw(self, y: Numbers, ph: Function, features: int, rng: np.random.Generator) -> Drawn:
        if self.thr_rel is not None:
            if (self.o, self.u) != (WERCSRegress.o, WERCSRegress.u):
                warn("o and u have no effect with thr_rel. Use c_perc, or leave thr_rel out.")
            return super()._draw(y, ph, features, rng)
        if not np.array_equal(self.c_perc, WERCSRegress.c_perc):
            warn("c_perc has no effect without thr_rel. Pass that too, or use o and u.")
        n, relevance = len(y), phi(y, ph)
        if relevance.max() <= 0 or relevance.min() >= 1:
            refuse_one_kind(relevance > 0, relevance)
        added, draws = int(number(self.o, "o", 0) * n), int(number(self.u, "u", 0, _MAX_U) * n)
        refuse_size(n, n + added, features)
        stays = np.ones(n, bool)
        stays[rng.choice(n, draws, p=shares(1 - relevance))] = False
        return stays, keep_first(rng.choice(n, added, p=shares(relevance)), stays), [], []


def _shrunk(ratio: float, size: int, repl: bool) -> Change:
    return Change(stays=False, drawn=int(ratio * size), replace=repl)


def _shrunk_or_grown(ratios: list[float], sizes: list[int], repl: bool) -> list[Change]:
    """Shrink each bump whose ratio is below 1, and grow the others, even if they are not rare."""
    repl, changes = flag(repl, "repl"), []
    for ratio, n in zip(ratios, sizes, strict=True):
        if ratio < 1:
            changes.append(_shrunk(ratio, n, repl))
        else:
            more = new_rows(ratio, n)
            changes.append(Change(drawn=more, seeds=more > 0))
    return changes
