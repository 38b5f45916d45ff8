"""Refusing a header of several rows, whose lower rows would otherwise be scored as cases."""

from collections.abc import Sequence
from typing import NamedTuple

from ._cells import Cells, Header
from ._errors import InputError

FLATTEN = (
    "Flatten the columns, so that one row has a name for each. In pandas: "
    "df.columns = ['_'.join(map(str, c)) for c in df.columns]"
)
#: The rest of a header is looked for in this many rows below the one that names the target.
_LOWER_ROWS = 4


class Merge(NamedTuple):
    """A merged cell's first and last line, from 1, and its first and last column, from 0."""

    top: int
    bottom: int
    left: int
    right: int


def refuse_merged_names(cells: Cells, header: Header, merges: Sequence[Merge]) -> None:
    """Refuse a name that is merged over other columns with values, or down into the rows."""
    table = cells.table
    for merge in merges:
        if not merge.top <= header.line <= merge.bottom or not any(header.names[merge.left :]):
            continue
        name = header.names[merge.left]
        covered = table.columns[merge.left + 1 : merge.right + 1]
        if any(column.null_count < len(table) for column in covered):
            fault = "is merged over several columns"
        elif len(table) and cells.line_of(0) <= merge.bottom:
            fault = "is merged over a header of several rows"
        else:
            continue
        raise InputError(f"the name {name!r} in line {header.line} {fault}. {FLATTEN}")


def refuse_lower_rows(cells: Cells, header: Header) -> None:
    """Refuse the rows that pandas writes below the first, for columns with several levels."""
    top = cells.table.slice(0, _LOWER_ROWS + 1)
    rows = list(zip(*(column.to_pylist() for column in top.columns), strict=True))
    for number, row in enumerate(rows[:-1]):
        if _names_the_index(row, rows[number + 1], header):
            fault = "has only the names of an index"
        elif number == 0 and _is_lower_level(cells, header):
            fault = "alone has no row name"
        else:
            continue
        raise InputError(
            f"line {cells.line_of(number)} {fault}, so the header seems to have several rows. "
            f"{FLATTEN}. If it has only one, fill in that line or delete it."
        )


def _names_the_index(
    row: Sequence[str | None], below: Sequence[str | None], header: Header
) -> bool:
    """Whether a row has words above the columns of an index, and nothing else."""
    words = [cell for cell in row if cell]
    width = len(words)
    if not words or not all(row[:width]) or not all(word[0].isalpha() for word in words):
        return False
    if not any(header.names[width:]) or not any(below[width:]):
        return False
    if any(word == label for word, label in zip(words, below, strict=False)):
        return False
    # A case with no numbers looks the same, but its labels are named and are like the next case's.
    is_unnamed = not all(header.names[:width])
    return is_unnamed or all(label and label[0].isdigit() for label in below[:width])


def _is_lower_level(cells: Cells, header: Header) -> bool:
    """Whether the first row, like the header and no other, leaves the row names' cell empty."""
    row_names = cells.table[0]
    return not header.names[0] and row_names.null_count == 1 and not row_names[0].is_valid
