"""How much a model knows about the relevant values, whatever the scale of its predictions."""

import math
from typing import cast

from .._base.docs import shares_docs
from .._base.models import by_name
from .._base.types import Data, NanPolicy, Predictions, Scores, by_model
from .._engine.cases import Cases, read_cases, refuse_no_cases
from .._engine.pools import SortedTarget, crps_of_models
from .._relevance.control import Function, Relevance, as_relevance
from .._scores import skill as definition
from .lead import Lead
from .options import SCORE_DOCS

#: Why skill may be undefined, worded to follow "as".
NO_RANGE = "no relevant value lies between the lowest and the highest target"


@by_model
@shares_docs(SCORE_DOCS)
def skill(
    trues: Data,
    preds: Predictions,
    ph: Relevance,
    *,
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> Scores:
    r"""How much the order of the predictions tells about the relevant values. Higher is better.

    It is 0 for a constant and 1 for a perfect order. Shifting or stretching the predictions, or any
    other increasing transform, leaves it as it is. For each level $t$ of the target, let $F_t$ be
    the isotonic regression of the event $y > t$ on the prediction. Then

    $$\mathrm{PC} = \frac1n \sum_i \int \phi(t)\,(F_t(\hat y_i) - [y_i > t])^2\,dt, \qquad
    \mathrm{skill} = 1 - \frac{\mathrm{PC}}{\mathrm{PC\ of\ a\ constant}}.$$

    It is exact up to 1,000 rows, and within 0.002 beyond. $F_t$ is fitted on the scored cases, so
    skill is optimistic on few of them. Use it to compare models on the same cases.

    References
    ----------
    Gneiting et al., arXiv:2506.03744, for the potential CRPS.

    Biegert, Allen, Alber and Lerch, arXiv:2606.21170, for its weighted form.

    Examples
    --------
    >>> from iron_py import phi_control, skill
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [10, 1]])
    >>> models = {"timid": [3, 4, 5, 6], "muddled": [1, 2, 20, 10], "constant": 8}
    >>> {name: round(value, 3) for name, value in skill([1, 2, 10, 20], models, ph).items()}
    {'timid': 1.0, 'muddled': 0.599, 'constant': 0.0}
    """
    ph = as_relevance(ph, "ph")
    cases = read_cases(trues, preds, ph, nan_policy, sample_weight)
    cases.refuse_bad_values()
    skills = Skills(cases, ph)
    if skills.target is None:
        raise ValueError(
            f"trues gives no skill, as {NO_RANGE}. Score more cases, or check that ph is in the "
            "units of trues."
        )
    return by_name(cases.models.names, skills.values)


class Skills:
    """The skill of each model of some checked cases, and the gap between any two.

    Attributes
    ----------
    cases
        The cases, as given.
    target
        The sorted target, or None if skill is undefined. Then all `values` are NaN.
    crps
        Each model's potential CRPS.
    values
        Each model's skill.
    """

    def __init__(self, cases: Cases, ph: Function) -> None:
        refuse_no_cases(len(cases.trues))
        self.cases = cases
        self.target, self.crps = crps_of_models(cases, ph)
        self.values = [math.nan] * len(cases.models.columns)
        if self.target is not None:
            of_constant = self.target.of_constant
            self.values = [definition.skill(crps.terms.sum(), of_constant) for crps in self.crps]

    def lead(self, first: int, second: int) -> Lead:
        """The first model's skill less the second's. Skill must be defined."""
        target = cast(SortedTarget, self.target)
        of_constant = target.of_constant
        difference = self.values[first] - self.values[second]
        shares = target.constant_terms() / of_constant
        gains = (self.crps[second].terms - self.crps[first].terms) / of_constant
        luck = (self.crps[first].optimism - self.crps[second].optimism) / of_constant
        return Lead(difference, gains - difference * shares, shares, target.rows, float(luck))
