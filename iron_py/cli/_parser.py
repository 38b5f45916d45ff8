"""Turning a command line into a command and its typed options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

from .. import __version__
from ._commands import cite, relevance, score, study, verify

_COMMANDS = {
    "score": score,
    "relevance": relevance,
    "verify": verify,
    "cite": cite,
    "study": study,
}


def parse(argv: Sequence[str] | None) -> Callable[[], int]:
    """A function that runs the command that was asked for, and returns its exit status."""
    arguments = _parser().parse_args(argv)
    command = arguments.command
    options = _typed_options(command.Options, arguments)
    return partial(command.run, options)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="iron-py",
        description="Relevance and SERA for imbalanced regression, with the numbers of R's IRon.",
        epilog="To try it: iron-py score --example --quantiles 0.5:0,0.95:1 --plot sera.png",
    )
    parser.add_argument("--version", action="version", version=f"iron_py {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.SUMMARY, description=command.SUMMARY)
        subparser.set_defaults(command=command)
        command.add_arguments(subparser)
    return parser


def _typed_options(kind: Any, arguments: Namespace) -> Any:
    """Fill each field of the dataclass `kind` with the argument of the same name.

    A field that is itself a dataclass is a group of options, and is filled in the same way.
    """
    values = {}
    for field in fields(kind):
        if is_dataclass(field.type):
            values[field.name] = _typed_options(field.type, arguments)
        else:
            values[field.name] = getattr(arguments, field.name)
    return kind(**values)
