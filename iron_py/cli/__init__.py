"""The `iron-py` command: arguments, reading and printing, with no arithmetic of its own."""

import io
import os
import signal
import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from .. import __version__
from . import _commands, _options

#: The library's messages suggest Python arguments. These are the command's words for them.
_OPTION_FOR = {
    "as_iron=True": "--as-iron",
    "method='range'": "--points",
    "asym=True": "the adjusted boxplot",
    "sample_weight is": "--weight is",
}


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="iron-py",
        description="Relevance and SERA for imbalanced regression, with the numbers of R's IRon.",
        epilog="To try it: iron-py score --example --quantiles 0.5:0,0.95:1 --plot sera.png",
    )
    parser.add_argument("--version", action="version", version=f"iron_py {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[Namespace], int | None], text: str, example: str) -> ArgumentParser:
        added = commands.add_parser(
            run.__name__, help=text, description=text, epilog=f"Example: iron-py {example}"
        )
        added.set_defaults(run=run)
        added.add_argument("--force", action="store_true", help="replace output files that exist")
        _options.add_reading(added)
        _options.add_relevance(added, sources=run is not _commands.study)
        return added

    score = command(
        _commands.score,
        "Rank a file's prediction columns by SERA, and say which knows most about the extremes.",
        "score test.csv --target price --train train.csv --quantiles 0.5:0,0.95:1",
    )
    _options.add_models(score)
    by = "score each group of rows with the same labels in these columns"
    score.add_argument("--by", nargs="+", action="extend", default=[], metavar="COL", help=by)
    weight = "weigh each case by this column, in FILE or in --truth"
    score.add_argument("--weight", metavar="COL", help=weight)
    bands = "score the cases between these relevance cut-offs apart"
    score.add_argument("--bands", nargs="+", type=float, metavar="T", help=bands)
    score.add_argument("--step", type=float, default=0.001, help="of cut-offs (default: 0.001)")
    tolerance = "the largest error of use to precision and recall, if relevance gives no scale"
    score.add_argument("--tolerance", type=float, metavar="E", help=tolerance)
    everything = "print every score, and dominance for each pair of models"
    score.add_argument("--all", action="store_true", help=everything)
    relevance = command(
        _commands.relevance,
        "Summarise a target's rare cases, and save its relevance function.",
        "relevance train.csv --target price --quantiles 0.5:0,0.95:1 --save control.json",
    )
    relevance.add_argument("--save", metavar="JSON", help="write the control, for --control or R")
    for one_file in (score, relevance):
        _options.add_file(one_file)
        one_file.add_argument("--plot", metavar="IMAGE", help="save the plot as PNG, PDF or SVG")
        one_file.add_argument("--json", action="store_true", help="print JSON instead of text")
        iron = "give IRon's relevance also where it leaves [0, 1] or marks the median as extreme"
        one_file.add_argument("--as-iron", action="store_true", help=iron)

    verify = command(
        _commands.verify,
        "Run your file through R's IRon and through iron_py, and compare each stage.",
        "verify test.csv --target price --train train.csv --report verification.txt",
    )
    _options.add_file(verify)
    _options.add_models(verify)
    for joined in (score, verify):
        joined.set_defaults(by=[], key=[], weight=None)
        add = joined.add_argument_group("matching rows by key").add_argument
        key = "these identify a case; --truth needs only some of them"
        add("--key", nargs="+", action="extend", metavar="COL", help=key)
        add("--truth", metavar="FILE", help="take the target from this file")
        add("--long", metavar="COL", help="FILE has a row for each case and each model named here")
    verify.add_argument("--report", metavar="TXT", help="save the report, with all versions")
    cite = "Print BibTeX for iron_py, and for the works that it implements."
    commands.add_parser("cite", help=cite, description=cite).set_defaults(run=_commands.cite)

    study = command(
        _commands.study,
        "Ask whether SERA selects other models than MSE, and whether optimising it helps.",
        "study a.csv b.csv --target price --out study --quick",
    )
    add = study.add_argument
    add("files", nargs="+", metavar="FILE", help="data sets: features and a target")
    add("--out", required=True, metavar="DIR", help="for the tables; run again with it to resume")
    add("--features", nargs="+", metavar="COL", help="default: all other columns, except row names")
    add("--labels", nargs="+", default=[], metavar="COL", help="categories that look like numbers")
    add("--learners", nargs="+", metavar="NAME", help="of tree, bagging, svm, forest and mars")
    add("--quick", action="store_true", help="use small ensembles")
    add("--selection-only", action="store_true", help="skip grid search and Hyperband")
    add("--max-rows", type=int, metavar="N", help="sample larger files down to N rows")
    add("--seed", type=int, default=0, help="default: 0")
    add("--jobs", type=int, default=-1, metavar="N", help="processes (default: all cores)")
    return parser


def _say(kind: str, message: Exception | str) -> None:
    text = str(message)
    for argument, option in _OPTION_FOR.items():
        text = text.replace(argument, option)
    print(f"iron-py: {kind}: {text}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of some name.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _parser().parse_args(argv)
    with warnings.catch_warnings(), ExitStack() as stack:
        # Leaving by an exception removes temporary files. Only the main thread can ask for that.
        with suppress(ValueError):
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        warnings.showwarning = lambda message, *_, **__: _say("warning", message)
        try:
            status = args.run(args) or 0
            sys.stdout.flush()
        except BrokenPipeError:  # a reader such as `head` has all it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except (ValueError, OSError, ImportError) as error:
            _say("error", error)
            return 2
        except KeyboardInterrupt:
            return 130
    return status
