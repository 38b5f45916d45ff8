"""Write docs/api.md from the docstrings."""

import inspect
import re
from importlib import import_module
from typing import Any

from .pages import DOCS

MODULES = [
    "iron_py",
    *(f"iron_py.{name}" for name in ("plot", "learn", "resample", "study", "dask", "datasets")),
]


def signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def markdown(item: Any) -> str:
    """A docstring in NumPy's style, with its sections as lists and code."""
    text, *sections = re.split(r"\n(\w+)\n-{4,}\n", inspect.cleandoc(item.__doc__))
    parts = [text.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```text\n{body.strip()}\n```")
        else:
            entries = re.findall(r"^(\S.*)\n((?:    .*\n?)+)", body, flags=re.M)
            lines = [f"- `{name}`: {' '.join(about.split())}" for name, about in entries]
            parts.append("\n".join([f"{title}:", "", *lines]))
    return "\n\n".join(parts)


def page() -> str:
    parts = ["# API reference", "Generated from the docstrings by `python -m tools.api_page`."]
    seen = set()
    for module in map(import_module, MODULES):
        parts += [f"## {module.__name__}", markdown(module)]
        items = {name: getattr(module, name) for name in module.__all__}
        for name, item in sorted(items.items(), key=lambda pair: inspect.isclass(pair[1])):
            if item in seen:
                continue
            seen.add(item)
            parts.append(f"### {name}")
            # Results and warnings are not for users to make.
            if not hasattr(item, "__dataclass_fields__") and name != "RelevanceWarning":
                parts.append(f"`{name}{signature(item)}`")
            parts.append(markdown(item))
            for attribute, own in vars(item).items() if inspect.isclass(item) else ():
                method = getattr(item, attribute)
                public = not attribute.startswith("_") and isinstance(
                    own, (property, classmethod, type(page))
                )
                if public and method.__doc__:
                    call = "" if isinstance(own, property) else signature(method)
                    parts.append(f"**`.{attribute}{call}`** {markdown(method)}")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    (DOCS / "api.md").write_text(page(), encoding="utf-8")
