"""`iron-py cite`."""

from argparse import ArgumentParser
from dataclasses import dataclass

from ..._base.citation import citation

SUMMARY = "Print BibTeX for iron_py, and for the works that it implements."


@dataclass(frozen=True)
class Options:
    """This command has no options."""


def add_arguments(parser: ArgumentParser) -> None:
    """This command has no arguments."""


def run(options: Options) -> int:
    print(citation(), end="")
    return 0
