"""Describing a shared parameter once, and showing it in every docstring that needs it."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

_Documented = TypeVar("_Documented", bound=Callable[..., Any])
_ORDER = ("Parameters", "Returns", "Yields", "Attributes", "References", "Examples")


def shares_docs(*sources: object) -> Callable[[_Documented], _Documented]:
    """Complete a docstring from `sources`, which are docstrings or things that have one.

    Each parameter, and each section but the examples, comes from the first place that has it.
    """

    def complete(item: _Documented) -> _Documented:
        summary, sections = _sections(item)
        entries = _entries(sections)
        for source in sources:
            shared = _sections(source)[1]
            for heading in ("Examples", "Returns") if inspect.isclass(item) else ("Examples",):
                shared.pop(heading, None)
            sections, entries = shared | sections, _entries(shared) | entries
        names = [name for name in inspect.signature(item).parameters if name in entries]
        sections["Parameters"] = "\n".join(dict.fromkeys(entries[name] for name in names))
        parts = (f"{h}\n{'-' * len(h)}\n{sections[h]}" for h in _ORDER if sections.get(h))
        item.__doc__ = "\n\n".join([summary, *parts])
        return item

    return complete


def _sections(source: object) -> tuple[str, dict[str, str]]:
    text = inspect.cleandoc(source if isinstance(source, str) else source.__doc__ or "")
    summary, *parts = re.split(r"(?:^|\n\n)(\w+)\n-{4,}\n", text)
    return summary, dict(zip(parts[::2], parts[1::2], strict=True))


def _entries(sections: dict[str, str]) -> dict[str, str]:
    """Each parameter's entry: a line of names, and the indented lines below it."""
    found = re.finditer(r"^(\S.*)(?:\n .*)*", sections.get("Parameters", ""), re.MULTILINE)
    return {name: entry[0] for entry in found for name in re.findall(r"\w+", entry[1])}
