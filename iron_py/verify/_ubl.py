"""The stages that are compared with UBL: the sizes of the bumps after each resampler."""

import math
from collections import defaultdict
from importlib.resources import files
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from .._base.types import Floats, Numbers
from .._relevance.control import PhiControl
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from ._causes import cause_in_relevance, imitating_iron
from ._ledger import Answers, Ledger
from .r import RError, r
from .tolerances import FUSED_PHI

#: R source that defines `util` and `sizes`, which give uba's and UBL's results as plain values.
R_WRAPPERS = files("iron_py.verify").joinpath("ubl.R").read_text()

#: Resampling is compared on at most this many rows, as UBL's time grows with their square.
_MAX_ROWS = 3000
#: The default threshold of relevance. WERCS gets it too, as its sizes are random without one.
_THRESHOLD = 0.5
#: The resamplers, which have the same names on both sides.
_METHODS = (
    "RandUnderRegress",
    "RandOverRegress",
    "GaussNoiseRegress",
    "SmoteRegress",
    "SMOGNRegress",
    "WERCSRegress",
)


class _BumpSizes(NamedTuple):
    before: Numbers
    after: Numbers


class _Omission(NamedTuple):
    """Something that was not compared."""

    what: str
    why: str


def compare_resampling(ledger: Ledger, y: Floats) -> list[str]:
    """Compare the sizes under UBL's defaults, if R has UBL. Return notes on what was left out."""
    if not r.version("UBL"):
        return []
    if not find_spec("sklearn"):
        return ["Resampling was not compared, as iron_py's 'learn' extra is absent."]
    step = math.ceil(len(y) / _MAX_ROWS)
    y = y[::step]
    ph = phi_control(y, asym=False)
    nearest_to_threshold = np.abs(phi(y, ph) - _THRESHOLD).min()
    if ledger.fused and nearest_to_threshold <= FUSED_PHI:
        return ["Resampling was not compared, as fused arithmetic decides a case's bump."]

    by_reason = defaultdict(list)
    for method in _METHODS:
        omission = _compare_sizes(ledger, method, y, ph)
        if omission is not None:
            by_reason[omission.why].append(omission.what)
    return [f"Not compared: {', '.join(names)}. {why}" for why, names in by_reason.items()]


def _compare_sizes(ledger: Ledger, method: str, y: Floats, ph: PhiControl) -> _Omission | None:
    """Compare one resampler's sizes as far as that can be done, and say what could not."""
    try:
        ours = _our_sizes(method, y, rel="auto").after
        call = f"sizes(method, y, thr.rel = {_THRESHOLD})$after"
        theirs = r.run(f"{R_WRAPPERS}\n{call}", method=method, y=y)
        before, imitated = _our_sizes(method, y, rel=imitating_iron(ph))
    except RError as error:
        return _Omission(what=method, why=f"UBL says: {_on_one_line(error)}")
    except ValueError as error:
        return _Omission(what=method, why=f"iron_py says: {_on_one_line(error)}")

    omission = None
    same_bumps = len(theirs) == len(ours) == len(before)
    if same_bumps and before.min() == 1:
        is_sound = before > 1
        theirs = theirs[is_sound]
        ours = ours[is_sound]
        imitated = imitated[is_sound]
        omission = _Omission(
            what=f"a bump of {method}", why="UBL has no sound answer for a bump of one row."
        )
    ledger.add(
        f"{method} of {len(y):,} rows",
        "sizes",
        theirs,
        ours,
        excuse=cause_in_relevance(ph, y),
        again=Answers(theirs, imitated),
    )
    return omission


def _our_sizes(method: str, y: Floats, *, rel: PhiControl | str) -> _BumpSizes:
    # The resamplers need the `learn` extra, which the rest of `verify` does without.
    from .. import resample

    sampler = getattr(resample, method)(rel=rel, thr_rel=_THRESHOLD, random_state=0)
    sampler.fit_resample(np.arange(len(y)), y)
    return _BumpSizes(
        before=np.array([bump.before for bump in sampler.bumps_]),
        after=np.array([bump.after for bump in sampler.bumps_]),
    )


def _on_one_line(error: Exception) -> str:
    return " ".join(str(error).split())
