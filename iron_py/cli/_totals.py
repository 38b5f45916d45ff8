"""Refusing a row of totals, which would otherwise be scored as the rarest case."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._base.types import Floats
from ._text import plain

if TYPE_CHECKING:
    from ._sheet import Sheet

_SUMMARY = re.compile(r"(grand )?(totals?|all|sum|mean|average):?")


def refuse_summary_rows(sheet: "Sheet", columns: Sequence[int], parsed: Sequence[Floats]) -> None:
    """Raise if a row sums up the others. `parsed` has the numbers of `columns`, NaN for gaps."""
    if sheet.cells.lines is None:
        return
    for column, cells in enumerate(sheet.table.columns):
        summary = _SUMMARY.fullmatch(plain(cells[-1].as_py() or ""))
        if summary and (alike := sheet.labels(column) == sheet.labels(column)[-1]).sum() == 1:
            mend = "looks like a summary row, not a case. Delete that row, or rename it."
            raise sheet.cell_error(column, alike, mend)
