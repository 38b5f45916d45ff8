"""Choosing the shift that `max_mse_rise` allows.

First the predictions are centred, so that they estimate the mean. The MSE that they then have, or
the learner's own if that is lower, plus the allowed rise, is the limit. Then a search finds the
shift that leans furthest within the limit. That shift replaces the centring one, and is not added
to it. If no lean fits, the centring stays.
"""

from typing import Literal

import numpy as np

from .._base.types import Floats
from .._relevance.control import Function
from ._held_out import Estimate, HeldOut
from ._shift import Shift, supported_shift
from ._trials import Trials

Rise = float | Literal["auto"] | None

#: Under "auto", MSE may rise by at most this share of itself.
_AUTO_RISE = 0.1
#: It may also rise by at most this share of what the learner gains over predicting the mean.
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
    if rise == "auto":
        gain = _sure_gain(centred.applied(cases), constant=cases.mean(cases.trues))
        if gain == 0:
            return centred  # The learner has gained nothing that a lean could spend.

    limits = _mse_limits(cases, centred, trials, rise)
    leaning = _furthest_lean(cases, weigh, trials, limits)
    return centred if leaning is None else leaning


def _shift_to_the_mean(
    cases: HeldOut, trials: Trials, *, asked_for: bool, learner_leans: bool
) -> Shift:
    """The shift after which the predictions estimate the mean.

    It starts from the supported shift under uniform weights. That one discounts the wildest cases
    and is scaled down, so two corrections follow: of the total, and of the spread. They are made
    in full if the predictions are known to need them, or if the user has `asked_for` the mean.
    Otherwise each is made only where the cases show measurably that it is needed.
    """
    shift = supported_shift(cases, np.ones_like, trials)
    if learner_leans:
        must_centre = True
    elif trials.in_time_order:
        # A bias of the earlier folds may have ended, so even a user who asks needs evidence.
        must_centre = False
    else:
        trials_found_a_bias = bool(shift.moves.any())
        must_centre = asked_for or trials_found_a_bias
    shift = _with_right_total(shift, cases, trials, always=must_centre)
    return _without_excess_spread(shift, cases, trials, always=must_centre)


def _with_right_total(shift: Shift, cases: HeldOut, trials: Trials, *, always: bool) -> Shift:
    """`shift`, changed so that the held-out predictions add up to their targets.

    Every prediction goes the same share of its way to one end of the target's range. So claims
    that are too high are all scaled down, and none turns negative as it would by subtraction.
    """
    shifted = shift.applied(cases)
    too_high = shifted.mean(shifted.residuals) < 0
    end = cases.trues.min() if too_high else cases.trues.max()
    needed = []
    for stretch in trials.stretches(len(cases)):
        part = shifted[stretch]
        needed.append(part.ratio(part.residuals, end - part.preds))
    return _moved_toward(end, shift, needed, always=always)


def _without_excess_spread(shift: Shift, cases: HeldOut, trials: Trials, *, always: bool) -> Shift:
    """`shift`, with the predictions drawn toward their own mean as far as that lowers MSE.

    This keeps the total. It stops a learner that has fitted noise from losing to the mean.
    """
    shifted = shift.applied(cases)
    centre = cases.mean(shifted.preds)
    needed = []
    for stretch in trials.stretches(len(cases)):
        part = shifted[stretch]
        needed.append(part.best_multiple(centre - part.preds))
    return _moved_toward(centre, shift, needed, always=always)


def _moved_toward(goal: float, shift: Shift, needed: list[Estimate], *, always: bool) -> Shift:
    """`shift`, after which every prediction also goes one share of its way to `goal`.

    `needed` holds the share that each of the trials' stretches asks for, and the first stretch is
    all cases. If `always` is true, that first share is taken. Otherwise the least share is taken,
    and only if every stretch asks for one that is measurably above 0.
    """
    if always:
        share = needed[0].value
    elif all(estimate.value > _MEASURABLE * estimate.error for estimate in needed):
        share = min(estimate.value for estimate in needed)
    else:
        return shift
    distances_to_goal = goal - (shift.knots + shift.moves)
    further_moves = np.clip(share, 0, 1) * distances_to_goal
    return Shift(shift.knots, shift.moves + further_moves)


def _mse_limits(
    cases: HeldOut, centred: Shift, trials: Trials, rise: float | Literal["auto"]
) -> list[float]:
    """The highest MSE that leaning may reach, on each stretch of the cases."""
    overall_mean = cases.mean(cases.trues)
    limits = []
    for stretch in trials.stretches(len(cases)):
        # The rise counts from the centred predictions, or from the learner's own if those are
        # better. They are better on the latest cases when centring mends a bias that has ended.
        unshifted = cases[stretch]
        start = centred.applied(unshifted)
        if unshifted.mse() < start.mse():
            start = unshifted

        if rise == "auto":
            gain = _sure_gain(start, constant=overall_mean)
            room = min(_AUTO_RISE * start.mse(), _AUTO_SHARE_OF_GAIN * gain)
        else:
            room = rise * start.mse()
        limits.append(start.mse() + room)
    return limits


def _sure_gain(cases: HeldOut, *, constant: float) -> float:
    """How much lower the predictions' MSE is than a constant's, less one standard error."""
    gains = (cases.trues - constant) ** 2 - cases.residuals**2
    mean_gain = cases.ratio(gains, np.ones(len(cases)))
    return max(0.0, mean_gain.value - mean_gain.error)


def _furthest_lean(
    cases: HeldOut, weigh: Function, trials: Trials, limits: list[float]
) -> Shift | None:
    """The shift that leans furthest and keeps the `limits`, or None if no shift tried keeps them.

    A blend of 0 leans fully and a blend of 1 not at all, so this bisects for the least blend.
    It never tries 0 itself, so only `max_mse_rise=None` leans fully.
    """
    furthest = None
    low = 0.0
    high = 1.0
    for _ in range(_HALVINGS):
        blend = (low + high) / 2
        shift = supported_shift(cases, _blended(weigh, blend, cases), trials)
        if _keeps_limits(shift.applied(cases), trials, limits):
            furthest = shift
            high = blend
        else:
            low = blend
    return furthest


def _keeps_limits(cases: HeldOut, trials: Trials, limits: list[float]) -> bool:
    stretches = trials.stretches(len(cases))
    errors = [cases[stretch].mse() for stretch in stretches]
    return all(error <= limit for error, limit in zip(errors, limits, strict=True))


def _blended(weigh: Function, blend: float, cases: HeldOut) -> Function:
    """`weigh`, with the share `blend` of its weight spread evenly over the cases."""
    uniform = cases.mean(weigh(cases.trues))
    if uniform == 0:  # No held-out case has any relevance, so there is nothing to lean toward.
        return np.ones_like

    def blended(y: Floats) -> Floats:
        return (1 - blend) * weigh(y) + blend * uniform

    return blended
