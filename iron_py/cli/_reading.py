"""The options that say how to read any file."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """Each field holds the option of the same name."""

    encoding: str
    decimal: str | None
    sheet: Sequence[str]
    unnamed: str | None
    na: Sequence[str]
    omit_missing: bool
