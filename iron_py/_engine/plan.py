"""The pass over all rows, which turns cases into sums, and sums into scores.

`Plan(scores).run(cases)` does both. Batches and Dask's chunks take the steps apart: they `add` each
part of the rows, `merge` the parts' sums, and ask for the `results` once.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.blocks import BLOCK, sum_blocks
from .._base.groups import Codes
from .._base.types import Floats, Numbers
from .._base.warning import warn
from .._scores.score import Score, Term, Total
from .._scores.standard import TINY
from .block import ROWS_PER_GROUP
from .cases import Cases, refuse_no_cases
from .limits import largest_size, refuse_long_curves, refuse_out_of_range
from .tallies import Tally, tally_for

#: About the nanoseconds that a row takes: to read it, for each of its totals, and to keep a term.
#: They only decide whether a pass is long enough for threads.
_ROW_COST = 2
_TOTAL_COST = 0.8
_TERM_COST = 8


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


class _Place(NamedTuple):
    """How a total is kept, and which of the plan's slots are its own."""

    tally: Tally
    slots: slice


class Plan:
    """Scores by name, and the totals that they need. A total that several need is summed once."""

    def __init__(self, scores: Mapping[str, Score]) -> None:
        self.scores = scores
        self.places: dict[Total, _Place] = {}
        #: The number of slots of all totals together.
        self.width = 0
        for score in scores.values():
            for total in score.totals:
                if total not in self.places:
                    tally = tally_for(total)
                    self.places[total] = _Place(tally, slice(self.width, self.width + tally.width))
                    self.width += tally.width

    def run(self, cases: Cases) -> dict[str, Floats]:
        return self.results(self.add(cases))

    def add(self, cases: Cases) -> Sums:
        """The sums over `cases`, whose targets and predictions have not been checked yet.

        Searching those for bad values would take as long as summing them. But a missing or infinite
        value spoils every sum of errors that it enters, so the search waits for a sum to show one.
        A caller whose scores could all hide such a value, as counts do, must search first.
        """
        refuse_long_curves(self.width, len(cases.models.columns))
        sums = self._sum_all_blocks(cases, has_infinity=False)
        if _in_range(sums.values):
            return sums
        if not np.isfinite(sums.values).all():
            cases.refuse_bad_values()
            # Infinite predictions are allowed, but they need a slower way to multiply.
            if any(np.isinf(column).any() for column in cases.models.columns):
                sums = self._sum_all_blocks(cases, has_infinity=True)
        _refuse_squares_out_of_range(cases, sums)
        return sums

    def _sum_all_blocks(self, cases: Cases, *, has_infinity: bool) -> Sums:
        # Scores that need no relevance have no cause to warn that there is none.
        relevant = cases.relevance is None

        def slots_of(rows: slice) -> Floats:
            nonlocal relevant
            by_model = []
            for block in cases.blocks(rows):
                slots: list[Any] = []
                for place in self.places.values():
                    slots += place.tally.of_block(block, has_infinity=has_infinity)
                by_model.append(slots)
            if not relevant and block.true.any_relevant():  # All models share their targets.
                relevant = True
            return np.array(by_model, float)

        rows = len(cases.trues)
        cost = _ROW_COST + _TOTAL_COST * len(self.places) * len(cases.models.columns)
        length = max(BLOCK, ROWS_PER_GROUP * len(cases.groups or ()))
        values = sum_blocks(rows, slots_of, cost=cost, combine=self._merge_slots, length=length)
        return Sums(cases.models.names, rows, values, relevant, cases.groups)

    def merge(self, parts: Sequence[Sums]) -> Sums:
        """The sums over all the cases of `parts`, whose models and groups may be in any order."""
        names = parts[0].names
        parts = [_with_models(part, names) for part in parts]
        groups = groups_in(parts)
        with np.errstate(all="ignore"):
            if groups is None:
                values = self._merge_slots([part.values for part in parts])
            else:
                values = self._merge_groups(parts, groups)
        rows = sum(part.rows for part in parts)
        relevant = any(part.relevant for part in parts)
        return Sums(names, rows, values, relevant, groups)

    def _merge_slots(self, parts: list[Floats]) -> Floats:
        merged = np.empty_like(parts[0])
        for tally, slots in self.places.values():
            merged[:, slots] = tally.merge([part[:, slots] for part in parts])
        return merged

    def _merge_groups(self, parts: Sequence[Sums], groups: list[Any]) -> Floats:
        """The merged slots for all of `groups`, of which each part may know only some.

        The parts are spread over all groups one total at a time, to keep those copies small.
        """
        positions = _positions_among(groups, parts)
        models = len(parts[0].values)
        merged = np.empty((models, self.width, len(groups)))
        for tally, slots in self.places.values():
            spread_parts = []
            for part, own_positions in zip(parts, positions, strict=True):
                # A group that the part has no case of keeps its zeros.
                spread = np.zeros((models, tally.width, len(groups)))
                spread[:, :, own_positions] = part.values[:, slots]
                spread_parts.append(spread)
            merged[:, slots] = tally.merge(spread_parts)
        return merged

    @np.errstate(all="ignore")  # An undefined score is NaN.
    def results(self, sums: Sums) -> dict[str, Floats]:
        """Each score of all the cases, indexed by model and then by any group."""
        refuse_no_cases(sums.rows)
        if not sums.relevant:
            warn(
                "Every case has relevance 0, so the score says nothing about rare values. Is the "
                "control in the units of trues? After a transform such as log, fit it anew."
            )
        totals = {}
        for total, (tally, slots) in self.places.items():
            totals[total] = tally.value(sums.values[:, slots])
        results = {}
        for name, score in self.scores.items():
            results[name] = score.rule(*[totals[total] for total in score.totals])
        return results


