"""Pickles that outlive any move of a private file."""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Public(NamedTuple):
    """Stands for the class `iron_py.<name>` in `__reduce__`, and is stored as that path."""

    name: str

    def __call__(self, *args: Any) -> Any:
        return resolve_name(f"iron_py:{self.name}")(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (f"iron_py:{self.name}",)
