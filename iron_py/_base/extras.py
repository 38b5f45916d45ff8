"""Naming the extra that a missing library belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice to install that extra."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This needs iron_py's {extra!r} extra ({error}). "
            f'Run: pip install "iron-regression[{extra}]"'
        ) from error
