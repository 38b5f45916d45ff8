"""The progress bar of the commands that wait for R."""

from collections.abc import Iterable, Sequence

from tqdm import tqdm


def with_progress[Item](items: Sequence[Item], label: str) -> Iterable[Item]:
    """The items, counted on standard error. A log or a pipe gets no bar."""
    # To tqdm, `disable=None` means "unless this is a terminal".
    return tqdm(items, desc=label, unit="case", leave=False, disable=None)
