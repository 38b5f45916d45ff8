"""R and iron_py side by side, stage by stage."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import date
from functools import partial
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.input import as_floats, finite_vector
from .._base.models import Models, as_models
from .._base.types import Data, Floats, Predictions
from .._base.warning import RelevanceWarning
from .._relevance.control import Control, PhiControl, as_control
from .._relevance.fit import phi_control
from .._relevance.hermite import high_on_median
from .._relevance.phi import phi
from .._reports import standard
from .._reports.sera import sera
from .._reports.utility import loss_control, utility_scores
from .._robust.boxplot import adjbox_stats, boxplot_stats
from .._robust.medcouple import medcouple
from .._scores.bumps import relevance_bumps
from ._report import AGREE, DIFFER, LISTED, Stage, Verification, own_versions
from .r import RError, Session, through_rscript
from .tolerances import (
    FUSED,
    FUSED_PHI,
    ROUNDING,
    ROUNDING_LIMIT,
    TOLERANCES,
    distance,
    floats,
    limit,
)

#: Rows times models are limited, because IRon goes over them all at each of 1,001 thresholds.
MAX_CELLS = 20_000_000
#: Resampling is compared on at most this many rows, as UBL's time grows with their square.
_RESAMPLED_ROWS = 3000
#: What uba gives for a precision or recall without events.
_NO_EVENTS = 1e-5
_RESAMPLERS = ("RandUnder", "RandOver", "GaussNoise", "Smote", "SMOGN", "WERCS")
_UBL = files("iron_py.verify").joinpath("ubl.R").read_text()
#: R's medcouple and fences by the definition: near ties are ties, and no outlier is pulled in.
_BY_DEFINITION = """
    x[abs(x - median(x)) <= 1e-14 * (1e-14 + abs(median(x)))] <- median(x)
    c(robustbase::mc(x, c.huberize = Inf), robustbase::adjboxStats(x, coef, c.huberize = Inf)$fence)
