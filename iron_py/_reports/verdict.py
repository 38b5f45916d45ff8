"""What the leaderboard says of SERA's winner: whether it knows more, or only predicts higher."""

from typing import Any, NamedTuple

import numpy as np

from .._base.types import Floats, Numbers
from .._engine.cases import Cases
from .lead import Lead
from .skill import NO_RANGE, Skills

#: Among equally skilled models, the verdict claims more skill in at most this share of samples.
_FALSE_CLAIMS = 0.05
#: A lead in skill below this is too slight to choose by.
_SAME_SKILL = 0.01
#: A model that is itself the mean does not lose to it by rounding.
_WORSE = 1 + 1e-6
_THEN_LEAN = "and lean it toward the extremes if a miss costs more than a false alarm"


class Errors(NamedTuple):
    """The models' names, and their scores, which are indexed by model and group."""

    names: tuple[Any, ...]
    sera: Floats
    mse: Floats
    #: The MSE of always predicting the group's mean.
    mse_of_mean: Floats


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


def verdict_on(errors: Errors, skills: Skills) -> Verdict:
    """Compare SERA's winner with its rival, which is the most skilled of the other models."""
    if skills.target is None:
        return Verdict(f"There is no skill and no verdict, as {NO_RANGE}: score more cases.")
    mse = errors.mse[:, 0]
    winner = int(errors.sera.argmin())
    rival = _rival_of(winner, skills.values, mse)
    lead = skills.lead(winner, rival)
    margin = _margin(lead, skills.cases)

    wins = f"{errors.names[winner]!r} has the lowest SERA"
    other = repr(errors.names[rival])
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
    chosen, advice = _choice_without_proof(lead, (winner, rival), errors, skills)
    return Verdict(f"{unsure}, so {advice}.", chosen=chosen)


def _margin(lead: Lead, cases: Cases) -> float:
    """The least lead in skill that counts as more than luck."""
    # The rival is the best of several, so each gets an equal part of the allowed false claims.
    rivals = len(cases.models.columns) - 1
    level = 1 - _FALSE_CLAIMS / rivals
    margin = lead.margin_of_cases(level)
    # Rows often stand in time order or site by site, and neighbours then share their luck. But in
    # rows that are sorted by a scored column, neighbours are alike only because of the sorting.
    if any(map(_is_sorted, [cases.trues, *cases.models.columns])):
        return margin
    return max(margin, lead.margin_of_runs(level))


def _choice_without_proof(
    lead: Lead, pair: tuple[int, int], errors: Errors, skills: Skills
) -> tuple[int, str]:
    """The model to choose if the lead could be luck, and the words that advise it."""
    # A fit looks too good on its own cases by its optimism, and does as much too badly on new ones.
    leaders_optimism = max(0, np.sign(lead.difference) * lead.optimism)
    too_slight = _SAME_SKILL + 2 * leaders_optimism
    if abs(lead.difference) < too_slight:
        chosen = _least_distorted_of_the_best(skills.values, errors.mse[:, 0], within=too_slight)
        return chosen, f"let MSE choose {errors.names[chosen]!r}, {_THEN_LEAN}"
    chosen = max(pair, key=lambda model: skills.values[model])
    return chosen, f"score more cases, and until then choose {errors.names[chosen]!r}, which leads"


def _rival_of(winner: int, skill: list[float], mse: Floats) -> int:
    """The most skilled of the other models."""
    # The worst value keeps the winner out of both choices below.
    others_skill = np.array(skill)
    others_skill[winner] = -np.inf
    if others_skill.max() < skill[winner]:
        # The winner leads, and must prove that against the very best of the others.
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


def losing_to_the_mean(
    errors: Errors, verdict: Verdict | None, labels: list[Any] | None
) -> list[str]:
    """A sentence each, if SERA's winner or the verdict's choice has a higher MSE than the mean."""
    loses = errors.mse > _WORSE * errors.mse_of_mean
    winners = errors.sera.argmin(axis=0)
    groups = np.arange(len(winners))
    lost_groups = np.flatnonzero(loses[winners, groups])

    sentences = []
    if len(lost_groups):
        group = lost_groups[0]
        name = errors.names[winners[group]]
        sentence = f"{name!r} loses to a constant: always predicting the mean has a lower MSE."
        if labels is not None:
            where = f"In {len(lost_groups):,} of {len(labels):,} groups, such as {labels[group]!r}"
            sentence = f"{where}: {sentence}"
        sentences.append(sentence)
    chosen = verdict.chosen if verdict else None
    if chosen is not None and chosen != winners[0] and loses[chosen, 0]:
        sentences.append(
            f"{errors.names[chosen]!r} has a higher MSE than always predicting the mean, so "
            "correct its scale before you use it."
        )
    return sentences
