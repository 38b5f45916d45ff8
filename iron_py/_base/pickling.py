"""Pickles that outlive any move of a private file."""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Public(NamedTuple):
    """A stand-in for the class `iron_py.<name>`, for that class's `__reduce__` to return.

    Pickle would store the class itself under the private module that defines it. It stores this
    stand-in as an instruction to look up the public name.
    """

    name: str

    def __call__(self, *args: Any) -> Any:
        return resolve_name(f"iron_py:{self.name}")(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (f"iron_py:{self.name}",)
