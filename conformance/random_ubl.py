"""Random arguments for UBL and uba, and the listed differences that they can meet."""

import warnings

import numpy as np

from iron_py import PhiControl, RelevanceWarning, phi, phi_control

from . import live, samples
from .tolerances import agree
from .values import encode

FUNCTIONS = ["util", "sizes", "util", "sizes", "distances", "neighbours"]
_METHODS = ["RandUnder", "RandOver", "GaussNoise", "Smote", "SMOGN", "WERCS"]
_DISTANCES = ["Euclidean", "Manhattan", "Chebyshev", "Canberra", "p-norm", "Overlap", "HEOM"]
#: What uba gives for a precision or recall without events.
_UNDEFINED = [1e-5]


def arguments(function: str, rng: np.random.RandomState) -> dict:
    if function in ("distances", "neighbours"):
        return _table(rng, with_k=function == "neighbours")
    return _scored(rng) if function == "util" else _resampled(rng)


def listed_difference(function: str, args: dict, ours: dict, iron: dict) -> str | None:
    """The listed difference that covers a call. All that it does not touch must still agree."""
    if "error" in ours or function not in ("util", "sizes"):
        return None
    found = ours["value"]
    if "error" in iron or iron["value"].get("total") == [0]:
        return "needless-failure" if function == "sizes" and _fails_in_r(args, found) else None
    wanted = iron["value"]
    if function == "util":
        undefined = [name for name in ("P", "R") if wanted[name] == _UNDEFINED]
        name, mended = "no-events", {name: [0] for name in undefined and [*undefined, "Fm"]}
    elif args["C.perc"] == "extreme":
        after = [r or own for r, own in zip(wanted["after"], found["after"], strict=False)]
        name, mended = "bump-deleted", {"after": after, "total": [sum(after)]}
    else:
        return None
    return name if agree(function, args, ours, {"value": wanted | mended}) else None


def _fails_in_r(args: dict, found: dict) -> bool:
    bumps = list(zip(found["rare"], found["before"], found["after"], strict=True))
    if args["method"] == "RandUnderRegress":
        return not args["repl"] and any(not rare and new == old for rare, old, new in bumps)
    if args["method"] == "WERCSRegress":
        ph = _control(np.array(args["y"], float), args.get("rel"))
        return not all(
            phi([*ends], ph).any() for ends in zip(found["low"], found["high"], strict=True)
        )
    return False


def _control(y: np.ndarray, rel: dict | None) -> PhiControl:
    if rel is None:
        with warnings.catch_warnings(action="ignore", category=RelevanceWarning):  # no outliers
            return phi_control(y, asym=False)
    return phi_control(method="range", control_pts=rel["matrix"])


def _target(rng: np.random.RandomState, low: int, high: int) -> np.ndarray:
    draw, parameters = [("lognormal", ()), ("standard_t", (2,)), ("gamma", (2,))][rng.randint(3)]
    recipe = {"draw": draw, "parameters": parameters, "n": rng.randint(low, high)}
    scale = rng.choice([-1, 1]) * 10.0 ** rng.choice([0, 0, -4, 5])
    return samples.make(rng, recipe | {"decimals": rng.choice([1, 6]), "scale": scale})


def _scored(rng: np.random.RandomState) -> dict:
    y = _target(rng, 8, 120)
    if rng.uniform() < 0.4:
        fit = {"y": encode(y), "extr.type": str(rng.choice(["both", "high", "low"]))}
        ph = live.evaluate("uba::phi.control(y, method = 'extremes', extr.type = extr.type)", fit)
    else:
        # Points are targets, so that some cases lie on edges and peaks.
        x = np.unique(rng.choice(y, rng.randint(3, 10)))
        levels = rng.choice([0, 0, 0.3, 0.6, 1, 1], len(x))
        slopes = rng.normal(size=len(x)) / np.ptp(y)
        slopes[rng.uniform(size=len(x)) >= rng.choice([0, 0, 0.4, 1])] = 0
        ph = {"method": "range", "npts": [len(x)], "control.pts": encode(np.c_[x, levels, slopes])}
    kinds = [y, rng.permutation(y), samples.predictions(rng, y)]
    return {
        "y": encode(y),
        "ypred": encode(np.choose(rng.choice(3, len(y), p=[0.1, 0.3, 0.6]), kinds)),
        "phi.parms": {"list": ph},
        "p": float(rng.choice([0, 0.5, 1, rng.uniform()])),
        "event.thr": float(rng.choice([1, 0.8, rng.uniform()])),
        "beta": float(rng.choice([1, 0.5, 2])),
    } | ({"tloss": float(rng.uniform() * np.ptp(y))} if rng.uniform() < 0.3 else {})


def _resampled(rng: np.random.RandomState) -> dict:
    method, k = str(rng.choice(_METHODS)), rng.randint(1, 4)
    while True:  # until UBL can resample: there are bumps, and none is so small as to abort R
        y, threshold = _target(rng, 40, 250), float(rng.choice([0.5, 0.8, 1, rng.uniform(0.2, 1)]))
        x = np.unique(np.quantile(y, rng.uniform(size=rng.randint(2, 6))))
        levels = np.where((np.arange(len(x)) + rng.randint(2)) % 2, 1, rng.choice([0, 0.1]))
        rel = {"matrix": [encode(row) for row in np.c_[x, levels, 0 * x]]}
        given = {"rel": rel} if rng.uniform() < 0.6 else {}
        rare = phi(np.sort(y), _control(y, given.get("rel"))) >= threshold
        starts = np.r_[0, np.flatnonzero(np.diff(rare)) + 1]
        if len(starts) > 1 and np.diff(starts, append=len(y)).min() > k:
            break
    count, low, high = {
        "RandUnder": (np.sum(~rare[starts]), 0.05, 1),
        "RandOver": (np.sum(rare[starts]), 1, 4),
    }.get(method, (len(starts), 0.3, 3))
    ratios = encode(rng.uniform(low, high, count).round(rng.randint(1, 3)))
    given |= {"C.perc": ["balance", "extreme", ratios][rng.randint(3)], "thr.rel": threshold}
    if method in ("Smote", "SMOGN"):
        given["k"] = k
    if method != "WERCS":
        given["repl"] = method == "RandOver" or rng.uniform() < 0.5
    return {"method": f"{method}Regress", "y": encode(y)} | given


def _table(rng: np.random.RandomState, with_k: bool) -> dict:
    dist, n, columns = str(rng.choice(_DISTANCES)), rng.randint(4, 40), {}
    whole = rng.uniform() < 0.4 and dist not in ("Canberra", "p-norm", "HEOM")
    for index in range(0 if dist == "Overlap" else rng.randint(1, 5)):
        # Whole numbers give ties that do not depend on the order of a sum.
        values = rng.randint(-3, 4, n) if whole else rng.normal(size=n) * 10.0 ** rng.randint(-1, 3)
        columns[f"x{index}"] = encode(values)
    for index in range(rng.randint(1, 4) if dist in ("Overlap", "HEOM") else 0):
        columns[f"g{index}"] = {"factor": encode(rng.randint(rng.randint(2, 6), size=n))}
    args = {"dat": {"frame": columns}, "dist": dist, "p": float(rng.choice([1, 2, 3, 4]))}
    return args | ({"k": rng.randint(1, min(n, 8))} if with_k else {})
