"""What --json prints for more than one command."""

import json
import math
from dataclasses import asdict
from typing import Any

from .._relevance.control import PhiControl
from .._reports.summary import TargetSummary


def target_as_json(
    ph: PhiControl, source: str, summary: TargetSummary, omitted: int
) -> dict[str, Any]:
    return {
        "relevance": {"source": source, "control": ph.to_dict()},
        "summary": asdict(summary),
        "omitted_rows": omitted,
    }


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(_without_nan(document), indent=2, allow_nan=False))


def _without_nan(value: Any) -> Any:
    """A copy with None in place of each NaN, for which JSON has no word."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    if isinstance(value, float) and math.isnan(value):
        return None
    return value
