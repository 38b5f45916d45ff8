"""R and iron_py side by side, stage by stage."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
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
from .._robust.medcouple import has_near_ties, medcouple
from . import r
from ._report import AGREE, DIFFER, LISTED, Stage, Verification, own_versions
from .tolerances import FUSED, FUSED_PHI, TOLERANCES, agree, distance, floats

#: Rows times models are limited, because IRon goes over them all at each of 1,001 thresholds.
MAX_CELLS = 20_000_000
#: Resampling is compared on at most this many rows, as UBL's time grows with their square.
_RESAMPLED_ROWS = 3000
#: What uba gives for a precision or recall without events.
_NO_EVENTS = 1e-5
_RESAMPLERS = (
    "RandUnderRegress",
    "RandOverRegress",
    "GaussNoiseRegress",
    "SmoteRegress",
    "SMOGNRegress",
    "WERCSRegress",
)
_UBL = files("iron_py.verify").joinpath("ubl.R").read_text()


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
        Its `ok` says whether all is within tolerance, or falls under a listed difference.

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
        notes = [f"On {date.today()}, {len(y):,} cases were compared.", *done.resampling(sample)]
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
        as_r: Any = None,
    ) -> None:
        """Record a stage. A mismatch is accepted if `excuse` names a listed difference for it.

        `as_r` is our result in the mode that imitates R. If given, it must agree with R's.
        """
        args, wanted = {"x": sample}, {"value": theirs}
        verdict = AGREE
        if not agree(function, args, {"value": ours}, wanted, self.fused):
            closed = as_r is None or agree(function, args, {"value": as_r}, wanted, self.fused)
            verdict = LISTED + excuse if excuse and closed else DIFFER
        gap = distance(function, args, {"value": ours}, wanted)
        difference = f"{gap:.1e} {TOLERANCES[function].scale}"
        self.stages.append(Stage(label, _brief(theirs), _brief(ours), difference, verdict))

    def fit(self, x: Floats, ours: PhiControl, options: dict[str, Any]) -> PhiControl:
        """Compare the fits. Return IRon's control, so that later stages inherit no difference."""
        rounding, given = None, dict[str, Any](y=x, method=ours.method)
        add = partial(self.add, sample=x)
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
        if ours.method == "extremes" and ours.asym:
            rounding = "medcouple-rounding" if medcouple_depends_on_rounding(x) else None
            add("medcouple", "mc", r.run("robustbase::mc(x)", x=x), medcouple(x), excuse=rounding)
            fences = r.run("robustbase::adjboxStats(x, coef)$fence", x=x, coef=ours.coef)
            add("fences", "adjboxStats", fences, adjbox_stats(x, ours.coef).fence, excuse=rounding)
        made = r.run("do.call(IRon::phi.control, given)$control.pts", given={"list": given})
        theirs, own = {"control.pts": made}, {"control.pts": ours.control_pts}
        add("control points", "phi.control", theirs, own, excuse=rounding)
        return replace(ours, control_pts=made)

    def relevance(self, y: Floats, ph: PhiControl) -> None:
        theirs, raw = r.run("IRon::phi(y, ph)", y=y, ph=_in_r(ph)), replace(ph, as_iron=True)
        self.add("phi", "phi", theirs, phi(y, ph), excuse=_cause(ph, y), as_r=phi(y, raw))

    def model(self, name: Any, y: Floats, preds: Floats, ph: PhiControl) -> None:
        raw, pair = replace(ph, as_iron=True), {"y": y, "preds": preds, "ph": _in_r(ph)}
        call = "IRon::sera(y, preds, phi.trues = relevance, ph = ph, return.err = TRUE)"
        theirs = r.run(call, relevance=phi(y, raw) if self.fused else None, **pair)
        ours, as_r = (sera(y, preds, ph=one, return_err=True) for one in (ph, raw))
        for label, part in (("SER curve", "errors"), ("SERA", "sera")):
            both = theirs[part], getattr(ours, part)
            self.add(
                f"{label}: {name}", "sera", *both, excuse=_cause(ph, y), as_r=getattr(as_r, part)
            )
        for metric in ("mae", "mse", "corr", "bias"):
            theirs = r.run(f"IRon:::{metric}(y, preds)", **pair)
            self.add(f"{metric}: {name}", metric, theirs, getattr(standard, metric)(y, preds))
        theirs = r.run("IRon:::variance(preds)", **pair)
        self.add(f"variance: {name}", "variance", theirs, standard.variance(preds))
        if r.version("uba") and len(y) > 1 and np.isfinite(preds).all():
            self._utility(name, y, preds, ph)

    def _utility(self, name: Any, y: Floats, preds: Floats, ph: PhiControl) -> None:
        theirs = r.run(f"{_UBL}\nutil(y, preds, ph)", y=y, preds=preds, ph=_in_r(ph))
        ours = utility_scores(y, preds, ph, tolerance=loss_control(y))
        as_r = utility_scores(y, preds, replace(ph, as_iron=True), as_uba=True)
        own = "low-side-utility" if np.diff(ph.points[:, 0]).all() else "zero-tolerance"
        no_events = {"P": theirs["P"] == _NO_EVENTS, "R": theirs["R"] == _NO_EVENTS}
        no_events["Fm"] = no_events["P"] or no_events["R"]
        for part, field in (("MU", "mean"), ("P", "precision"), ("R", "recall"), ("Fm", "f")):
            excuse = _cause(ph, np.r_[y, preds]) or own
            closing = getattr(as_r, field)
            if no_events.get(part) and closing == 0:
                excuse, closing = "no-events", None
            both = theirs[part], getattr(ours, field)
            self.add(f"utility {field}: {name}", "util", *both, excuse=excuse, as_r=closing)

    def resampling(self, y: Floats) -> list[str]:
        """Compare the sizes under UBL's defaults, and say what was left out."""
        if not r.version("UBL"):
            return []
        if not find_spec("sklearn"):
            return ["Resampling was not compared, as iron_py's 'learn' extra is absent."]
        from .. import resample

        y, refusals = y[:: math.ceil(len(y) / _RESAMPLED_ROWS)], dict[str, list[str]]()
        near = np.abs(phi(y, phi_control(y, asym=False)) - resample.SmoteRegress.thr_rel)
        if self.fused and near.min() <= FUSED_PHI:
            return ["Resampling was not compared, as fused arithmetic decides a case's bump."]
        for method in _RESAMPLERS:
            # Without a threshold, WERCS has random sizes.
            sampler = getattr(resample, method)(thr_rel=0.5, random_state=0)
            try:
                sampler.fit_resample(np.arange(len(y)), y)
                theirs = r.run(f"{_UBL}\nsizes(method, y, thr.rel = 0.5)$after", method=method, y=y)
            except ValueError as error:
                who = "UBL" if isinstance(error, r.RError) else "iron_py"
                why = f"{who} says: {' '.join(str(error).split())}"
                refusals.setdefault(why, []).append(method)
                continue
            sizes = [(bump.before, bump.after) for bump in sampler.bumps_]
            before, after = np.transpose(sizes)
            excuse = "tiny-bump" if before.min() <= getattr(sampler, "k", 1) else None
            self.add(f"{method} of {len(y):,} rows", "sizes", theirs, after, excuse=excuse)
        return [f"Not compared: {', '.join(names)}. {why}" for why, names in refusals.items()]


def medcouple_depends_on_rounding(x: Floats) -> bool:
    """Whether the listed difference `medcouple-rounding` covers a sample."""
    # robustbase first pulls in values past 1e11 of its own scale estimate, so R is asked.
    pulled_in = r.run("robustbase::mc(x) != robustbase::mc(x, c.huberize = Inf)", x=x)
    return has_near_ties(np.sort(x)) or pulled_in[0] == 1


def _in_r(ph: PhiControl) -> dict[str, Any]:
    return {"list": {"method": ph.method, "npts": ph.npts, "control.pts": ph.control_pts}}


def _cause(ph: PhiControl, y: Floats) -> str | None:
    """The listed difference that makes a control's relevance other than IRon's, if any does."""
    if high_on_median(ph.points):
        return "median-marked-extreme"
    raw = phi(y, replace(ph, as_iron=True))
    return "outside-unit-range" if raw.min() < 0 or raw.max() > 1 else None


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        value = value["control.pts"][::3] if "control.pts" in value else list(value.values())
    numbers = floats(value)
    if len(numbers) > 3:
        return f"{len(numbers):,} values, mean {numbers.mean():.12g}"
    return " ".join(f"{number:.{15 if len(numbers) == 1 else 9}g}" for number in numbers)
