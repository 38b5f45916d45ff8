"""Picking cases by their ids, and putting them among the stored ones. None of this needs R."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from . import declared, fixtures
from .values import resolve


def matching(ids: Iterable[str], patterns: Sequence[str]) -> set[str]:
    """The ids that match any of the patterns. A pattern that matches nothing is a mistake."""
    known = sorted(set(ids))
    picked = set()
    for pattern in patterns:
        matches = {name for name in known if fnmatchcase(name, pattern)}
        if not matches:
            nearest = get_close_matches(pattern, known, n=1, cutoff=0)
            raise ValueError(
                f"No case matches {pattern!r}. Give a whole id, such as {nearest[0]!r}, "
                "or use * for a part of it, as in 'sera/*'."
            )
        picked |= matches
    return picked


def merged_cases(fresh: list[dict], kept: list[dict]) -> list[dict]:
    """Both lists in the declared order, which is the order of a run of all cases."""
    by_id = {case["id"]: case for case in kept + fresh}
    return list(_in_order(by_id, [case["id"] for case in declared.cases()]).values())


def merged_inputs(fresh: list[dict], kept: list[dict]) -> dict[str, list]:
    """The declared inputs of the fresh cases, and the stored inputs of the kept ones."""
    wanted = declared.data()
    stored = fixtures.read("data.json")["data"]
    inputs = declared.used_by(kept, stored) | declared.used_by(fresh, wanted)
    return _in_order(inputs, list(wanted))


def refuse_outdated(kept: list[dict], data: dict[str, list], results: dict) -> None:
    """Refuse to keep a stored answer whose inputs would no longer be those that R was given."""
    before = {case["id"]: case["args"] for case in fixtures.resolved()}

    def is_outdated(case: dict) -> bool:
        try:
            return resolve(case["args"], data, results) != before[case["id"]]
        except KeyError:  # It uses the result of a case that is no longer declared.
            return True

    outdated = [case["id"] for case in kept if is_outdated(case)]
    if outdated:
        raise ValueError(
            f"This would change the arguments of {', '.join(outdated)}. "
            "Pick those cases too, or generate all. Nothing was written."
        )


def _in_order(items: dict, names: list[str]) -> dict:
    """The items in the order of `names`, followed by those that it does not name."""
    return {name: items[name] for name in names if name in items} | items
