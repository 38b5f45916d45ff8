"""IRon and iron_py side by side on a user's own file, stage by stage."""

from argparse import Namespace
from typing import Any

import numpy as np

from iron_py import PhiControl, phi
from iron_py._base.table import text_table
from iron_py._relevance.hermite import high_on_median
from iron_py.cli._input import read_input
from iron_py.cli._options import read_control, relevance, relevance_input

from . import live, port
from .differential import listed_difference
from .tolerances import TOLERANCES, agree, distance
from .values import encode, floats

#: IRon goes over every row at each of 1,001 thresholds, for each model.
MAX_CELLS = 20_000_000


class Comparison:
    def __init__(self) -> None:
        self.rows: list[tuple[Any, ...]] = []
        self.listed: set[str] = set()
        self.unlisted = 0

    def stage(
        self, function: str, args: dict, parts: dict[str, Any], cause: str | None = None
    ) -> dict:
        """Run a call on both sides and add a row for each named part. Return IRon's outcome.

        `cause` is the listed difference that applies to the control, if one does. It excuses a
        gap only if `as_iron=True` closes that gap.
        """
        iron, ours = live.call(function, args), port.call(function, args)
        for label, pick in parts.items():
            wanted, found = (
                o if "error" in o else {"value": pick(o["value"])} for o in (iron, ours)
            )
            verdict = "agree"
            if not agree(function, args, found, wanted):
                listed = listed_difference(function, args, ours)
                if cause and agree(function, args, port.call(function, args, as_iron=True), iron):
                    listed = cause
                self.listed |= {listed} if listed else set()
                self.unlisted += not listed
                verdict = f"listed: {listed}" if listed else "DIFFER"
            gap = f"{distance(function, args, found, wanted):.1e} {TOLERANCES[function].scale}"
            self.rows.append((label, _brief(wanted), _brief(found), gap, verdict))
        return iron


def verify(args: Namespace) -> bool:
    args.as_iron = True
    live.require_iron()
    data = read_input(args, args.file, with_models=True)
    if len(data.y) * len(data.columns) > MAX_CELLS:
        raise ValueError(
            f"Rows times models exceed {MAX_CELLS:,}, which IRon needs too long for. "
            "Pass fewer --models, or a sample."
        )
    fit, source = relevance_input(args, data.y, data.label)
    judge = relevance(args, data.y, data.label)[0] if data.omitted else None
    print(f"{data.describe(judge)}\nRelevance is from {source}.")
    print(f"Comparing with IRon {live.version('IRon')} on R {live.version('R')}.\n")
    done, y = Comparison(), encode(data.y)
    if data.omitted:
        done.listed.add("missing-values (neither side was given those rows)")

    if "y" in fit:
        x = {"x": encode(fit["y"])}
        box = x | {"coef": fit.get("coef", 1.5)}
        done.stage(
            "boxplot.stats",
            box,
            {"hinges, median": lambda v: v["stats"][1:4], "whiskers": lambda v: v["stats"][::4]},
        )
        if fit.get("asym", True):
            done.stage("mc", x, {"medcouple": list})
            done.stage("adjboxStats", box, {"fences": lambda v: v["fence"]})
    if fit:
        given = {name.replace("_", "."): value for name, value in fit.items()}
        given["y"] = encode(fit.get("y", data.y))
        if "control.pts" in given:
            given["control.pts"] = {"matrix": given["control.pts"]}
        made = done.stage(
            "phi.control", given, {"control points": lambda v: {"control.pts": v["control.pts"]}}
        )
    else:
        saved = read_control(args.control, as_iron=True)
        made = {"value": port.from_python(saved, "phi.control")}

    # Both sides go on from IRon's points, so that a gap shows at its own stage only.
    if "value" in made:
        ph, cause = {"list": made["value"]}, _cause(made["value"], data.y)
        done.stage("phi", {"y": y, "phi.parms": ph}, {"phi": list}, cause)
        for name, column in data.columns.items():
            pair = {"trues": y, "preds": encode(column)}
            parts = {
                f"SER curve: {name}": lambda v: v["errors"],
                f"SERA: {name}": lambda v: v["sera"],
            }
            done.stage("sera", pair | {"ph": ph, "return.err": True}, parts, cause)
            for metric in ("mae", "mse", "corr", "bias"):
                done.stage(metric, pair, {f"{metric}: {name}": list})
            done.stage("variance", {"preds": pair["preds"]}, {f"variance: {name}": list})
    print(text_table(["stage", "IRon", "iron_py", "largest difference", ""], done.rows))
    print(f"\nListed differences that apply: {', '.join(sorted(done.listed)) or 'none'}.")
    if done.listed:
        print("docs/from-r.md explains them.")
    print(f"Other differences: {done.unlisted or 'none'}.")
    if "error" in made:
        raise ValueError(f"IRon made no control, so the later stages did not run: {made['error']}")
    return not done.unlisted


def _cause(control: dict, y: np.ndarray) -> str | None:
    try:
        raw = PhiControl(control["method"], floats(control["control.pts"]), as_iron=True)
    except ValueError:
        return None
    relevance = phi(y, raw)
    if relevance.min() < 0 or relevance.max() > 1:
        return "outside-unit-range"
    return "median-marked-extreme" if high_on_median(raw.points) else None


def _brief(outcome: dict) -> str:
    if "error" in outcome:
        return f"error: {outcome['error'][:40]}"
    value = outcome["value"]
    if isinstance(value, dict):
        value = value["control.pts"][::3] if "control.pts" in value else list(value.values())
    numbers = floats(value)
    if len(numbers) > 3:
        return f"{len(numbers):,} values, mean {numbers.mean():.12g}"
    return " ".join(f"{number:.{15 if len(numbers) == 1 else 9}g}" for number in numbers)
