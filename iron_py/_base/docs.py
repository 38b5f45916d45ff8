"""Describing a shared parameter once, and showing it in every docstring that needs it."""

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

#: The sections that a completed docstring may have, in the order that it shows them.
_HEADINGS = ("Parameters", "Returns", "Yields", "Attributes", "References", "Examples")
#: A heading is one word that starts a paragraph and is underlined with hyphens.
_HEADING = re.compile(r"(?:^|\n\n)(\w+)\n-{4,}\n")
#: A parameter's entry is a line of names, and the indented lines below it.
_ENTRY = re.compile(r"^(?P<names>\S.*)(?:\n .*)*", re.MULTILINE)


class _Docstring(NamedTuple):
    """A docstring in NumPy's format, taken apart."""

    summary: str
    #: The text under each heading.
    sections: dict[str, str]
    #: The entry of each parameter. Parameters that are described together have the same entry.
    entries: dict[str, str]


def shares_docs[Item: Callable[..., Any]](*sources: object) -> Callable[[Item], Item]:
    """Complete a docstring from `sources`, which are docstrings or things that have one.

    Each parameter, and each section but the examples, comes from the first place that has it.
    """

    def complete(item: Item) -> Item:
        docstring = _parsed(item)
        not_shared = {"Examples"}
        if inspect.isclass(item):
            not_shared.add("Returns")
        for source in sources:
            docstring = _completed(docstring, _parsed(source), not_shared)
        parameters = list(inspect.signature(item).parameters)
        item.__doc__ = _written(docstring, parameters)
        return item

    return complete


def _parsed(source: object) -> _Docstring:
    text = source if isinstance(source, str) else source.__doc__
    # After the summary, headings and their texts alternate.
    summary, *parts = _HEADING.split(inspect.cleandoc(text or ""))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))

    entries = {}
    for entry in _ENTRY.finditer(sections.get("Parameters", "")):
        for name in re.findall(r"\w+", entry["names"]):
            entries[name] = entry.group()
    return _Docstring(summary, sections, entries)


def _completed(own: _Docstring, shared: _Docstring, not_shared: set[str]) -> _Docstring:
    """`own`, with the sections and parameters that only `shared` has."""
    sections = dict(own.sections)
    for heading, text in shared.sections.items():
        if heading not in not_shared:
            sections.setdefault(heading, text)
    return _Docstring(own.summary, sections, entries=shared.entries | own.entries)


def _written(docstring: _Docstring, parameters: list[str]) -> str:
    """The docstring as text, with entries for just these parameters, in their order."""
    entries = []
    for name in parameters:
        entry = docstring.entries.get(name)
        if entry is not None and entry not in entries:
            entries.append(entry)
    sections = docstring.sections | {"Parameters": "\n".join(entries)}

    paragraphs = [docstring.summary]
    for heading in _HEADINGS:
        if sections.get(heading):
            underline = "-" * len(heading)
            paragraphs.append(f"{heading}\n{underline}\n{sections[heading]}")
    return "\n\n".join(paragraphs)