"""
r = Session(through_rscript)


def verify(
    trues: Data,
    preds: Predictions | None = None,
    ph: Control | None = None,
    *,
    train: Data | None = None,
    fit_options: Mapping[str, Any] | None = None,
) -> Verification:
    """Compute every stage in R and in iron_py, from the boxplot to SERA, and compare them.

    Where R has uba and UBL, utility scores and resampled sizes are compared too.

    Parameters
    ----------
    trues, preds
        As for `sera`. Without `preds`, only relevance and resampling are compared.
    ph
        A control for both sides to use. By default, each fits its own.
    train
        The target to fit relevance on, and to resample. The default is `trues`.
    fit_options
        Arguments of `phi_control` for that fit, such as `{"extr_type": "high"}`.

    Returns
    -------
    Verification
        Its `ok` says whether all is within tolerance, once listed differences are undone.

    Examples
    --------
    >>> from iron_py.verify import verify
    >>> y = [1, 2, 3, 4, 5, 7, 30]
    >>> verify(y, [2, 3, 4, 5, 6, 8, 28]).ok  # doctest: +SKIP
    True
    """
    refuse_reordered(trues=trues, preds=preds)
    y, options = finite_vector(trues, "trues"), dict(fit_options or {})
    sample = y if train is None else finite_vector(train, "train")
    models = Models((), []) if preds is None else as_models(preds, len(y))
    models.refuse_missing()
    if ph is not None and (options or train is not None):
        raise ValueError("train and fit_options have no effect when ph is given. Drop one.")
    if len(y) * len(models.columns) > MAX_CELLS:
        raise ValueError(
            f"Rows times models exceed {MAX_CELLS:,}, which IRon needs too long for. Pass fewer "
            "models, or a sample."
        )
    # These warnings tell of differences from R, which the report's verdicts name anyway.
    with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
        control = phi_control(sample, **options) if ph is None else as_control(ph, "ph")
        r.require("IRon")
        done = _Comparison(r.is_fused())
        if ph is None:
            control = done.fit(sample, control, options)
        done.relevance(y, control)
        for name, column in zip(models.names or ["Model"], models.columns, strict=False):
            done.model(name, y, as_floats(column, "preds"), control)
        points = ", ".join(f"({value:.9g}, {level:g})" for value, level, _ in control.points)
        notes = [
            f"On {date.today()}, {len(y):,} cases were compared.",
        ]
        notes.append(f"Both sides used these control points, as (value, relevance): {points}.")
        notes += done.resampling(sample)
    if done.fused:
        notes.append(FUSED)
    return Verification(done.stages, own_versions() | r.versions(), notes)


class _Comparison:
    def __init__(self, fused: bool) -> None:
        self.fused, self.stages = fused, list[Stage]()

    def add(
        self,
        label: str,
        function: str,
        theirs: Any,
        ours: Any,
        *,
        sample: Floats | None = None,
        excuse: str | None = None,
        again: tuple[Any, Any] | None = None,
    ) -> None:
        """Record a stage. `excuse` names a listed difference that may explain a mismatch.

        It counts only if `again`, which is both answers with that difference undone, agree.
        """

        def gap(wanted: Any, found: Any) -> float:
            return distance(function, {"x": sample}, {"value": found}, {"value": wanted})

        allowed, first = limit(function, self.fused), gap(theirs, ours)
        verdict, rechecked = AGREE if first <= allowed else DIFFER, ""
        if verdict == DIFFER and excuse and again:
            left = gap(*again)
            verdict, rechecked = LISTED + excuse if left <= allowed else DIFFER, f"{left:.1e}"
        answers, scale = (_brief(theirs), _brief(ours)), TOLERANCES[function].scale
        self.stages.append(
            Stage(label, *answers, f"{first:.1e} {scale}", verdict, f"{allowed:g}", rechecked)
        )

    def fit(self, x: Floats, ours: PhiControl, options: dict[str, Any]) -> PhiControl:
        """Compare the fits. Return IRon's control, so that later stages inherit no difference."""
        given = dict[str, Any](y=x, method=ours.method)
        add = partial(self.add, sample=x, excuse="medcouple-rounding")
        if ours.method == "range":
            # IRon cannot fit on quantiles, so it gets the points that they gave.
            points = options["control_pts"] if options.get("method") == "range" else ours
            rows = np.asarray(getattr(points, "points", points)).tolist()
            given["control.pts"] = {"matrix": rows}
        else:
            given |= {"extr.type": ours.extr_type, "asym": ours.asym, "coef": ours.coef}
            theirs = r.run("boxplot.stats(x, coef)$stats", x=x, coef=ours.coef)
            box = boxplot_stats(x, ours.coef)
            add("hinges, median", "boxplot.stats", theirs[1:4], box.stats[1:4])
            add("whiskers", "boxplot.stats", theirs[::4], box.stats[::4])
        made = r.run("do.call(IRon::phi.control, given)$control.pts", given={"list": given})
        own, mended = {"control.pts": ours.control_pts}, made.reshape(-1, 3).copy()
        if ours.method == "extremes" and ours.asym:
            defined, *fences = r.run(_BY_DEFINITION, x=x, coef=ours.coef)
            mc, fence = medcouple(x), adjbox_stats(x, ours.coef).fence
            add("medcouple", "mc", r.run("robustbase::mc(x)", x=x), mc, again=(defined, mc))
            theirs = r.run("robustbase::adjboxStats(x, coef)$fence", x=x, coef=ours.coef)
            add("fences", "adjboxStats", theirs, fence, again=(fences, fence))
            # An end point of relevance 1 lies on its fence, and moves with it.
            mended[::2, 0] = np.where(mended[::2, 1], fences, mended[::2, 0])
        again = {"control.pts": mended}, own
        add("control points", "phi.control", {"control.pts": made}, own, again=again)
        add("their relevances", "phi", made[1::3], ours.points[:, 1])
        return replace(ours, control_pts=made)

    def relevance(self, y: Floats, ph: PhiControl) -> None:
        theirs, raw = r.run("IRon::phi(y, ph)", y=y, ph=_in_r(ph)), replace(ph, as_iron=True)
        again = theirs, phi(y, raw)
        self.add("phi", "phi", theirs, phi(y, ph), excuse=_cause(ph, y), again=again)

    def model(self, name: Any, y: Floats, preds: Floats, ph: PhiControl) -> None:
        raw, pair = replace(ph, as_iron=True), {"y": y, "preds": preds, "ph": _in_r(ph)}
        call = "IRon::sera(y, preds, phi.trues = relevance, ph = ph, return.err = TRUE)"
        theirs = r.run(call, relevance=phi(y, raw) if self.fused else None, **pair)
        ours, as_r = (sera(y, preds, ph=one, return_err=True) for one in (ph, raw))
        for label, part in (("SER curve", "errors"), ("SERA", "sera")):
            both, again = ((theirs[part], getattr(one, part)) for one in (ours, as_r))
            self.add(f"{label}: {name}", "sera", *both, excuse=_cause(ph, y), again=again)
        for metric in ("mae", "mse", "corr", "bias", "variance"):
            given = {"preds": preds} if metric == "variance" else {"trues": y, "preds": preds}
            theirs = r.run(f"IRon:::{metric}({', '.join(given)})", **given)[0]
            self.metric(name, metric, theirs, getattr(standard, metric)(**given), y, preds)
        if r.version("uba") and len(y) > 1 and np.isfinite(preds).all():
            self._utility(name, y, preds, ph)

    def metric(
        self, name: Any, metric: str, theirs: float, ours: float, y: Floats, preds: Floats
    ) -> None:
        """Record a relative difference or, where that is too large, one on its rounding's scale."""
        self.add(f"{metric}: {name}", "mae" if metric == "tloss" else metric, theirs, ours)
        if self.stages[-1].verdict == DIFFER and metric in ROUNDING:
            scale, power, size = ROUNDING[metric]
            with np.errstate(all="ignore"):
                gap = abs(theirs**power - ours**power) / size(y, preds)
            if gap <= ROUNDING_LIMIT:
                self.stages[-1] = self.stages[-1]._replace(
                    difference=f"{gap:.1e} {scale}", verdict=AGREE, tolerance=f"{ROUNDING_LIMIT:g}"
                )

    def _utility(self, name: Any, y: Floats, preds: Floats, ph: PhiControl) -> None:
        theirs = r.run(f"{_UBL}\nutil(y, preds, ph)", y=y, preds=preds, ph=_in_r(ph))
        raw, tolerance = replace(ph, as_iron=True), r.run("uba::loss.control(y)$tloss", y=y)[0]
        self.metric(name, "tloss", tolerance, loss_control(y), y, preds)
        ours = utility_scores(y, preds, ph, tolerance=tolerance)
        as_r = asdict(utility_scores(y, preds, raw, tolerance=tolerance, as_uba=True))
        sides = {"precision": preds, "recall": y}
        empty = {k: _NO_EVENTS for k in sides if phi(sides[k], raw).max() < 1 and not as_r[k]}
        if empty:
            precision, recall = ((as_r | empty)[field] for field in sides)
            empty["f"] = 2 * precision * recall / (precision + recall)
        cause = ", ".join(filter(None, [_cause(ph, np.r_[y, preds]), _cause_in_uba(ph, tolerance)]))
        for part, field in (("MU", "mean"), ("P", "precision"), ("R", "recall"), ("Fm", "f")):
            own, again = getattr(ours, field), (theirs[part], (as_r | empty)[field])
            excuse = "no-events" if field in empty and not own else cause
            label = f"utility {field}: {name}"
            self.add(label, "util", theirs[part], own, excuse=excuse, again=again)

    def resampling(self, y: Floats) -> list[str]:
        """Compare the sizes under UBL's defaults, and say what was left out."""
        if not r.version("UBL"):
            return []
        if not find_spec("sklearn"):
            return ["Resampling was not compared, as iron_py's 'learn' extra is absent."]
        from .. import resample

        y, refusals = y[:: math.ceil(len(y) / _RESAMPLED_ROWS)], dict[str, list[str]]()
        raw = replace(ph := phi_control(y, asym=False), as_iron=True)
        near = np.abs(phi(y, ph) - resample.SmoteRegress.thr_rel)
        if self.fused and near.min() <= FUSED_PHI:
            return ["Resampling was not compared, as fused arithmetic decides a case's bump."]
        for method in (f"{name}Regress" for name in _RESAMPLERS):
            try:
                _, ours = _sizes(getattr(resample, method), y, "auto")
                theirs = r.run(f"{_UBL}\nsizes(method, y, thr.rel = 0.5)$after", method=method, y=y)
                before, as_r = _sizes(getattr(resample, method), y, raw)
            except ValueError as error:
                who = "UBL" if isinstance(error, RError) else "iron_py"
                why = f"{who} says: {' '.join(str(error).split())}"
                refusals.setdefault(why, []).append(method)
                continue
            if before.min() == 1 and len(theirs) == len(ours) == len(before):
                theirs, ours, as_r = (sizes[before > 1] for sizes in (theirs, ours, as_r))
                why = "UBL has no sound answer for a bump of one row."
                refusals.setdefault(why, []).append(f"a bump of {method}")
            label = f"{method} of {len(y):,} rows"
            self.add(label, "sizes", theirs, ours, excuse=_cause(ph, y), again=(theirs, as_r))
        return [f"Not compared: {', '.join(names)}. {why}" for why, names in refusals.items()]


