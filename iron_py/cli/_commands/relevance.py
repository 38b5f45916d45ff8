"""`iron-py relevance`."""

import json
from argparse import ArgumentParser
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..._relevance.control import PhiControl
from ..._reports.summary import target_summary
from .. import _options
from .._input import Input, read_target
from .._json import print_json, target_as_json
from .._output import Saver, Writer, check_picture_name, new_panels
from .._recipe import NONE_RARE_BY_DENSITY, relevance_recipe

SUMMARY = "Summarise a target's rare cases, and save its relevance function."


@dataclass(frozen=True)
class Options:
    """Each field holds the argument of the same name, or a group from `_options.py`."""

    file: str | None
    target: str | None
    reading: _options.Reading
    relevance: _options.RelevanceOptions
    as_iron: bool
    threshold: float
    save: str | None
    plot: str | None
    json: bool
    force: bool


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Example: iron-py relevance train.csv --target price --quantiles 0.5:0,0.95:1 "
        "--save control.json"
    )
    _options.add_force(parser)
    _options.add_reading(parser)
    _options.add_relevance(parser)
    _options.add_threshold(parser)
    parser.add_argument("--save", metavar="JSON", help="write the control, for --control or R")
    _options.add_file(parser)
    _options.add_plot_and_json(parser)
    _options.add_as_iron(parser)


def run(options: Options) -> int:
    inputs = [options.file, options.relevance.train, options.relevance.control]
    saver = Saver(inputs, force=options.force)
    saver.check([options.save, options.plot])
    check_picture_name(options.plot)

    data = read_target(options.file, options.target, options.reading)
    recipe = relevance_recipe(options.relevance, data, options.target, options.reading)
    ph = recipe.control(as_iron=options.as_iron)
    summary = target_summary(data.y, ph, threshold=options.threshold)

    writers: dict[str, Writer] = {}
    if options.save:
        writers[options.save] = partial(_write_control, ph)
    if options.plot:
        writers[options.plot] = _draw(data, ph)
    saver.save(writers)

    if options.json:
        print_json(target_as_json(ph, recipe.source, summary, data.omitted))
        return 0
    print(data.describe())
    print(f"Relevance is from {recipe.source}.")
    print(f"\n{ph}\n\n{summary}")
    if options.relevance.fit.density and summary.rare == 0:
        print(NONE_RARE_BY_DENSITY)
    if writers:
        print(f"Saved {' and '.join(writers)}.")
    return 0


def _write_control(ph: PhiControl, path: Path) -> None:
    path.write_text(json.dumps(ph.to_dict()) + "\n", encoding="utf-8")


def _draw(data: Input, ph: PhiControl) -> Writer:
    from ...plot import phi_plot  # Matplotlib is slow to import, so only --plot does.

    (ax,), write = new_panels(1)
    phi_plot(data.y, ph, xlab=data.target, ax=ax)
    return write
