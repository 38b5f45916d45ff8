"""The pass over all rows: adding up what some scores need, merging such sums, and the results."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.blocks import BLOCK, sum_blocks
from .._base.types import Floats
from .._base.warning import warn
from .._scores.score import Comoment, Cumulative, Score, Term, Total, share
from .._scores.standard import TINY
from .block import ROWS_PER_GROUP
from .cases import Cases, refuse_no_cases

#: Cut-offs times models in one set of SER curves: 160 MB.
MAX_CURVE = 20_000_000
#: A comoment is kept as the weight, two centres, and three sums of deviations from those.
_MOMENT = 6
#: A constant's comoment is only rounding, which is below this share of its centres' product.
_CONSTANT = 1e-6 * np.finfo(float).eps ** 2


class Sums(NamedTuple):
    """A plan's sums over some cases."""

    #: The models' names, or None for a lone one.
    names: tuple[Any, ...] | None
    rows: int
    #: Indexed by model, by the plan's slot and, if there are `groups`, by group.
    values: Floats
    #: Whether any of the cases has a relevance above 0.
    relevant: bool = True
    groups: list[Any] | None = None


class Plan:
    """Scores by name, and a slot for each sum that they need, however many of them need it."""

    def __init__(self, scores: Mapping[str, Score]) -> None:
        self.scores = scores
        totals = dict.fromkeys(total for score in scores.values() for total in score.totals)
        self.slots, self.width = dict[Total, int](), 0
        # Comoments go last, where they can be merged together.
        for total in sorted(totals, key=lambda total: isinstance(total, Comoment)):
            self.slots[total] = self.width
            self.width += _width(total)
        self.plain = self.width - _MOMENT * sum(isinstance(total, Comoment) for total in totals)

    def add(self, cases: Cases) -> Sums:
        """Sum over `cases`. Their values are searched for faults only if a sum shows one."""
        refuse_long_curves(self.width, len(cases.models.columns))
        values, relevant = self._pass(cases, infinite=False)
        # Every case's values enter the first score's first total.
        first = next(iter(self.scores.values())).totals[0]
        sizes = values[:, self.slots[first] + _width(first) - 1]
        sizes = (sizes if cases.groups is None else abs(sizes).sum(axis=1)).tolist()
        if not all(map(math.isfinite, sizes)):
            cases.refuse_bad_values()
            values = self._pass(cases, infinite=True)[0]
        for size, column in zip(sizes, cases.models.columns, strict=True):
            if not TINY < abs(size) < math.inf and len(column):
                refuse_out_of_range(size, cases.trues, column)
        return Sums(cases.models.names, len(cases.trues), values, relevant, cases.groups)

    def _pass(self, cases: Cases, infinite: bool) -> tuple[Floats, bool]:
        relevant = False

        def visit(rows: slice) -> Floats:
            nonlocal relevant
            sums = []
            for block in cases.blocks(rows):
                sums.append([row for total in self.slots for row in block.sums(total, infinite)])
            relevant = relevant or cases.shows_relevance(block)
            return np.array(sums, float)

        cost = 2 + 0.8 * len(self.slots) * len(cases.models.columns)
        length = max(BLOCK, ROWS_PER_GROUP * len(cases.groups or ()))
        return sum_blocks(len(cases.trues), visit, cost, self._combine, length), relevant

    def merge(self, parts: Sequence[Sums]) -> Sums:
        """The sums over all the cases of `parts`, whose models and groups may be in any order."""
        names, aligned = parts[0].names, []
        groups = list(dict.fromkeys(group for part in parts for group in part.groups or ()))
        places = {group: place for place, group in enumerate(groups)}
        for part in parts:
            if set(names or ()) != set(part.names or ()):
                mine, theirs = (list(n) if n else "one unnamed" for n in (names, part.names))
                raise ValueError(
                    f"preds has the models {theirs}, not {mine}. Keep the same in all."
                )
            values = part.values[[part.names.index(n) for n in names or ()] if part.names else [0]]
            if part.groups is not None:
                own, values = values, np.zeros((*values.shape[:2], len(groups)))
                values[..., [places[group] for group in part.groups]] = own
            aligned.append(values)
        with np.errstate(all="ignore"):
            values = self._combine(aligned)
        rows, relevant = sum(part.rows for part in parts), any(part.relevant for part in parts)
        return Sums(names, rows, values, relevant, None if parts[0].groups is None else groups)

    def _combine(self, parts: list[Floats]) -> Floats:
        """Add up, after moving the parts' comoments to common centres."""
        result = sum(parts[1:], start=parts[0].copy())
        if self.plain < self.width:
            stacked = np.array([part[:, self.plain :] for part in parts])
            size, u, v, u_sum, v_sum, both = (stacked[:, :, k::_MOMENT] for k in range(_MOMENT))
            shares = share(size, whole := size.sum(axis=0))
            u_centre, v_centre = (shares * u).sum(axis=0), (shares * v).sum(axis=0)
            du, dv = u - u_centre, v - v_centre
            u_moved, v_moved = u_sum + size * du, v_sum + size * dv
            moved = u_moved, v_moved, both + du * v_sum + u_moved * dv
            for k, row in enumerate([whole, u_centre, v_centre, *(m.sum(axis=0) for m in moved)]):
                result[:, self.plain + k :: _MOMENT] = row
        return result

    @np.errstate(all="ignore")  # An undefined score is NaN.
    def results(self, sums: Sums) -> dict[str, Floats]:
        """Each score of all the cases, indexed by model and then by any group."""
        refuse_no_cases(sums.rows)
        if not sums.relevant:
            warn(
                "Every case has relevance 0, so the score says nothing about rare values. Is the "
                "control in the units of trues? After a transform such as log, fit it anew."
            )
        found = {total: _value(total, sums.values[:, slot:]) for total, slot in self.slots.items()}
        return {name: one.rule(*map(found.get, one.totals)) for name, one in self.scores.items()}

    def run(self, cases: Cases) -> dict[str, Floats]:
        return self.results(self.add(cases))


