"""The stages that are compared with uba: its loss tolerance and its utility scores."""

from dataclasses import asdict
from typing import Any

import numpy as np

from .._base.types import Floats
from .._relevance.control import PhiControl
from .._relevance.phi import phi
from .._reports.utility import loss_control, utility_scores
from ._causes import cause_in_relevance, cause_in_utility, imitating_iron
from ._iron import control_for_r
from ._ledger import Answers, Ledger
from ._report import NAME_SEPARATOR
from ._ubl import R_WRAPPERS
from .r import r

#: What uba gives for a precision or recall without events.
_NO_EVENTS = 1e-5
#: uba's name for each field of our utility scores.
_NAMES_IN_UBA = {"mean": "MU", "precision": "P", "recall": "R", "f": "Fm"}


def compare_utility(ledger: Ledger, model: Any, y: Floats, preds: Floats, ph: PhiControl) -> None:
    """Compare the utility scores, if R has uba, and uba can score these cases."""
    if not r.version("uba") or len(y) < 2 or not np.isfinite(preds).all():
        return
    theirs = r.run(f"{R_WRAPPERS}\nutil(y, preds, ph)", y=y, preds=preds, ph=control_for_r(ph))
    tolerance = r.run("uba::loss.control(y)$tloss", y=y)[0]
    ledger.add_metric(model, "tloss", tolerance, loss_control(y), y, preds)

    imitation = imitating_iron(ph)
    ours = asdict(utility_scores(y, preds, ph, tolerance=tolerance))
    imitated = asdict(utility_scores(y, preds, imitation, tolerance=tolerance, as_uba=True))
    without_events = _scores_without_events(imitated, y, preds, imitation)
    imitated |= without_events
    causes = _causes(ph, np.concatenate([y, preds]), tolerance)
    for field, name in _NAMES_IN_UBA.items():
        lacks_events = field in without_events and ours[field] == 0
        ledger.add(
            f"utility {field}: {model}",
            "util",
            theirs[name],
            ours[field],
            excuse="no-events" if lacks_events else causes,
            again=Answers(theirs[name], imitated[field]),
        )


def _scores_without_events(
    scores: dict[str, float], y: Floats, preds: Floats, ph: PhiControl
) -> dict[str, float]:
    """The scores that uba changes for lack of events, with the values that it gives them."""
    changed = {}
    for field, values in (("precision", preds), ("recall", y)):
        has_no_events = phi(values, ph).max() < 1
        if has_no_events and scores[field] == 0:
            changed[field] = _NO_EVENTS
    if changed:
        precision = changed.get("precision", scores["precision"])
        recall = changed.get("recall", scores["recall"])
        changed["f"] = 2 * precision * recall / (precision + recall)
    return changed


def _causes(ph: PhiControl, values: Floats, tolerance: float) -> str:
    """The names of the listed differences that may move a utility score. There may be none."""
    causes = [cause_in_relevance(ph, values), cause_in_utility(ph, tolerance)]
    return NAME_SEPARATOR.join(cause for cause in causes if cause is not None)