def _sizes(kind: Any, y: Floats, rel: PhiControl | str) -> Any:
    """The bumps' sizes before and after. Without a threshold, those of WERCS would be random."""
    sampler = kind(rel=rel, thr_rel=0.5, random_state=0)
    sampler.fit_resample(np.arange(len(y)), y)
    return np.transpose([(bump.before, bump.after) for bump in sampler.bumps_])


def _in_r(ph: PhiControl) -> dict[str, Any]:
    return {"list": {"method": ph.method, "npts": ph.npts, "control.pts": ph.control_pts}}


def _cause(ph: PhiControl, y: Floats) -> str | None:
    """The listed difference that makes a control's relevance other than IRon's, if any does."""
    if high_on_median(ph.points):
        return "median-marked-extreme"
    raw = phi(y, replace(ph, as_iron=True))
    return "outside-unit-range" if raw.min() < 0 or raw.max() > 1 else None


def _cause_in_uba(ph: PhiControl, tolerance: float) -> str | None:
    """The listed difference that makes a control's bumps other than uba's, if any does."""
    if not np.diff(ph.points[:, 0]).all():
        return "zero-tolerance"
    bumps = relevance_bumps(ph, as_uba=False, tolerance=tolerance)
    return "low-side-utility" if bumps and bumps.direction < 0 else None


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        value = value["control.pts"][::3] if "control.pts" in value else list(value.values())
    numbers = floats(value)
    if len(numbers) > 3:
        return f"{len(numbers):,} values, mean {numbers.mean():.12g}"
    return " ".join(f"{number:.{15 if len(numbers) == 1 else 9}g}" for number in numbers)