def _width(total: Total) -> int:
    if isinstance(total, Cumulative):
        return total.length
    return _MOMENT if isinstance(total, Comoment) else 1 + total.cancels


def _value(total: Total, slots: Floats) -> Floats:
    if isinstance(total, Cumulative):
        return slots[:, : total.length]
    if not isinstance(total, Comoment):
        return slots[:, 0] + slots[:, 1] if total.cancels else slots[:, 0]
    size, u, v, u_sum, v_sum, both = (slots[:, k] for k in range(_MOMENT))
    both = np.where(np.isinf(both), both, both - share(u_sum, size) * v_sum)
    return np.where(abs(both) < abs(_CONSTANT * size * u * v), 0, both)


def each_case(cases: Cases, *factors: Term) -> list[Floats]:
    """For each model, what each case would add to the sum of the product of `factors`."""

    def of_model(column: Any) -> Floats:
        one = cases._replace(models=cases.models._replace(columns=[column]))

        def terms(rows: slice) -> Any:
            return next(one.blocks(rows)).product(factors)

        # The terms of a count stay booleans, which is how an interval knows one.
        return sum_blocks(len(column), terms, cost=8, combine=np.concatenate)

    return list(map(of_model, cases.models.columns))


def refuse_out_of_range(total: float, *columns: Any) -> None:
    """Refuse a sum of squares that overflowed or underflowed."""
    largest = max(max(-float(column.min()), float(column.max())) for column in columns)
    if 0 < largest < 1e-120 or (largest < math.inf and not math.isfinite(total)):
        raise ValueError(
            f"trues and preds reach {largest:g}, so their squares are out of float64's range. "
            "Rescale them."
        )


def refuse_long_curves(count: int, models: int) -> None:
    if count * models > MAX_CURVE:
        raise ValueError(
            f"This step gives {count:,} thresholds for each of {models} model(s), and SER "
            f"curves hold at most {MAX_CURVE:,} values in memory. Use a larger step, such as 0.001."
        )
