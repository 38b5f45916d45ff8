"""The options that several commands share, in groups.

Each group is a dataclass, followed by the function that declares its arguments. A field is filled
with the argument of the same name, so a new option needs one field and one `add_argument`.
"""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass

from .._relevance.control import SIDES


@dataclass(frozen=True)
class Reading:
    """How to read every file of a command."""

    omit_missing: bool
    decimal: str | None
    encoding: str
    na: Sequence[str]
    sheet: Sequence[str]
    unnamed: str | None


def add_reading(parser: ArgumentParser) -> None:
    """Declare the options of `Reading`, and --target."""
    group = parser.add_argument_group("reading CSV, TSV, Excel and Parquet")
    group.add_argument("--target", metavar="COL", help="the column of true values")
    group.add_argument(
        "--omit-missing",
        action="store_true",
        help="drop rows that lack a target, a prediction, a weight or a model",
    )
    group.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="'.' or ','; the other may then separate thousands (default: as the cells show)",
    )
    group.add_argument("--encoding", default="utf-8", help="of text files (default: utf-8)")
    group.add_argument(
        "--na",
        nargs="+",
        action="extend",
        default=[],
        metavar="CODE",
        help="codes for missing, as in --na=-200",
    )
    group.add_argument(
        "--sheet",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="the one to read in each workbook",
    )
    group.add_argument(
        "--unnamed",
        choices=["first", "last"],
        help="the column that the header leaves out, where rows have one more cell",
    )


@dataclass(frozen=True)
class Roles:
    """The columns that have a part to play in a file of predictions."""

    target: str | None
    models: Sequence[str] | None
    key: Sequence[str]
    long: str | None
    by: Sequence[str]
    weight: str | None


def add_roles(parser: ArgumentParser) -> None:
    """Declare --models, --key, --long and --truth. Only `score` has --by and --weight."""
    parser.set_defaults(by=[], weight=None)
    parser.add_argument(
        "--models",
        nargs="+",
        action="extend",
        metavar="COL",
        help="the prediction columns (default: every other column of numbers, except row names)",
    )
    group = parser.add_argument_group("matching rows by key")
    group.add_argument(
        "--key",
        nargs="+",
        action="extend",
        default=[],
        metavar="COL",
        help="these identify a case; --truth needs only some of them",
    )
    group.add_argument("--truth", metavar="FILE", help="take the target from this file")
    group.add_argument(
        "--long", metavar="COL", help="FILE has a row for each case and each model named here"
    )


@dataclass(frozen=True)
class FitOptions:
    """How to fit relevance to a target."""

    quantiles: str | None
    density: bool
    extr_type: str | None
    coef: float | None
    standard_boxplot: bool


@dataclass(frozen=True)
class RelevanceOptions:
    """Where relevance comes from. At most one of the first three is given."""

    train: str | None
    control: str | None
    points: str | None
    fit: FitOptions


def add_relevance(parser: ArgumentParser, *, fit_only: bool = False) -> None:
    """Declare the options of `RelevanceOptions`, or only those of `FitOptions`."""
    group = parser.add_argument_group("relevance (default: the adjusted boxplot of FILE's target)")
    if not fit_only:
        source = group.add_mutually_exclusive_group()
        source.add_argument("--train", metavar="FILE", help="fit it on this file's target instead")
        source.add_argument("--control", metavar="JSON", help="use a control saved as JSON")
        source.add_argument(
            "--points",
            metavar="V:R,...",
            help="use these value:relevance[:slope] points, as in --points=1.1:0,3.7:0,5:1",
        )
    group.add_argument(
        "--quantiles",
        metavar="Q:R,...",
        help="fit it through these quantile:relevance points, as in 0.5:0,0.95:1",
    )
    group.add_argument(
        "--density", action="store_true", help="fit it as 1 less the scaled kernel density"
    )
    group.add_argument(
        "--extr-type", choices=[*SIDES, "auto"], help="the side to weigh (default: both)"
    )
    group.add_argument("--coef", type=float, help="the fences' distance in IQRs (default: 1.5)")
    group.add_argument("--standard-boxplot", action="store_true", help="asym=FALSE in IRon")


# The options below belong to no group. A command that declares one has a field for it.


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace output files that exist")


def add_file(parser: ArgumentParser) -> None:
    """Declare FILE. With --example in its place, the field `file` is None."""
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", metavar="FILE", help="a table, or - for standard input")
    source.add_argument("--example", action="store_true", help="use a built-in, made-up table")


def add_plot_and_json(parser: ArgumentParser) -> None:
    parser.add_argument("--plot", metavar="IMAGE", help="save the plot as PNG, PDF or SVG")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def add_threshold(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        type=float,
        default=1,
        metavar="T",
        help="a value is rare from this relevance up (default: 1)",
    )


def add_as_iron(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--as-iron",
        action="store_true",
        help="give IRon's relevance also where it leaves [0, 1] or marks the median as extreme",
    )
