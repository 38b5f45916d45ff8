"""The stages that are compared with IRon: the fit, relevance, SERA and the standard metrics."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._base.types import Floats
from .._relevance.control import PhiControl
from .._relevance.phi import phi
from .._reports import standard
from .._reports.sera import sera
from .._robust.boxplot import adjbox_stats, boxplot_stats
from .._robust.medcouple import medcouple
from ._causes import cause_in_relevance, imitating_iron
from ._ledger import Answers, Ledger
from .r import r

#: R's medcouple and fences by the definition: near ties are ties, and no outlier is pulled in.
_BY_DEFINITION = """
    x[abs(x - median(x)) <= 1e-14 * (1e-14 + abs(median(x)))] <- median(x)
    c(robustbase::mc(x, c.huberize = Inf), robustbase::adjboxStats(x, coef, c.huberize = Inf)$fence)
"""
_SERA = "IRon::sera(y, preds, phi.trues = relevance, ph = ph, return.err = TRUE)"
#: The only listed difference that can explain a mismatch in a fit.
_FIT_EXCUSE = "medcouple-rounding"

#: The parts of a boxplot's five statistics.
_HINGES_AND_MEDIAN = [1, 2, 3]
_WHISKERS = [0, 4]
#: The columns of control points, which have a row of value, relevance and slope for each point.
_VALUE = 0
_RELEVANCE = 1
_POINT_LENGTH = 3


def control_for_r(ph: PhiControl) -> dict[str, Any]:
    """A control as `Session.run` takes it, to become IRon's list."""
    return {"list": {"method": ph.method, "npts": ph.npts, "control.pts": ph.control_pts}}


def compare_fit(ledger: Ledger, x: Floats, ours: PhiControl, options: dict[str, Any]) -> PhiControl:
    """Compare the fits. Return IRon's control, so that later stages inherit no difference."""
    if ours.method != "range":
        _compare_boxplot(ledger, x, ours.coef)
    given = _arguments_of_fit(x, ours, options)
    theirs = r.run("do.call(IRon::phi.control, given)$control.pts", given={"list": given})
    their_points = theirs.reshape(-1, _POINT_LENGTH)

    mended = their_points
    if ours.method == "extremes" and ours.asym:
        fences = _compare_adjusted_boxplot(ledger, x, ours.coef)
        mended = _moved_to_fences(their_points, fences)
    own = {"control.pts": ours.control_pts}
    ledger.add(
        "control points",
        "phi.control",
        {"control.pts": theirs},
        own,
        sample=x,
        excuse=_FIT_EXCUSE,
        again=Answers({"control.pts": mended}, own),
    )
    ledger.add("their relevances", "phi", their_points[:, _RELEVANCE], ours.points[:, _RELEVANCE])
    return replace(ours, control_pts=theirs)


def _arguments_of_fit(x: Floats, ours: PhiControl, options: dict[str, Any]) -> dict[str, Any]:
    """The arguments with which IRon's phi.control should make the same control."""
    given: dict[str, Any] = {"y": x, "method": ours.method}
    if ours.method != "range":
        return given | {"extr.type": ours.extr_type, "asym": ours.asym, "coef": ours.coef}
    if options.get("method") == "range":
        # The user's points are rows, or a control that has them.
        points = options["control_pts"]
        rows = getattr(points, "points", points)
    else:
        # IRon lacks the method that was used, such as quantiles, so it gets the resulting points.
        rows = ours.points
    return given | {"control.pts": {"matrix": np.asarray(rows).tolist()}}


def _compare_boxplot(ledger: Ledger, x: Floats, coef: float) -> None:
    theirs = r.run("boxplot.stats(x, coef)$stats", x=x, coef=coef)
    ours = np.asarray(boxplot_stats(x, coef).stats)
    for label, part in (("hinges, median", _HINGES_AND_MEDIAN), ("whiskers", _WHISKERS)):
        ledger.add(label, "boxplot.stats", theirs[part], ours[part], sample=x)


def _compare_adjusted_boxplot(ledger: Ledger, x: Floats, coef: float) -> list[float]:
    """Compare the medcouple and the fences. Return R's fences by the definition."""
    defined_medcouple, *defined_fences = r.run(_BY_DEFINITION, x=x, coef=coef)

    theirs = r.run("robustbase::mc(x)", x=x)
    our_medcouple = medcouple(x)
    again = Answers(defined_medcouple, our_medcouple)
    ledger.add("medcouple", "mc", theirs, our_medcouple, excuse=_FIT_EXCUSE, again=again)

    theirs = r.run("robustbase::adjboxStats(x, coef)$fence", x=x, coef=coef)
    fences = adjbox_stats(x, coef).fence
    again = Answers(defined_fences, fences)
    ledger.add("fences", "adjboxStats", theirs, fences, sample=x, excuse=_FIT_EXCUSE, again=again)
    return defined_fences


def _moved_to_fences(points: Floats, fences: list[float]) -> Floats:
    """The control points that these fences give. An end point of relevance 1 lies on its fence."""
    moved = points.copy()
    for end, fence in zip((0, -1), fences, strict=True):
        if points[end, _RELEVANCE] != 0:
            moved[end, _VALUE] = fence
    return moved


def compare_relevance(ledger: Ledger, y: Floats, ph: PhiControl) -> None:
    theirs = r.run("IRon::phi(y, ph)", y=y, ph=control_for_r(ph))
    again = Answers(theirs, phi(y, imitating_iron(ph)))
    ledger.add("phi", "phi", theirs, phi(y, ph), excuse=cause_in_relevance(ph, y), again=again)


def compare_sera(ledger: Ledger, model: Any, y: Floats, preds: Floats, ph: PhiControl) -> None:
    imitation = imitating_iron(ph)
    # A fused build is handed the relevances. `tolerances.FUSED_PHI` says why.
    relevance = phi(y, imitation) if ledger.fused else None
    theirs = r.run(_SERA, y=y, preds=preds, ph=control_for_r(ph), relevance=relevance)
    ours = sera(y, preds, ph=ph, return_err=True)
    imitated = sera(y, preds, ph=imitation, return_err=True)
    excuse = cause_in_relevance(ph, y)
    # Both sides give the parts of the result the same names.
    for label, part in (("SER curve", "errors"), ("SERA", "sera")):
        ledger.add(
            f"{label}: {model}",
            "sera",
            theirs[part],
            getattr(ours, part),
            excuse=excuse,
            again=Answers(theirs[part], getattr(imitated, part)),
        )


def compare_metrics(ledger: Ledger, model: Any, y: Floats, preds: Floats) -> None:
    """Compare the standard metrics, which have the same names and arguments on both sides."""
    for metric in ("mae", "mse", "corr", "bias", "variance"):
        given = {"preds": preds} if metric == "variance" else {"trues": y, "preds": preds}
        theirs = r.run(f"IRon:::{metric}({', '.join(given)})", **given)[0]
        ours = getattr(standard, metric)(**given)
        ledger.add_metric(model, metric, theirs, ours, y, preds)
