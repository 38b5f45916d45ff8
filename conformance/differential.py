"""Fresh random cases, run on live R and on iron_py with `as_iron=True`."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from iron_py._robust.medcouple import has_near_ties
from iron_py.verify.tolerances import floats, limit

from . import live, port, random_ubl, samples, ubl
from .bridge import r
from .progress import with_progress
from .tolerances import TOLERANCES, distance
from .values import encode

_DRAWS = {
    "normal": (),
    "lognormal": (),
    "exponential": (),
    "uniform": (),
    "standard_cauchy": (),
    "pareto": (1.5,),
    "poisson": (3,),
    "binomial": (4, 0.6),
}


@dataclass
class Report:
    cases: Counter = field(default_factory=Counter)
    worst: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    #: Disagreements that a listed difference covers, by its name.
    listed: Counter = field(default_factory=Counter)
    failures: list[dict] = field(default_factory=list)

    def add(self, function: str, args: dict, iron: dict) -> None:
        ours = port.call(function, args, as_iron=True)
        gap = distance(function, args, ours, iron)
        self.cases[function] += 1
        if gap > limit(function, fused=r.is_fused()):
            if function in ubl.PACKAGES:
                listed = random_ubl.listed_difference(function, args, ours, iron)
            else:
                listed = listed_difference(function, args, ours)
            if listed:
                self.listed[listed] += 1
                return
            self.failures.append({"function": function, "args": args, "iron": iron, "ours": ours})
        self.worst[function] = max(self.worst[function], gap)


def run_iron(count: int, seed: int) -> Report:
    r.require("IRon")
    report, functions = Report(), [name for name in TOLERANCES if name not in ubl.PACKAGES]
    # The three that most code depends on get more than their turn.
    functions += ["phi.control", "phi", "sera"] * 2
    for index in with_progress(range(count), "Comparing"):
        function = functions[index % len(functions)]
        args = _arguments(function, np.random.RandomState([seed, index]))
        report.add(function, args, live.call(function, args))
    return report


def run_ubl(count: int, seed: int) -> Report:
    r.require("UBL", "uba")
    report = Report()
    for index in with_progress(range(count), "Comparing"):
        function = random_ubl.FUNCTIONS[index % len(random_ubl.FUNCTIONS)]
        args = random_ubl.arguments(function, np.random.RandomState([seed, index]))
        report.add(function, args, ubl.call(function, args))
    return report


def listed_difference(function: str, args: dict, ours: dict) -> str | None:
    """The listed difference, of those that `as_iron` does not undo, that covers a call."""
    if any(words in ours.get("error", "") for words in ("norm=True divides", "Rescale")):
        return "out-of-range-numbers"
    if "duplicate values" in ours.get("error", ""):
        return "ignored-arguments"
    adjusted = args.get("asym", True) and args.get("method") != "range"
    if (
        adjusted
        and "value" in ours
        and function in ("mc", "adjboxStats", "phi.control", "phi.extremes")
    ):
        sample = floats(args.get("x", args.get("y")))
        return "medcouple-rounding" if _medcouple_depends_on_rounding(sample) else None
    return None


def _medcouple_depends_on_rounding(x: np.ndarray) -> bool:
    # robustbase first pulls in values past 1e11 of its own scale estimate, so R is asked.
    pulled_in = r.run("robustbase::mc(x) != robustbase::mc(x, c.huberize = Inf)", x=x)
    return has_near_ties(np.sort(x)) or pulled_in[0] == 1


def _target(rng: np.random.RandomState) -> np.ndarray:
    draw = rng.choice(list(_DRAWS))
    sizes = [(1, 8), (8, 99), (99, 103), (103, 1500)][rng.randint(4)]
    recipe = {"draw": draw, "parameters": _DRAWS[draw], "n": rng.randint(*sizes)}
    recipe["decimals"] = rng.choice([0, 1, 3, 15, 15])
    recipe["scale"] = rng.choice([-1, 1]) * 10.0 ** rng.choice([0, 0, 0, -8, 3, 30])
    optional = {
        "zeros": rng.uniform(),
        "cap": rng.uniform(0.5, 3),
        "shift": recipe["scale"] * 10.0 ** rng.randint(10),
    }
    return samples.make(rng, recipe | {k: v for k, v in optional.items() if rng.uniform() < 0.2})


def _points(rng: np.random.RandomState, y: np.ndarray) -> dict:
    count, spread = rng.choice([2, 3, 5, 12, 80]), np.ptp(y) or 1.0
    x = rng.permutation(np.unique(y.min() + spread * rng.uniform(-0.1, 1.1, count)))
    columns = [x, rng.uniform(-0.3, 1.3, len(x)).clip(0, 1), rng.normal(0, 2, len(x)) / spread]
    rows = np.column_stack(columns[: rng.choice([2, 3]) if len(x) > 1 else 3])
    return {"matrix": [encode(row) for row in rows]}


def _arguments(function: str, rng: np.random.RandomState) -> dict:
    target = _target(rng)
    y, preds = encode(target), encode(samples.predictions(rng, target))
    coef, points = float(rng.choice([1.5, 1.5, 0.5, 3])), _points(rng, target)
    side = str(rng.choice(["both", "high", "low"]))
    fit = {"y": y, "extr.type": side, "coef": coef, "asym": rng.uniform() < 0.7}
    either = fit if rng.uniform() < 0.6 else {"y": y, "method": "range", "control.pts": points}
    if function in ("phi", "ser", "sera", "eval.stats"):
        ph = {"list": live.call("phi.control", either)["value"]}
    match function:
        case "mc":
            return {"x": y}
        case "boxplot.stats" | "adjboxStats":
            return {"x": y, "coef": coef}
        case "phi.control" | "phi.extremes":
            return either if function == "phi.control" else fit
        case "phi.range":
            return {"y": y, "control.pts": points}
        case "phi":
            return {"y": y + preds + ph["list"]["control.pts"][::3], "phi.parms": ph}
        case "ser":
            return {"trues": y, "preds": preds, "ph": ph, "t": round(rng.uniform(), 1)}
        case "sera":
            other = encode(samples.predictions(rng, target))
            on_thresholds = encode(rng.uniform(size=len(y)).round(rng.randint(1, 4)))
            return {
                "trues": y,
                "preds": preds if rng.uniform() < 0.7 else {"frame": {"a": preds, "b": other}},
                "step": float(rng.choice([0.001, 0.001, 0.01, 0.1, rng.uniform(0.005, 0.5)])),
                "return.err": rng.uniform() < 0.5,
                **(
                    {"ph": ph}
                    if rng.uniform() < 0.6
                    else {"phi.trues": on_thresholds, "norm": rng.uniform() < 0.5}
                ),
            }
        case "eval.stats":
            frame = {"frame": {"y": y}}
            tables = {"formula": {"formula": "y ~ ."}, "train": frame, "test": frame}
            return tables | {"y_pred": preds, "phi.parms": ph}
        case "variance":
            return {"preds": preds}
    return {"trues": y, "preds": preds}
