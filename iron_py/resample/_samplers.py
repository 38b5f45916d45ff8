"""The six resamplers, with UBL's arguments.

Stored resamplers name this module, its classes and their fields, so none of those can be renamed.
"""

from dataclasses import dataclass

import numpy as np

from .._base.docs import shares_docs
from .._base.options import flag, number, whole_number
from .._base.types import Numbers
from .._base.warning import warn
from .._relevance.control import Function
from .._relevance.phi import phi
from ._bumps import FoundBump, Rows, refuse_missing_kind
from ._columns import SourceTable
from ._draws import Draw, draw_by_relevance
from ._resampler import Resampler
from ._rows import (
    BumpRows,
    Maker,
    NewRows,
    draw_neighbours,
    interpolated,
    interpolated_or_noisy,
    noisy,
)
from ._sizes import Change, ratios_of_all, ratios_of_one_kind, refuse_size, shrunk, shrunk_or_grown
from ._space import Distance, Space, checked_distance, checked_power

#: The largest `u` allowed. With ten draws per row, WERCS drops nearly every row that it can drop.
_MAX_U = 10
#: The decimals to which UBL rounds the ratios of "extreme": for Gaussian noise, and for the rest.
_NOISE_DIGITS = 4
_USUAL_DIGITS = 1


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

    def _changes(self, bumps: list[FoundBump]) -> list[Change]:
        repl = flag(self.repl, "repl")
        changes = [Change()] * len(bumps)
        for position, ratio in ratios_of_one_kind(self.c_perc, bumps, rare=False).items():
            # Without replacement, a bump cannot give more rows than it has, and so keeps them all.
            if repl or ratio < 1:
                changes[position] = shrunk(ratio, bumps[position].size, repl=repl)
        return changes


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

    def _changes(self, bumps: list[FoundBump]) -> list[Change]:
        repl = flag(self.repl, "repl")
        changes = [Change()] * len(bumps)
        for position, ratio in ratios_of_one_kind(self.c_perc, bumps, rare=True).items():
            size = bumps[position].size
            copies = int(ratio * size)
            if copies > size and not repl:
                raise ValueError(
                    "c_perc asks for more copies than a bump has rows. Pass repl=True."
                )
            changes[position] = Change(drawn=copies, replace=repl)
        return changes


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

    def _changes(self, bumps: list[FoundBump]) -> list[Change]:
        ratios = ratios_of_all(self.c_perc, bumps, digits=_NOISE_DIGITS)
        return shrunk_or_grown(ratios, bumps, repl=self.repl)

    def _maker(self, X: SourceTable) -> Maker:
        pert = number(self.pert, "pert", 0)

        def make(bump: BumpRows, seeds: Rows, rng: np.random.Generator) -> NewRows:
            return noisy(bump, seeds, rng, pert=pert)

        return make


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

    def _changes(self, bumps: list[FoundBump]) -> list[Change]:
        ratios = ratios_of_all(self.c_perc, bumps, digits=_USUAL_DIGITS)
        return shrunk_or_grown(ratios, bumps, repl=self.repl)

    def _maker(self, X: SourceTable) -> Maker:
        k = whole_number(self.k, "k", 1)
        if not self.as_ubl and self.dist in (None, "HEOM", "Overlap"):
            # As a number, a flag would count for little beside wider columns. A row's neighbours
            # would often have the other flag, and would pull its target toward theirs.
            X.count_flags_as_labels()
        dist = checked_distance(self.dist, X)
        p = checked_power(self.p, dist)

        def make(bump: BumpRows, seeds: Rows, rng: np.random.Generator) -> NewRows:
            space = Space(bump.numbers, bump.codes, dist, p)
            return self._new_rows(bump, seeds, space, rng, k=k)

        return make

    def _new_rows(
        self, bump: BumpRows, seeds: Rows, space: Space, rng: np.random.Generator, *, k: int
    ) -> NewRows:
        """Make a row for each seed. This is the one step in which SMOGN differs."""
        neighbours = draw_neighbours(space, seeds, rng, k=k)
        return interpolated(bump, seeds, neighbours.rows, rng)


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
        self, bump: BumpRows, seeds: Rows, space: Space, rng: np.random.Generator, *, k: int
    ) -> NewRows:
        pert = number(self.pert, "pert", 0)
        return interpolated_or_noisy(bump, seeds, space, rng, k=k, pert=pert)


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

    def _changes(self, bumps: list[FoundBump]) -> list[Change]:
        ratios = ratios_of_all(self.c_perc, bumps, digits=_USUAL_DIGITS)
        changes = []
        for ratio, bump in zip(ratios, bumps, strict=True):
            if ratio == 1:
                changes.append(Change())
            else:
                changes.append(Change(stays=False, drawn=int(ratio * bump.size), by_relevance=True))
        return changes

    def _draw(
        self, y: Numbers, ph: Function, rng: np.random.Generator, *, cells_per_row: int
    ) -> Draw:
        self._warn_of_unused_options()
        if self.thr_rel is not None:
            return super()._draw(y, ph, rng, cells_per_row=cells_per_row)

        relevance = phi(y, ph)
        if relevance.max() <= 0:
            refuse_missing_kind("rare", relevance)
        if relevance.min() >= 1:
            refuse_missing_kind("normal", relevance)
        copies = int(number(self.o, "o", 0) * len(y))
        drops = int(number(self.u, "u", 0, _MAX_U) * len(y))
        refuse_size(before=len(y), after=len(y) + copies, cells_per_row=cells_per_row)
        return draw_by_relevance(relevance, rng, copies=copies, drops=drops)

    def _warn_of_unused_options(self) -> None:
        # The class's own attributes are the defaults.
        if self.thr_rel is None:
            if not np.array_equal(self.c_perc, WERCSRegress.c_perc):
                warn("c_perc has no effect without thr_rel. Pass that too, or use o and u.")
        elif self.o != WERCSRegress.o or self.u != WERCSRegress.u:
            warn("o and u have no effect with thr_rel. Use c_perc, or leave thr_rel out.")
