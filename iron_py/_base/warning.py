"""The package's one warning."""

import inspect
import warnings
from types import FrameType


class RelevanceWarning(UserWarning):
    """A result is well defined, but may not be the one meant, or is on purpose not IRon's.

    Examples
    --------
    >>> import warnings
    >>> from iron_py import RelevanceWarning, sera
    >>> with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
    ...     sera([1, 2], [1, 2], phi_trues=[0, 0])  # no case is relevant
    ...
    0.0
    """


def warn(message: str) -> None:
    """Warn at the caller's line, however deep in the package the cause was found."""
    frame = inspect.currentframe()
    level = 1
    while frame is not None and _is_in_package(frame):
        frame = frame.f_back
        level += 1
    warnings.warn(message, RelevanceWarning, stacklevel=level)


def _is_in_package(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    return module.startswith("iron_py.")
