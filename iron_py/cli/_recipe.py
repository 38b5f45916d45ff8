"""Making the relevance function that the options ask for."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base.types import Floats
from .._relevance.control import PhiControl
from .._relevance.fit import phi_control
from ._errors import InputError, OptionError
from ._input import Input, read_target
from ._options import FitOptions, Reading, RelevanceOptions

#: What the commands say where --density leaves no case rare, as it nearly always does.
NONE_RARE_BY_DENSITY = (
    "No case is rare, as --density gives a relevance of 1 only far from the values it was fitted "
    "on. To count rare cases, lower --threshold, such as to 0.9."
)


@dataclass(frozen=True)
class RelevanceRecipe:
    """A call of `phi_control`, or a saved control. `verify` hands the same recipe to R."""

    #: Words that end the sentence "Relevance is from ...".
    source: str
    #: The keyword arguments of `phi_control`, and the target to fit on if it needs one.
    arguments: dict[str, Any]
    y: Floats | None = None
    #: The file of --control, which takes the place of the call.
    saved: str | None = None

    def control(self, *, as_iron: bool = False) -> PhiControl:
        if self.saved is not None:
            return _read_control(self.saved, as_iron=as_iron)
        return phi_control(self.y, **self.arguments, as_iron=as_iron)


def relevance_recipe(
    options: RelevanceOptions, data: Input, target: str | None, reading: Reading
) -> RelevanceRecipe:
    """The recipe for scoring `data`. `target` and `reading` say how to read --train."""
    arguments = fit_arguments(options.fit)
    is_given = options.control is not None or options.points is not None
    if is_given and arguments:
        raise OptionError(
            "--quantiles, --density, --extr-type, --coef and --standard-boxplot shape a fitted "
            "relevance, so they have no effect with --control or --points. Drop them."
        )
    if options.control is not None:
        return RelevanceRecipe(f"the saved control {options.control}", {}, saved=options.control)
    if options.points is not None:
        points = _parse_points(options.points, "--points", example="1.1:0,3.7:0,5:1")
        return RelevanceRecipe("the given points", {"method": "range", "control_pts": points})

    method = _method_in_words(options.fit)
    if options.train is None:
        return RelevanceRecipe(f"{method} of the target in {data.label}", arguments, data.y)
    train = read_target(options.train, target, reading)
    source = f"{method} of the target in the training file {train.label}"
    if train.omitted:
        source += f", less {train.omitted:,} rows with no target"
    return RelevanceRecipe(source, arguments, train.y)


def fit_arguments(options: FitOptions) -> dict[str, Any]:
    """The arguments of `phi_control` that were given. The others keep its defaults."""
    arguments: dict[str, Any] = {}
    if options.extr_type is not None:
        arguments["extr_type"] = options.extr_type
    if options.coef is not None:
        arguments["coef"] = options.coef
    if options.standard_boxplot:
        arguments["asym"] = False
    if options.density:
        _refuse_clashes_with_density(options)
        return {"method": "density", **arguments}
    if options.quantiles is None:
        return arguments
    if arguments:
        raise OptionError("--quantiles replaces --extr-type, --coef and --standard-boxplot.")
    points = _parse_points(options.quantiles, "--quantiles", example="0.5:0,0.95:1")
    return {"method": "quantiles", "control_pts": points}


def _refuse_clashes_with_density(options: FitOptions) -> None:
    if options.quantiles is not None or options.coef is not None or options.standard_boxplot:
        raise OptionError("--density replaces --quantiles, --coef and --standard-boxplot.")
    if options.extr_type == "auto":
        raise OptionError(
            "--extr-type auto needs a boxplot. With --density, say high, low or both."
        )


def _method_in_words(options: FitOptions) -> str:
    if options.density:
        return "the density"
    if options.quantiles:
        return "the quantiles"
    if options.standard_boxplot:
        return "the standard boxplot"
    return "the adjusted boxplot"


def _parse_points(text: str, option: str, example: str) -> list[list[float]]:
    points = []
    for point in text.split(","):
        try:
            points.append([float(number) for number in point.split(":")])
        except ValueError:
            raise OptionError(f"{option} must look like {example}, not {text!r}.") from None
    return points


def _read_control(path: str, *, as_iron: bool) -> PhiControl:
    try:
        saved = json.loads(Path(path).read_bytes())
        if as_iron:
            saved = {**saved, "as_iron": True}
        return PhiControl.from_dict(saved)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"--control {path} is not a control as `relevance --save` writes it: {error}. In R, "
            "save it with jsonlite::write_json(ph, 'control.json', digits = I(17))."
        ) from None
