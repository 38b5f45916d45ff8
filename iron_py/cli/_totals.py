"""Refusing a row of totals, which would otherwise be scored as the rarest case.

A label such as "Total" or "Count" on the last row is enough, and so are two of them near either
end. Otherwise the numbers tell: the row must hold the sum or the mean of the other rows, so
closely that a real case would hardly ever do so.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .._base.types import Floats
from ._cells import plain
from ._sheet import Sheet

_SUMMARY = re.compile(
    r"((grand )?(totals?|all|sum|mean|average)|avg|count|median|min(imum)?|max(imum)?|variance"
    r"|sd|std|std?\.? ?dev\.?|standard deviation):?"
)
#: A block of statistics is looked for in this many rows at each end. pandas' describe() has 8.
_BLOCK_ROWS = 8
#: These words only add to what the numbers say, as some are also names: Somme is a place.
_HINT = re.compile(r"tota|gesamt|s[ou]mm?[ae]|mittel|moyenne|m[eé]dia|итог|всего|[合总總][计計]")
_TEXT = (pa.string(), pa.large_string())
#: Totals are looked for in this many last rows, as other figures may follow them.
_LAST_ROWS = 5
#: This many rows are enough to show how a column's cases look.
_SAMPLE = 1000
#: A row is refused if a real case would match as well as it does with less than this chance.
_UNLIKELY = 1e-5
#: What we take as the chance that a real case has a label unlike all the others.
_ODD_LABEL = 0.01
#: What we take as the chance that a model predicts its own mean, as one with no inputs does.
_OWN_MEAN = 1e-3
#: How far a sum may be off for its size. Spreadsheets show a large one with six digits.
_SUM_PRECISION = 5e-6
#: How far a mean may be off for its size, if it was computed in single precision.
_MEAN_PRECISION = float(np.finfo(np.float32).eps)
#: Further digits may be noise: 1.64 is 1.6399999857 once it has been a float32.
_DIGITS = 6
#: Four standard deviations of the error that rounding makes, in units of the last digit.
_ROUNDING = 4 / math.sqrt(12)


class _Match(NamedTuple):
    """A cell that sums up the other cells of its column."""

    kind: str
    #: The length of the interval in which any number would have matched as well.
    width: float


def refuse_summary_rows(sheet: Sheet, columns: Sequence[int], parsed: Sequence[Floats]) -> None:
    """Raise if a row sums up the others. `parsed` has the numbers of `columns`, NaN for gaps."""
    has_number = np.zeros(len(sheet.table), dtype=bool)
    for values in parsed:
        has_number |= ~np.isnan(values)
    rows = np.flatnonzero(has_number)  # This leaves out footnotes.
    if not len(rows):
        return
    label_columns = [
        column
        for column, cells in enumerate(sheet.table.columns)
        if column not in columns and cells.type in _TEXT
    ]
    _refuse_by_label(sheet, label_columns, rows)

    # Each candidate is a row that may be a summary, and the rows that it would sum up.
    candidates = [(row, slice(0, row)) for row in rows[-_LAST_ROWS:].tolist()]
    first = int(rows[0])
    candidates.append((first, slice(first + 1, None)))
    for row, cases in candidates:
        filled = [place for place, values in enumerate(parsed) if not np.isnan(values[row])]
        with np.errstate(over="ignore", invalid="ignore"):  # A sum that overflows matches nothing.
            kind, chance = _coincidence([parsed[place] for place in filled], row, cases)
        if chance == 1:
            continue
        if any(_has_odd_label(sheet, column, row, cases) for column in label_columns):
            chance *= _ODD_LABEL
        if chance < _UNLIKELY:
            raise sheet.cell_error(
                columns[filled[0]],
                np.arange(len(sheet.table)) == row,
                f"looks like a summary row, not a case: it is the {kind} of the rows "
                f"{'below' if row == first else 'above'}. Delete that row and any other summary. "
                "If it is a case, move it to the middle of the file.",
            )


def _refuse_by_label(sheet: Sheet, label_columns: Sequence[int], rows: NDArray[np.intp]) -> None:
    ends = np.union1d(rows[:_BLOCK_ROWS], rows[-_BLOCK_ROWS:]).tolist()
    for column in label_columns:
        cells = sheet.table[column]
        named = [row for row in ends if _SUMMARY.fullmatch(plain(cells[row].as_py() or ""))]
        if not named:
            continue
        labels = sheet.labels(column)
        alone = [row for row in named if np.count_nonzero(labels == labels[row]) == 1]
        if len(alone) > 1 or rows[-1] in alone:
            mend = "Delete that row and any other summary, or rename it."
            wrong = labels == labels[alone[0]]
            raise sheet.cell_error(column, wrong, f"looks like a summary row, not a case. {mend}")


def _has_odd_label(sheet: Sheet, column: int, row: int, cases: slice) -> bool:
    """Whether the row's label breaks a pattern that the cases' labels keep."""
    label = plain(sheet.table[column][row].as_py() or "")
    others = [plain(cell or "") for cell in sheet.table[column][cases][-_SAMPLE:].to_pylist()]
    if label in others:
        return False
    if not label or _SUMMARY.fullmatch(label) or _HINT.search(label):
        return True
    are_groups = 2 * len(set(others)) <= len(others)
    are_numbered = all(map(_has_digit, others))
    return are_groups or (are_numbered and not _has_digit(label))


def _has_digit(label: str) -> bool:
    return any(map(str.isdigit, label))


def _coincidence(columns: Sequence[Floats], row: int, cases: slice) -> tuple[str, float]:
    """What the row's first number is of the cases, and the chance that a case matches as well."""
    first, *further = columns
    match = _match(float(first[row]), first[cases])
    if match is None:
        return "", 1.0
    first_chance = _chance(float(first[row]), first[cases], match.width)
    if first_chance == 1:
        return "", 1.0
    # Models resemble each other, so only the one that tells the most is counted.
    best = 1.0
    for values in further:
        own = _match(float(values[row]), values[cases])
        if own is None:
            continue
        # A good model matches whenever the target does. So its errors have to be a surprise too.
        errors = values - first
        of_value = _chance(float(values[row]), values[cases], own.width)
        of_error = _chance(float(errors[row]), errors[cases], own.width)
        least = _OWN_MEAN if own.kind == "mean" else 0.0
        best = min(best, max(of_value, of_error, least))
    return match.kind, first_chance * best


