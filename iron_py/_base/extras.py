"""Naming the extra that a missing library belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager


def how_to_install(extra: str) -> str:
    return f'Run: pip install "iron-regression[{extra}]"'


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This needs iron_py's {extra!r} extra ({error}). {how_to_install(extra)}"
        ) from error
