"""What the leaderboard says of SERA's winner: whether it knows more, or only predicts higher."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Floats, Numbers
from .skill import NO_RANGE, Skills

#: Among equally skilled models, the verdict claims more skill in at most this share of samples.
_FALSE_CLAIMS = 0.05
#: A lead in skill below this is too slight to choose by.
_SAME_SKILL = 0.01
#: A model that is itself the mean does not lose to it by rounding.
_WORSE = 1 + 1e-6
_THEN_LEAN = "and lean it toward the extremes if a miss costs more than a false alarm"


class Verdict(NamedTuple):
    sentence: str
    #: False if SERA's winner also has measurably more skill.
    is_caution: bool = True
    #: The position of the model that the sentence says to choose, if it names one.
    chosen: int | None = None


GROUPED = Verdict(
    "A table by group or band has no skill and no verdict, so its winners may only predict "
    "higher: to tell, score the rows as a whole, or one group at a time."
)
LAZY = Verdict(
    "A table from Dask has no skill and no verdict, so its winner may only predict higher: to "
    "tell, evaluate a sample of the rows in memory."
)


def verdict_on(names: Sequence[Any], sera: Floats, mse: Floats, skills: Skills) -> Verdict:
    """Compare SERA's winner with its rival, which is the most skilled of the other models."""
    if skills.target is None:
        return Verdict(f"There is no skill and no verdict, as {NO_RANGE}: score more cases.")
    winner = int(sera.argmin())
    rival = _rival_of(winner, skills.values, mse)
    lead = skills.lead(winner, rival)
    # The rival is the best of several, so each gets an equal part of the allowed false claims.
    level = 1 - _FALSE_CLAIMS / (len(names) - 1)
    margin = lead.margin_of_cases(level)
    # Rows often stand in time order or site by site, and neighbours then share their luck. But in
    # rows that are sorted by a scored column, neighbours are alike only because of the sorting.
    scored = [skills.cases.trues, *skills.cases.models.columns]
    if not any(map(_is_sorted, scored)):
        margin = max(margin, lead.margin_of_runs(level))

    wins = f"{names[winner]!r} has the lowest SERA"
    other = repr(names[rival])
    of_winner = f"{skills.values[winner]:.3f}"
    of_rival = f"{skills.values[rival]:.3f}"
    if lead.difference > margin:
        sentence = (
            f"{wins} and knows more about the extremes than its closest rival, {other} (skill "
            f"{of_winner} against {of_rival}), so choose it."
        )
        return Verdict(sentence, is_caution=False, chosen=winner)
    if lead.difference < -margin:
        sentence = (
            f"{wins}, but {other} knows more about the extremes (skill {of_rival} against "
            f"{of_winner}), so choose {other}, {_THEN_LEAN}."
        )
        return Verdict(sentence, chosen=rival)

    unsure = (
        f"{wins}, but cannot be told apart from {other} by skill ({of_winner} against {of_rival})"
    )
    # A fit looks too good on its own cases by its optimism, and does as much too badly on new ones.
    leaders_optimism = max(0, np.sign(lead.difference) * lead.optimism)
    too_slight = _SAME_SKILL + 2 * leaders_optimism
    if abs(lead.difference) < too_slight:
        honest = _least_distorted_of_the_best(skills.values, mse, within=too_slight)
        sentence = f"{unsure}, so let MSE choose {names[honest]!r}, {_THEN_LEAN}."
        return Verdict(sentence, chosen=honest)
    leader = winner if lead.difference > 0 else rival
    sentence = (
        f"{unsure}, so score more cases, and until then choose {names[leader]!r}, which leads."
    )
    return Verdict(sentence, chosen=leader)


def _rival_of(winner: int, skill: list[float], mse: Floats) -> int:
    """The most skilled of the other models."""
    # The winner is left out of both choices below by giving it the worst value.
    others_skill = np.array(skill)
    others_skill[winner] = -np.inf
    if others_skill.max() < skill[winner]:
        next_best = np.flatnonzero(others_skill == others_skill.max())
        return int(next_best[mse[next_best].argmin()])
    return _least_distorted_of_the_best(others_skill.tolist(), mse, within=_SAME_SKILL)


def _least_distorted_of_the_best(skill: list[float], mse: Floats, within: float) -> int:
    """Rescaled copies of a model have about its skill, and the lowest MSE tells which to use."""
    best = np.flatnonzero(np.array(skill) > max(skill) - within)
    return int(best[mse[best].argmin()])


def _is_sorted(column: Numbers) -> bool:
    """Whether a column only rises or only falls. A constant one does not count."""
    rises = (column[1:] > column[:-1]).any()
    falls = (column[1:] < column[:-1]).any()
    return bool(rises != falls)


def badly_scaled_choice(
    names: Sequence[Any], verdict: Verdict, sera: Floats, mse: Floats, mse_of_mean: Floats
) -> list[str]:
    """A sentence, if the chosen model is not SERA's winner, and it loses to the mean."""
    chosen = verdict.chosen
    if chosen is None or chosen == sera.argmin() or mse[chosen] <= _WORSE * mse_of_mean[chosen]:
        return []
    return [
        f"{names[chosen]!r} has a higher MSE than always predicting the mean, so correct its scale "
        "before you use it."
    ]


def losing_to_the_mean(
    names: Sequence[Any], sera: Floats, mse: Floats, mse_of_mean: Floats, labels: list[Any] | None
) -> list[str]:
    """A sentence, if a winner's MSE is above the mean's. Scores are indexed by model and group."""
    winners = sera.argmin(axis=0)
    groups = np.arange(len(winners))
    loses = mse[winners, groups] > _WORSE * mse_of_mean[winners, groups]
    if not loses.any():
        return []
    group = int(loses.argmax())
    name = names[winners[group]]
    sentence = f"{name!r} loses to a constant: always predicting the mean has a lower MSE."
    if labels is None:
        return [sentence]
    return [f"In {loses.sum():,} of {len(labels):,} groups, such as {labels[group]!r}: {sentence}"]
