"""Matching keys by value, where a workbook stores them as numbers and may have rounded them."""

from collections import Counter
from decimal import Decimal

import pyarrow as pa

from ._arrow import matches
from ._sheet import Sheet

#: A key's exact value, or its text if it is no number.
type Key = Decimal | str

_NUMBER = r"^[-+]?(\d+[.]?\d*|[.]\d+)([eE][-+]?\d{1,3})?$"
#: The significant digits that pandas' writers keep in a workbook, and those that Excel keeps.
_KEPT_DIGITS = (16, 15)


def number_codes(first: Sheet, second: Sheet, name: str) -> list[int] | None:
    """Number the keys of two files, or give None if no workbook stores this key as numbers."""
    first_is_stored = first.find(name, "--key") in first.cells.number_columns
    second_is_stored = second.find(name, "--key") in second.cells.number_columns
    if not (first_is_stored or second_is_stored):
        return None
    first_keys = _keys(first, name)
    second_keys = _keys(second, name)
    if first_is_stored:
        second_keys = _rounded_to(second_keys, stored=set(first_keys))
    if second_is_stored:
        first_keys = _rounded_to(first_keys, stored=set(second_keys))
    numbers: dict[Key, int] = {}
    keys = first_keys + second_keys
    for key in keys:
        if key not in numbers:
            numbers[key] = len(numbers)
    return [numbers[key] for key in keys]


def _keys(sheet: Sheet, name: str) -> list[Key]:
    cells = sheet.text(sheet.find(name, "--key")).to_pylist()
    if sheet.decimal == "," or (sheet.decimal is None and sheet.cells.separator == ";"):
        cells = [cell.replace(",", ".") for cell in cells]
    are_numbers = matches(pa.chunked_array([cells], pa.string()), _NUMBER)
    return [
        Decimal(cell) if is_number else cell
        for cell, is_number in zip(cells, are_numbers, strict=True)
    ]


def _rounded_to(keys: list[Key], stored: set[Key]) -> list[Key]:
    """Each key as the workbook has it, unless that would make two of these keys one."""
    partners = {key: _partner(key, stored) for key in set(keys)}
    claims = Counter(partners.values())
    return [partners[key] if claims[partners[key]] == 1 else key for key in keys]


def _partner(key: Key, stored: set[Key]) -> Key:
    # A whole number is an identifier, in which each digit counts.
    if key in stored or isinstance(key, str) or key == key.to_integral_value():
        return key
    for digits in _KEPT_DIGITS:
        rounded = float(f"{float(key):.{digits}g}")
        if Decimal(repr(rounded)) in stored:
            return Decimal(repr(rounded))
    return key
