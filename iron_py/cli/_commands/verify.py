"""`iron-py verify`."""

from argparse import ArgumentParser
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import _options
from .._layouts import read_models
from .._output import Saver
from .._recipe import relevance_recipe

SUMMARY = "Run your file through R's IRon and through iron_py, and compare each stage."

#: The exit status if some stage differs from R's.
_DIFFERENT = 1


@dataclass(frozen=True)
class Options:
    """Each field holds the argument of the same name, or a group from `_options.py`."""

    file: str | None
    truth: str | None
    roles: _options.Roles
    reading: _options.Reading
    relevance: _options.RelevanceOptions
    report: str | None
    force: bool


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Example: iron-py verify test.csv --target price --train train.csv "
        "--report verification.txt"
    )
    _options.add_force(parser)
    _options.add_reading(parser)
    _options.add_relevance(parser)
    _options.add_file(parser)
    _options.add_roles(parser)
    parser.add_argument("--report", metavar="TXT", help="save the report, with all versions")


def run(options: Options) -> int:
    from ...verify import verify  # The other commands do not need the bridge to R.

    inputs = [options.file, options.truth, options.relevance.train, options.relevance.control]
    saver = Saver(inputs, force=options.force)
    saver.check([options.report])

    data = read_models(options.file, options.truth, options.roles, options.reading)
    recipe = relevance_recipe(options.relevance, data, options.roles.target, options.reading)
    # Unless the control was saved, R and Python each make their own, and those are compared too.
    ph = None if recipe.saved is None else recipe.control()
    found = verify(data.y, data.columns or None, ph, train=recipe.y, fit_options=recipe.arguments)

    if ph is None and data.omitted:  # The description counts the rare cases among those dropped.
        ph = recipe.control()
    report = f"{data.describe(ph)}\nRelevance is from {recipe.source}.\n{found.to_text()}\n"
    print(report, end="")
    if options.report:
        saver.save({options.report: partial(_write_report, report)})
        print(f"\nSaved {options.report}.")
    return 0 if found.ok else _DIFFERENT


def _write_report(report: str, path: Path) -> None:
    path.write_text(report, encoding="utf-8", errors="replace")
