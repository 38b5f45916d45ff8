"""Labels and keys: which rows belong to one group, one model or one case."""

import warnings
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._notation import is_true, to_numpy
from ._sheet import Sheet

#: What a key's text is read as, exactly, where either file stores that key with a type.
_TYPES = ("int64", pa.decimal128(38, 18), pa.timestamp("ns"), pa.timestamp("ns", "UTC"), "bool")


def codes(values: Any) -> Any:
    """Number the distinct values from 0, in the order in which they first appear."""
    whole = values if isinstance(values, pa.Array) else pa.array(values)
    return to_numpy(whole.dictionary_encode(null_encoding="encode").indices).astype(np.int64)


def labels(name: str, *sheets: Sheet, option: str = "--key") -> pa.Array:
    """A column's labels, in one file after the other, with each accent stored in one way."""
    parts = []
    for sheet in sheets:
        column = sheet.find(name, option)
        empty = ~is_true(pc.utf8_length(sheet.text(column)).cast("bool"))
        if empty.any() and option != "--by":
            raise sheet.cell_error(column, empty, f"is no label for {option}. Fill it in.")
        parts.append(sheet.table[column])
    text = pa.concat_arrays([chunk for part in parts for chunk in part.cast("string").chunks])
    if any("string" not in str(part.type) for part in parts) and option == "--key":
        for kind in _TYPES:
            with suppress(pa.ArrowInvalid):
                pc.utf8_trim_whitespace(text[:1]).cast(kind)  # A whole column is slow to fail.
                return pc.utf8_trim_whitespace(text).cast(kind)
    if not pc.all(pc.string_is_ascii(text)).as_py():  # Arrow's own NFC does not compose accents.
        composed = [cell and normalize("NFC", cell) for cell in text.unique().to_pylist()]
        text = pa.array(composed, "string").take(codes(text))
    spaced = pc.replace_substring_regex(distinct := text.unique(), r"[\s\pZ]+", " ")
    kinds = codes(pc.utf8_upper(pc.utf8_trim_whitespace(spaced)))
    if (shared := np.bincount(kinds) > 1).any():
        first, second = distinct.filter(kinds == shared.argmax())[:2].to_pylist()
        doubt = f"{option} {name!r} has {first!r} and {second!r}, which differ by case or spaces."
        if option != "--key":  # Identifiers such as aB and Ab may well be two cases.
            raise ValueError(f"{doubt} Spell them alike, or rename one.")
        warnings.warn(f"{doubt} Case counts in a key, and spaces around it do not.", stacklevel=1)
    return pc.utf8_trim_whitespace(text)


class Join:
    """Each case's rows in `sheet` and in `truth`, which has the target and may be the same file."""

    def __init__(self, sheet: Sheet, truth: Sheet, key: list[str], long: str | None) -> None:
        self.key, sheets = key, list(dict.fromkeys([truth, sheet]))
        case, *parts = (codes(labels(name, *sheets)) for name in key)
        for part in parts:
            case = codes(case * len(case) + part)
        self.case = dict(zip(sheets, np.split(case, [len(truth.table)]), strict=False))
        self.count, case = self.case[truth].max() + 1, self.case[sheet]
        names = labels(long, sheet, option="--long") if long else None
        self.models = names.unique().to_pylist() if names else [None]
        self.model = codes(names) if names else np.zeros_like(case)
        repeats = "repeats an earlier row. Delete it, add to --key, or name the models with --long."
        for own, slot in {truth: self.case[truth], sheet: case * len(case) + self.model}.items():
            self.refuse(own, np.diff(np.maximum.accumulate(codes(slot)), prepend=-1) == 0, repeats)
        stray = f"is not in {truth.label}. Write the keys alike, or delete the row."
        self.refuse(sheet, case >= self.count, stray)

    def refuse(self, sheet: Sheet, wrong: Any, fault: str) -> None:
        """Show the key of the first row that is wrong, if any is."""
        if wrong.any():
            row = int(wrong.argmax())
            key = {name: sheet.text(sheet.find(name, "--key"))[row].as_py() for name in self.key}
            where = f"row {row + 1} (the first of {wrong.sum():,})"
            raise ValueError(f"{sheet.label}: {where}, with the key {key}, {fault}")

    def first_rows(self, sheet: Sheet, name: str, values: Any) -> Any:
        """A row for each case. The case's other rows must have the same value, or none."""
        case, known = self.case[sheet], np.flatnonzero(~np.isnan(values))[::-1]
        rows = np.unique(case, return_index=True)[1]
        rows[case[known]] = known
        fault = f"has another {name!r} than that case's first row. Mend it, or add to --key."
        self.refuse(sheet, abs(values - values[rows[case]]) > 0, fault)
        return rows

    def complete(self, sheet: Sheet, truth: Sheet, filled: Any) -> tuple[Any, Any]:
        """Which cases every model has filled in, and those rows of `sheet`, model by model."""
        case = self.case[sheet]
        complete = np.bincount(case[filled], minlength=self.count) == len(self.models)
        if not (sheet.omit_missing and complete.any()):
            mend = "No case is complete" if sheet.omit_missing else "Add it, or pass --omit-missing"
            lacking = ~complete[self.case[truth]]
            present = self.model[filled & (case == self.case[truth][lacking.argmax()])]
            absent = [name for k, name in enumerate(self.models) if name and k not in present]
            fault = f"lacks a model's prediction in {sheet.label}{f', of {absent}' * bool(absent)}"
            self.refuse(truth, lacking, f"{fault}. {mend}.")
        rows = np.flatnonzero(complete[case])
        rows = rows[np.argsort(self.model[rows] * self.count + case[rows])]
        return complete, rows.reshape(len(self.models), -1)
