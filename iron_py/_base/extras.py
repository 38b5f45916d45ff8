"""Naming the extra that a missing library belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This needs iron_py's {extra!r} extra ({error}). In a clone of iron_py, run: "
            f'pip install ".[{extra}]"'
        ) from error