def each_case(cases: Cases, *factors: Term) -> list[Numbers]:
    """For each model, what each case would add to the sum of the product of `factors`."""

    def terms_of(rows: slice) -> list[Any]:
        return [block.product(factors) for block in cases.blocks(rows)]

    def end_to_end(parts: list[list[Numbers]]) -> list[Numbers]:
        return [np.concatenate(of_model) for of_model in zip(*parts, strict=True)]

    return sum_blocks(len(cases.trues), terms_of, cost=_TERM_COST, combine=end_to_end)


def _in_range(values: Floats) -> bool:
    """Whether no sum is NaN, infinite, or so small that its terms may have underflowed."""
    sizes = np.abs(values)
    return bool(sizes.min(initial=1) > TINY and sizes.max(initial=0) < math.inf)


def _refuse_squares_out_of_range(cases: Cases, sums: Sums) -> None:
    """A sum that is infinite or 0 may be right, or its squares may have left float64's range."""
    if not sums.rows:
        return
    for column, slots in zip(cases.models.columns, sums.values, strict=True):
        if _in_range(slots):
            continue
        # A user's own score may be undefined, so only what squares could add up to is blamed.
        most = 0.0
        if not np.isfinite(slots).all():
            error = 2 * largest_size(cases.trues, column)
            heaviest = 1 if cases.own is None else largest_size(cases.own)
            most = error * error * max(heaviest, 1) * sums.rows
        refuse_out_of_range(most, cases.trues, column)


def _with_models(part: Sums, names: tuple[Any, ...] | None) -> Sums:
    """The same sums, with the models in the order of `names`."""
    if part.names == names:
        return part
    if part.names is None or names is None or set(part.names) != set(names):
        found = list(part.names) if part.names else "one unnamed"
        wanted = list(names) if names else "one unnamed"
        raise ValueError(f"preds has the models {found}, not {wanted}. Keep the same in all.")
    order = [part.names.index(name) for name in names]
    return part._replace(names=names, values=part.values[order])


def groups_in(parts: Sequence[Sums]) -> list[Any] | None:
    """The groups of all `parts` in order of first appearance, or None if they have no groups."""
    if parts[0].groups is None:
        return None
    groups: dict[Any, None] = {}
    for part in parts:
        groups.update(dict.fromkeys(part.groups or ()))
    return list(groups)


def _positions_among(groups: list[Any], parts: Sequence[Sums]) -> list[Codes]:
    """For each part, where its own groups stand in `groups`."""
    position_of = {group: position for position, group in enumerate(groups)}
    positions: list[Codes] = []
    for part in parts:
        own_positions = [position_of[group] for group in part.groups or ()]
        positions.append(np.array(own_positions, np.intp))
    return positions
