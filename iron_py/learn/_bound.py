"""Choosing the shift that `max_mse_rise` allows: first the mean, and then a lean from there."""

from typing import Literal

import numpy as np

from .._base.types import Floats
from .._relevance.control import Function
from ._held_out import Estimate, HeldOut, Trials
from ._shift import Shift, supported_shift

Rise = float | Literal["auto"] | None

#: Under "auto", MSE may rise by this share of itself...
_AUTO_RISE = 0.1
#: ...but by no more than this share of what the learner gains over predicting the mean.
_AUTO_SHARE_OF_GAIN = 0.5
#: A correction that needs evidence must be this many standard errors from 0. Two would be too
#: few, because standard errors come out too small on heavy tails and on few groups.
_MEASURABLE = 3
#: The search for the blend that reaches the bound halves its range this many times.
_HALVINGS = 6


def choose_shift(
    cases: HeldOut, weigh: Function, trials: Trials, *, rise: Rise, learner_leans: bool
) -> Shift:
    """The shift that leans as far toward `weigh` as `rise` allows.

    `learner_leans` says that the learner was trained with relevance weights.
    """
    if rise is None:
        return supported_shift(cases, weigh, trials)

    centred = _shift_to_the_mean(cases, trials, asked_for=rise == 0, learner_leans=learner_leans)
    if rise == 0:
        return centred
    if rise == "auto" and _sure_gain(centred.applied(cases), cases.mean(cases.trues)) == 0:
        return centred  # The learner has gained nothing that a lean could spend.

    limits = _mse_limits(cases, centred, trials, rise)
    leaning = _furthest_lean(cases, weigh, trials, limits)
    return centred if leaning is None else leaning


def _shift_to_the_mean(
    cases: HeldOut, trials: Trials, *, asked_for: bool, learner_leans: bool
) -> Shift:
    """The shift after which the predictions estimate the mean."""
    shift = supported_shift(cases, np.ones_like, trials)
    # That shift discounts the wildest cases and is scaled down, so it does not set the total.
    if learner_leans:
        must_centre = True
    elif trials.in_time_order:
        must_centre = False  # A bias of the earlier folds may have ended, so it takes evidence.
    else:
        must_centre = asked_for or bool(shift.moves.any())
    shift = _with_right_total(shift, cases, trials, always=must_centre)
    return _without_excess_spread(shift, cases, trials, always=must_centre)


def _with_right_total(shift: Shift, cases: HeldOut, trials: Trials, *, always: bool) -> Shift:
    """`shift`, changed so that the held-out predictions add up to their targets.

    Every prediction goes the same share of its way to one end of the target's range. So claims
    that are too high are all scaled down, and none turns negative as it would by subtraction.
    """
    shifted = shift.applied(cases)
    residuals = shifted.trues - shifted.preds
    end = cases.trues.min() if cases.mean(residuals) < 0 else cases.trues.max()
    ways = end - shifted.preds
    needed = [
        shifted[part].ratio(residuals[part], ways[part]) for part in trials.stretches(len(cases))
    ]
    return _moved_toward(end, shift, needed, always=always)


def _without_excess_spread(shift: Shift, cases: HeldOut, trials: Trials, *, always: bool) -> Shift:
    """`shift`, with the predictions drawn toward their own mean as far as that lowers MSE.

    This keeps the total. It stops a learner that has fitted noise from losing to the mean.
    """
    shifted = shift.applied(cases)
    centre = cases.mean(shifted.preds)
    ways = centre - shifted.preds
    needed = [shifted[part].best_multiple(ways[part]) for part in trials.stretches(len(cases))]
    return _moved_toward(centre, shift, needed, always=always)


def _moved_toward(goal: float, shift: Shift, needed: list[Estimate], *, always: bool) -> Shift:
    """`shift`, after which every prediction also goes one share of its way to `goal`.

    `needed` holds the share that each stretch of the cases asks for, with all cases first.
    """
    if always:
        share = needed[0].value
    elif all(estimate.value > _MEASURABLE * estimate.error for estimate in needed):
        share = min(estimate.value for estimate in needed)
    else:
        return shift
    ways = goal - (shift.knots + shift.moves)
    return Shift(shift.knots, shift.moves + np.clip(share, 0, 1) * ways)


def _mse_limits(
    cases: HeldOut, centred: Shift, trials: Trials, rise: float | Literal["auto"]
) -> list[float]:
    """The highest MSE that leaning may reach, on each stretch of the cases."""
    overall_mean = cases.mean(cases.trues)
    limits = []
    for part in trials.stretches(len(cases)):
        # Centring does worse than the learner on the latest cases if it mends a bias that ended.
        start = min(centred.applied(cases[part]), cases[part], key=_mse)
        if rise == "auto":
            gain = _sure_gain(start, overall_mean)
            room = min(_AUTO_RISE * _mse(start), _AUTO_SHARE_OF_GAIN * gain)
        else:
            room = rise * _mse(start)
        limits.append(_mse(start) + room)
    return limits


def _sure_gain(cases: HeldOut, constant: float) -> float:
    """How much lower the predictions' MSE is than a constant's, less one standard error."""
    gains = (cases.trues - constant) ** 2 - (cases.trues - cases.preds) ** 2
    gain = cases.ratio(gains, np.ones(len(cases)))
    return max(0.0, gain.value - gain.error)


def _furthest_lean(
    cases: HeldOut, weigh: Function, trials: Trials, limits: list[float]
) -> Shift | None:
    """The shift with the least blend of uniform weight that keeps the `limits`, if any does."""
    stretches = trials.stretches(len(cases))
    furthest = None
    low = 0.0
    high = 1.0
    for _ in range(_HALVINGS):
        blend = (low + high) / 2
        shift = supported_shift(cases, _blended(weigh, blend, cases), trials)
        shifted = shift.applied(cases)
        if all(_mse(shifted[part]) <= limit for part, limit in zip(stretches, limits, strict=True)):
            furthest = shift
            high = blend
        else:
            low = blend
    return furthest


def _blended(weigh: Function, blend: float, cases: HeldOut) -> Function:
    """`weigh`, with the share `blend` of its weight spread evenly over the cases."""
    uniform = cases.mean(weigh(cases.trues))
    if uniform == 0:
        return np.ones_like

    def blended(y: Floats) -> Floats:
        return (1 - blend) * weigh(y) + blend * uniform

    return blended


def _mse(cases: HeldOut) -> float:
    return cases.mean((cases.trues - cases.preds) ** 2)
