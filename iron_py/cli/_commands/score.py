"""`iron-py score`."""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..._relevance.control import PhiControl
from ..._reports.dominance import Dominance, dominance
from ..._reports.evaluate import evaluate
from ..._reports.evaluation import KEYS, Evaluation
from ..._reports.summary import TargetSummary, target_summary
from .. import _options
from .._errors import InputError, OptionError
from .._input import Input
from .._json import print_json, target_as_json
from .._layouts import read_models
from .._output import Saver, Writer, check_picture_name, new_panels
from .._recipe import NONE_RARE_BY_DENSITY, relevance_recipe

SUMMARY = "Rank a file's prediction columns by SERA, and say which knows most about the extremes."

#: The line on dominance names at most this many models.
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Options:
    """Each field holds the argument of the same name, or a group from `_options.py`."""

    file: str | None
    truth: str | None
    roles: _options.Roles
    reading: _options.Reading
    relevance: _options.RelevanceOptions
    as_iron: bool
    threshold: float
    bands: Sequence[float] | None
    step: float
    tolerance: float | None
    all: bool
    plot: str | None
    json: bool
    force: bool


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Example: iron-py score test.csv --target price --train train.csv --quantiles 0.5:0,0.95:1"
    )
    _options.add_force(parser)
    _options.add_reading(parser)
    _options.add_relevance(parser)
    _options.add_threshold(parser)
    _options.add_roles(parser)
    parser.add_argument(
        "--by",
        nargs="+",
        action="extend",
        metavar="COL",
        help="score each group of rows with the same labels in these columns",
    )
    parser.add_argument(
        "--weight", metavar="COL", help="weigh each case by this column, in FILE or in --truth"
    )
    parser.add_argument(
        "--bands",
        nargs="+",
        type=float,
        metavar="T",
        help="score the cases between these relevance cut-offs apart",
    )
    parser.add_argument("--step", type=float, default=0.001, help="of cut-offs (default: 0.001)")
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="E",
        help="the largest error of use to precision and recall, if relevance gives no scale",
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="print every score, and dominance for each pair of models",
    )
    _options.add_file(parser)
    _options.add_plot_and_json(parser)
    _options.add_as_iron(parser)


@dataclass(frozen=True)
class _Findings:
    """All that the command computes."""

    data: Input
    ph: PhiControl
    #: Where relevance is from, in words.
    source: str
    threshold: float
    summary: TargetSummary
    table: Evaluation
    #: The models' SER curves, unless there are groups, or one model and no plot.
    curves: Dominance | None


def run(options: Options) -> int:
    if options.roles.by and options.plot:
        raise OptionError("--plot would pool the groups of --by. Leave one of them out.")
    inputs = [options.file, options.truth, options.relevance.train, options.relevance.control]
    saver = Saver(inputs, force=options.force)
    saver.check([options.plot])
    check_picture_name(options.plot)

    data = read_models(options.file, options.truth, options.roles, options.reading)
    if not data.columns:
        mend = "No column of predictions is left. Pass --models, or if they lie apart, see --truth."
        raise InputError(f"{data.describe()}\n{mend}")
    found = _score(data, options)

    if options.plot and found.curves is not None:
        saver.save({options.plot: _draw(data, found.ph, found.curves)})
    if options.json:
        print_json(_as_json(found, has_bands=bool(options.bands)))
        return 0
    _print_scores(found, everything=options.all)
    if options.relevance.fit.density and found.summary.rare == 0:
        print(f"\n{NONE_RARE_BY_DENSITY}")
    _print_hints(data, has_key=bool(options.roles.key))
    if options.plot:
        print(f"\nSaved {options.plot}.")
    return 0


def _score(data: Input, options: Options) -> _Findings:
    """Make the calls to the library."""
    recipe = relevance_recipe(options.relevance, data, options.roles.target, options.reading)
    ph = recipe.control(as_iron=options.as_iron)
    summary = target_summary(data.y, ph, threshold=options.threshold, sample_weight=data.weights)
    table = evaluate(
        data.y,
        data.columns,
        ph,
        by=data.by,
        bands=options.bands,
        sample_weight=data.weights,
        step=options.step,
        threshold=options.threshold,
        tolerance=options.tolerance,
    )
    curves = None
    if not data.by and (len(data.columns) > 1 or options.plot):
        curves = dominance(
            data.y, data.columns, ph=ph, step=options.step, sample_weight=data.weights
        )
    return _Findings(data, ph, recipe.source, options.threshold, summary, table, curves)


def _draw(data: Input, ph: PhiControl, curves: Dominance) -> Writer:
    from ... import plot  # Matplotlib is slow to import, so only --plot does.

    (left, right), write = new_panels(2)
    plot.phi_plot(data.y, ph, xlab=data.target, ax=left)
    plot.ser_curves(curves, ax=right)
    return write


def _print_scores(found: _Findings, *, everything: bool) -> None:
    print(found.data.describe(found.ph, found.threshold))
    print(f"Relevance is from {found.source}.")
    print(found.summary)
    print()
    print(found.table.to_text(brief=not everything))
    if found.curves is None or len(found.data.columns) == 1:
        return
    print()
    if everything:
        print(found.curves.to_text())
    else:
        print(_dominance_in_brief(found.curves))
        print("--all prints every pair, and more scores.")


def _dominance_in_brief(curves: Dominance) -> str:
    best = curves.undominated
    if len(best) == 1:
        return f"By SER, {best[0]!r} dominates: no model is lower at any cut-off."
    names = ", ".join(repr(name) for name in best[:_NAMES_SHOWN])
    unnamed = len(best) - _NAMES_SHOWN
    if unnamed > 0:
        names += f" and {unnamed} more"
    return f"By SER, no model dominates: the curves of {names} cross or tie."


def _print_hints(data: Input, *, has_key: bool) -> None:
    """Point to the options for another layout, if the file may have one."""
    if not data.by and data.left_out:
        print("\nAll rows are pooled. --by COL scores each station, fold or other group.")
        print("If a column names the models, pass it as --long, and the cases' as --key.")
    if data.by and len(data.columns) == 1 and not has_key:
        print("\nEach group has its own cases. If they are models, rank them with --long.")


def _as_json(found: _Findings, *, has_bands: bool) -> dict[str, Any]:
    data = found.data
    rows = _table_rows(found.table)
    document: dict[str, Any] = {}
    if data.by or has_bands:
        document["table"] = rows
    else:
        document["models"] = {row["model"]: _scores_in(row) for row in rows}
    document["cautions"] = found.table.cautions
    document["verdict"] = found.table.verdict
    if not data.by:
        document["dominance"] = _dominance_as_json(found.curves)
    document |= target_as_json(found.ph, found.source, found.summary, data.omitted)
    document["rows"] = len(data.y)
    document["omitted_rare_rows"] = data.omitted_rare(found.ph, found.threshold)
    document["rows_without_model"] = data.without_model
    document["left_out"] = data.left_out
    return document


def _table_rows(table: Evaluation) -> list[dict[str, Any]]:
    columns = table.to_dict()
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _scores_in(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name not in KEYS}


def _dominance_as_json(curves: Dominance | None) -> dict[str, Any]:
    if curves is None:
        return {"pairs": [], "ties": [], "crossings": []}
    crossings = [{"models": pair, "at": at} for pair, at in curves.crossings.items()]
    return {"pairs": curves.pairs, "ties": curves.ties, "crossings": crossings}
