"""The real R: Python values go in as R source, and R's values come back as Python's."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from .._base.types import Floats
from ._answers import read_answer
from ._missing import MissingError
from ._rscript import ANSWER, through_rscript

__all__ = ["ANSWER", "MissingError", "RError", "Session", "r", "through_rscript"]

#: A report gives the versions of these.
_REPORTED = ("R", "IRon", "robustbase", "UBL", "uba")
#: These packages are loaded but not attached, as they would mask IRon's phi and phi.control.
_NOT_ATTACHED = ("UBL", "uba")
#: Whether IRon's phi differs from the same cubic in R's own arithmetic. iron_py plays no part.
_FUSION_PROBE = """
    ph <- IRon::phi.control(0, method = "range", control.pts = cbind(c(0, 7), 0:1, 0))
    s <- 7 * sqrt(1:999 / 1000)
    any(IRon::phi(s, ph) != s * (s * (3 * (1 / 7) / 7 + s * (-2 * (1 / 7) / 49))))
"""


class RError(ValueError):
    """What R said when it failed."""


class Session:
    """R behind a `transport`, which hands a request and its doubles to answer.R."""

    def __init__(self, transport: Callable[[str, Floats], Floats]) -> None:
        self.transport = transport
        # R is asked each of these questions only once.
        self.version = cache(self._load)
        self.is_fused = cache(self._is_fused)

    def run(self, expression: str, /, **variables: Any) -> Any:
        """The value of an R expression: a string, an array, or a dict for anything with names."""
        vectors: list[Floats] = []
        environment = self.source({"list": variables}, vectors)
        request = f"with({environment}, {{\n{expression}\n}})\n"
        doubles = np.concatenate(vectors) if vectors else np.empty(0)
        try:
            answer = read_answer(self.transport(request, doubles))
        except BaseException:
            # The next request starts another R, which will have to load its packages anew.
            self.version.cache_clear()
            raise
        if "error" in answer:
            raise RError(answer["error"])
        return answer["value"]

    def source(self, value: Any, vectors: list[Floats]) -> str:
        """R source for a value. Its numbers are appended to `vectors`, to keep every bit.

        A named list is given as `{"list": items}`, and a matrix as `{"matrix": rows}`.
        """
        match value:
            case None:
                return "NULL"
            case bool():
                return "TRUE" if value else "FALSE"
            case str():
                return json.dumps(value)
            case {"list": items}:
                pairs = []
                for name, item in items.items():
                    pairs.append(f"{json.dumps(name)} = {self.source(item, vectors)}")
                return f"list({', '.join(pairs)})"
            case {"matrix": rows}:
                cells = [cell for row in rows for cell in row]
                return f"matrix({self.source(cells, vectors)}, nrow = {len(rows)}, byrow = TRUE)"
        # R gets all the vectors end to end, and answer.R's `.doubles` cuts this one out.
        start = sum(len(earlier) for earlier in vectors)
        vector = np.asarray(value, float).ravel()
        vectors.append(vector)
        return f".doubles({start}, {len(vector)})"

    def versions(self) -> dict[str, str | None]:
        return {name: self.version(name) for name in _REPORTED}

    def require(self, *packages: str) -> None:
        """Load these packages, or say how to install those that are absent."""
        missing = [name for name in packages if self.version(name) is None]
        if missing:
            raise MissingError(*missing)

    def _load(self, package: str) -> str | None:
        """The version of "R" or of a package, which is then loaded; None if it is absent."""
        if package == "R":
            return self.run("as.character(getRversion())")
        load = "requireNamespace" if package in _NOT_ATTACHED else "require"
        is_loaded = self.run(f"isTRUE(suppressMessages({load}('{package}', quietly = TRUE)))")[0]
        if not is_loaded:
            return None
        if package == "IRon":
            self.version("robustbase")
            # IRon's sera(pl = TRUE) fails unless scam is attached.
            self.version("scam")
        return self.run(f"packageDescription('{package}')$Version")

    def _is_fused(self) -> bool:
        """Whether IRon was compiled to fuse multiplications with additions, as on Apple silicon."""
        if self.version("IRon") is None:
            return False
        return bool(self.run(_FUSION_PROBE)[0])


#: The session that `verify` uses. R starts at its first request.
r = Session(through_rscript)