def _match(value: float, cases: Floats) -> _Match | None:
    """Whether the value is the cases' sum or mean, if both it and they may have been rounded."""
    cases = _without_gaps(cases)
    if np.count_nonzero(cases) < 2:  # The sum of one number is only a repeat of it.
        return None
    total = float(cases.sum(dtype=np.float64))
    sample = cases[-_SAMPLE:]
    unit = min(map(_last_digit, sample[sample != 0].tolist()), default=1.0)
    drift = _ROUNDING * unit * math.sqrt(len(cases))
    summaries = [
        ("sum", total, drift + _SUM_PRECISION * abs(value)),
        ("mean", total / len(cases), drift / len(cases) + _MEAN_PRECISION * abs(value)),
        # Where each group has a subtotal, the rows above a grand total hold each case twice.
        ("grand total", total / 2, drift + _SUM_PRECISION * abs(value)),
    ]
    rounding = _last_digit(value) / 2
    for kind, exact, slack in summaries:
        distance = abs(value - exact)
        if distance <= rounding + slack:
            step = _step([value, *sample.tolist()], min(unit, _last_digit(value)))
            return _Match(kind, width=max(2 * distance, 2 * rounding, step))
    return None


def _step(values: Sequence[float], unit: float) -> float:
    """The largest number of which all are multiples. Round numbers add up by chance more often."""
    multiples = np.round(np.divide(values, unit))
    if not np.isfinite(multiples).all():
        return unit
    return unit * math.gcd(*map(int, multiples))


def _chance(value: float, cases: Floats, width: float) -> float:
    """Roughly how likely one more case is to fall into an interval of this width at the value."""
    cases = _without_gaps(cases)
    distances = np.sort(np.abs(cases[-_SAMPLE:].astype(np.float64) - value))
    if len(distances) < 2 or distances[0] == 0:
        return 1.0
    neighbours = math.ceil(math.sqrt(len(distances)))
    radius = float(distances[neighbours - 1])
    density = neighbours / len(distances) / (2 * radius)
    # Far outside the cases, the density is taken to fall as slowly as a Cauchy distribution's.
    tail = min(1.0, (float(np.ptp(cases)) + width) / radius)
    return min(1.0, width * density * tail)


def _without_gaps(values: Floats) -> Floats:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def _last_digit(value: float) -> float:
    """The unit of a number's last decimal: 0.01 for 2.25, and 1 for a whole number."""
    written = np.format_float_positional(value, precision=_DIGITS, fractional=False, trim="-")
    decimals = written.partition(".")[2]
    return 10.0 ** -len(decimals)
