"""Dates, times, durations and periods in labels: how they print, and which of them are equal."""

import json
import re
from collections.abc import Callable
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from ._arrow import Flags, matches

_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_CLOCK = r"[T ]([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?"
_NAIVE = rf"^{_DATE}({_CLOCK})?$"
_ZONED = rf"^{_DATE}{_CLOCK} ?(Z|UTC|[-+]\d\d(:?\d\d)?)$"
#: A time of day, or a duration as pandas and Python write it: 9:30, 2 days, -1 days +23:00:00.
_SPAN = (
    r"^(?:(?P<days>-?\d+) days?,? ?\+?)?"
    r"(?:(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?)?$"
)
#: A duration in ISO 8601, which is also how the cells of a workbook reach us: PT5400S, P1DT2H.
_ISO_SPAN = (
    r"^(?P<sign>-)?P(?:(?P<days>\d+)D)?"
    r"T(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:(?P<seconds>\d+(?:\.\d+)?)S)?$"
)
_SECONDS_IN = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_DECIMALS_OF = {"s": 0, "ms": 3, "us": 6, "ns": 9}
#: No label begins with these, so a time cannot become equal to a label that is no time.
_INSTANT_MARK = "\0instant "
_SPAN_MARK = "\0span "
_PERIOD = "pandas.period"


class MixedZonesError(ValueError):
    """Some times have a time zone and others have none."""

    def __init__(self, naive: str, zoned: str) -> None:
        super().__init__(f"{naive!r} has no time zone, but {zoned!r} has one")


def period_frequency(field: pa.Field) -> str | None:
    """The frequency of a column of pandas periods, which Parquet stores as plain integers."""
    # Arrow gives the column a type of its own only if pandas has registered that type.
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return str(field.type.freq)
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def as_text(cells: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    """A column as text. Arrow's own cast would give durations and periods as bare counts."""
    frequency = period_frequency(field)
    if frequency is not None:
        return _write_counts(cells, lambda count: _period(count, frequency))
    if pa.types.is_duration(field.type):
        return _write_counts(cells, lambda count: _duration(count, field.type.unit))
    return cells.cast(pa.string())


def _write_counts(cells: pa.ChunkedArray, write: Callable[[int], str]) -> pa.ChunkedArray:
    counts = cells.cast(pa.int64())
    distinct = counts.unique().drop_null()
    written = pa.array([write(count) for count in distinct.to_pylist()], pa.string())
    return pc.take(written, pc.index_in(counts, distinct))


def _period(ordinal: int, frequency: str) -> str:
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("A column of periods needs pandas. Install it, or save text.") from None
    return str(pd.Period(ordinal=ordinal, freq=frequency))


def _duration(count: int, unit: str) -> str:
    decimals = _DECIMALS_OF[unit]
    seconds, fraction = divmod(count, 10**decimals)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    clock = f"{hours:02}:{minutes:02}:{seconds:02}"
    if fraction:
        clock += f".{fraction:0{decimals}}".rstrip("0")
    if clock == "00:00:00":
        return f"{days} days"
    if days < 0:
        return f"{days} days +{clock}"
    return f"{days} days {clock}"


def readable_durations(labels: pa.Array) -> pa.Array:
    """Write a workbook's durations as we write Parquet's: PT86400S becomes 1 days."""

    def write(spans: pa.Array) -> pa.Array:
        counts = [int(_seconds(span).scaleb(_DECIMALS_OF["ns"])) for span in spans.to_pylist()]
        return pa.array([_duration(count, "ns") for count in counts], pa.string())

    return _rewrite(labels, matches(labels, _ISO_SPAN), write)


def plain_instants(labels: pa.Array) -> pa.Array | None:
    """The labels as timestamps, or None unless all are ISO times that Arrow reads as they stand.

    Such labels need none of the tidying that other text gets before `unify`. Skipping it saves
    about 30% of the time to join and score 500,000 distinct times.
    """
    if matches(labels, _NAIVE).all():
        zone = None
    elif matches(labels, _ZONED).all():
        zone = "UTC"
    else:
        return None
    kind = pa.timestamp("us", zone)
    try:
        labels[:1].cast(kind)  # A whole column is slow to fail.
        return labels.cast(kind)
    except pa.ArrowInvalid:
        return None


def unify(labels: pa.Array) -> pa.Array:
    """Give all spellings of one time the same text, and leave other labels as they are."""
    naive = matches(labels, _NAIVE)
    zoned = matches(labels, _ZONED)
    if naive.any() and zoned.any():
        raise MixedZonesError(labels[naive.argmax()].as_py(), labels[zoned.argmax()].as_py())
    labels = _rewrite(labels, naive, lambda times: _instants(times, zone=None))
    labels = _rewrite(labels, zoned, lambda times: _instants(times, zone="UTC"))
    is_span = matches(labels, _SPAN) | matches(labels, _ISO_SPAN)
    return _rewrite(labels, is_span, _spans)


def _rewrite(labels: pa.Array, chosen: Flags, write: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The labels, with those that are `chosen` replaced by what `write` makes of them."""
    if not chosen.any():
        return labels
    return pc.replace_with_mask(labels, pa.array(chosen), write(labels.filter(chosen)))


def _instants(times: pa.Array, zone: str | None) -> pa.Array:
    """ISO dates and times as seconds since 1970. A date alone stands for its midnight."""
    # The fraction stays text, since no unit of Arrow's holds both nanoseconds and the year 9999.
    fraction = pc.replace_substring_regex(times, r"^[^.]*(\.\d*[1-9])?.*$", r"\1")
    whole = pc.replace_substring_regex(times, r"\.\d+", "")
    whole = pc.replace_substring_regex(whole, r"[T ](\d):", r" 0\1:")  # Excel may write 9:00.
    if zone:
        whole = pc.replace_substring(whole, "UTC", "Z")
        whole = pc.replace_substring_regex(whole, r" ([-+Z])", r"\1")
    try:
        seconds = whole.cast(pa.timestamp("s", zone)).cast(pa.int64())
    except pa.ArrowInvalid:  # With a day such as 2024-02-30, these labels are not times.
        return times
    return pc.binary_join_element_wise(_INSTANT_MARK, seconds.cast(pa.string()), fraction, "")


def _seconds(span: str) -> Decimal:
    match = re.fullmatch(_SPAN, span) or re.fullmatch(_ISO_SPAN, span)
    assert match is not None
    parts = match.groupdict(default="0")
    seconds = Decimal(0)
    for unit, length in _SECONDS_IN.items():
        seconds += Decimal(parts[unit]) * length
    return -seconds if parts.get("sign") == "-" else seconds


def _spans(times: pa.Array) -> pa.Array:
    """Times of day and durations as seconds."""
    written = [f"{_SPAN_MARK}{_seconds(time).normalize()}" for time in times.to_pylist()]
    return pa.array(written, pa.string())
