"""The options that commands share, and what they stand for."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from .._base.types import Floats
from .._relevance.control import SIDES, PhiControl
from .._relevance.fit import phi_control
from ._input import read_target
from ._layouts import Roles
from ._reading import Reading


def add_file(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", metavar="FILE", help="a table, or - for standard input")
    source.add_argument("--example", action="store_true", help="use a built-in, made-up table")


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading CSV, TSV, Excel and Parquet")
    group.add_argument("--target", metavar="COL", help="the column of true values")
    omit = "drop rows that lack a target, a prediction, a weight or a model"
    group.add_argument("--omit-missing", action="store_true", help=omit)
    mark = "'.' or ','; the other may then separate thousands (default: as the cells show)"
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help=mark)
    group.add_argument("--encoding", default="utf-8", help="of text files (default: utf-8)")
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    group.add_argument("--na", metavar="CODE", help="codes for missing, as in --na=-200", **many)
    group.add_argument("--sheet", metavar="NAME", help="the one to read in each workbook", **many)
    unnamed = "the column that the header leaves out, where rows have one more cell"
    group.add_argument("--unnamed", choices=["first", "last"], help=unnamed)


def add_models(parser: ArgumentParser) -> None:
    text = "the prediction columns (default: every other column of numbers, except row names)"
    parser.add_argument("--models", nargs="+", action="extend", metavar="COL", help=text)


def add_relevance(parser: ArgumentParser, sources: bool = True) -> None:
    group = parser.add_argument_group("relevance (default: the adjusted boxplot of FILE's target)")
    if sources:
        source = group.add_mutually_exclusive_group()
        source.add_argument("--train", metavar="FILE", help="fit it on this file's target instead")
        source.add_argument("--control", metavar="JSON", help="use a control saved here or in R")
        points = "use these value:relevance[:slope] points, as in --points=1.1:0,3.7:0,5:1"
        source.add_argument("--points", metavar="V:R,...", help=points)
    quantiles = "fit it through these quantile:relevance points, as in 0.5:0,0.95:1"
    group.add_argument("--quantiles", metavar="Q:R,...", help=quantiles)
    side = "the side to weigh (default: both)"
    group.add_argument("--extr-type", choices=[*SIDES, "auto"], help=side)
    group.add_argument("--coef", type=float, help="the fences' distance in IQRs (default: 1.5)")
    group.add_argument("--standard-boxplot", action="store_true", help="asym=FALSE in IRon")


def reading(args: Namespace) -> Reading:
    return Reading(
        encoding=args.encoding,
        decimal=args.decimal,
        sheet=args.sheet,
        unnamed=args.unnamed,
        na=args.na,
        omit_missing=args.omit_missing,
    )


def roles(args: Namespace) -> Roles:
    return Roles(
        target=args.target,
        models=args.models,
        key=args.key,
        long=args.long,
        by=args.by,
        weight=args.weight,
    )


def fit_options(args: Namespace) -> dict[str, Any]:
    """The arguments of `phi_control` that were given."""
    asym = False if args.standard_boxplot else None
    given = {"extr_type": args.extr_type, "coef": args.coef, "asym": asym}
    options = {name: value for name, value in given.items() if value is not None}
    if args.quantiles is None:
        return options
    if options:
        raise ValueError("--quantiles replaces --extr-type, --coef and --standard-boxplot.")
    points = _points(args.quantiles, "--quantiles", "0.5:0,0.95:1")
    return {"method": "quantiles", "control_pts": points}


def _points(text: str, option: str, example: str) -> list[list[float]]:
    try:
        return [list(map(float, point.split(":"))) for point in text.split(",")]
    except ValueError:
        raise ValueError(f"{option} must look like {example}, not {text!r}.") from None


def relevance_input(args: Namespace, y: Floats, label: str) -> tuple[dict[str, Any], str]:
    """The arguments of `phi_control` that the options ask for, and their source in words."""
    options = fit_options(args)
    if args.control is None and args.points is None:
        if args.train is not None:
            train = read_target(args.train, args.target, reading(args))
            y, label = train.y, f"the training file {train.label}"
            label += f", less {train.omitted:,} rows with no target" if train.omitted else ""
        boxplot = "standard boxplot" if args.standard_boxplot else "adjusted boxplot"
        fit = "quantiles" if args.quantiles else boxplot
        return {"y": y, **options}, f"the {fit} of the target in {label}"
    if options:
        raise ValueError(
            "--quantiles, --extr-type, --coef and --standard-boxplot shape a fitted relevance, so "
            "they have no effect with --control or --points. Drop them."
        )
    if args.control is not None:
        return {}, f"the saved control {args.control}"
    points = _points(args.points, "--points", "1.1:0,3.7:0,5:1")
    return {"method": "range", "control_pts": points}, "the given points"


def read_control(path: str, as_iron: bool) -> PhiControl:
    try:
        saved = json.loads(Path(path).read_bytes())
        return PhiControl.from_dict({**saved, "as_iron": True} if as_iron else saved)
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"--control {path} is not a control as `relevance --save` writes it: {error}"
        ) from None


def relevance(args: Namespace, y: Floats, label: str) -> tuple[PhiControl, str]:
    arguments, source = relevance_input(args, y, label)
    if arguments:
        return phi_control(**arguments, as_iron=args.as_iron), source
    return read_control(args.control, args.as_iron), source
