"""The real R: requests and answers, and the Rscript process that carries them."""

import atexit
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np

from .._base.types import Floats

_INSTALL = {
    "R": "Install R from https://cran.r-project.org (or: conda install -c conda-forge r-base), "
    "and put Rscript on PATH or set R_HOME.",
    "IRon": 'In R, run: install.packages("IRon")',
    "UBL": 'In R, run: install.packages("UBL")',
    "uba": "Install it in R from the GitHub repository rpribeiro/uba.",
}
ANSWER = Path(__file__).with_name("answer.R")
_DONE = "iron_py: done"
_TEXT, _LIST = 0, 1
_ONE_AT_A_TIME = Lock()


class MissingError(OSError):
    def __init__(self, *names: str) -> None:
        super().__init__("\n".join(f"{name} is missing. {_INSTALL[name]}" for name in names))


class RError(ValueError):
    """What R said when it failed."""


class Session:
    """R behind a `transport`, which hands a request and its doubles to answer.R."""

    def __init__(self, transport: Callable[[str, Floats], Floats]) -> None:
        self.transport, self.version = transport, cache(self._load)
        self.is_fused = cache(self._is_fused)

    def run(self, expression: str, /, **variables: Any) -> Any:
        """The value of an R expression: a string, an array, or a dict for anything with names."""
        vectors: list[Floats] = []
        request = f"with({self.source({'list': variables}, vectors)}, {{\n{expression}\n}})\n"
        try:
            answer, _ = _decoded(self.transport(request, np.concatenate([[], *vectors])), 0)
        except BaseException:
            self.version.cache_clear()  # The next R will have to load its packages anew.
            raise
        if "error" in answer:
            raise RError(answer["error"])
        return answer["value"]

    def source(self, value: Any, vectors: list[Floats]) -> str:
        """R source for a value. Its numbers are appended to `vectors`, to keep every bit."""
        match value:
            case None | bool():
                return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
            case str():
                return json.dumps(value)
            case {"list": items}:
                pairs = (f"{json.dumps(k)} = {self.source(v, vectors)}" for k, v in items.items())
                return f"list({', '.join(pairs)})"
            case {"matrix": rows}:
                cells = self.source([cell for row in rows for cell in row], vectors)
                return f"matrix({cells}, nrow = {len(rows)}, byrow = TRUE)"
        vectors.append(np.asarray(value, float).ravel())
        return f".doubles({sum(map(len, vectors[:-1]))}, {len(vectors[-1])})"

    def versions(self) -> dict[str, str | None]:
        return {name: self.version(name) for name in ("R", "IRon", "robustbase", "UBL", "uba")}

    def require(self, *packages: str) -> None:
        if missing := [name for name in packages if self.version(name) is None]:
            raise MissingError(*missing)

    def _load(self, package: str) -> str | None:
        """The version of "R" or of a package, which is then loaded; None if it is absent."""
        if package == "R":
            return self.run("as.character(getRversion())")
        # If attached, these two would mask IRon's phi and phi.control.
        load = "requireNamespace" if package in ("UBL", "uba") else "require"
        if not self.run(f"isTRUE(suppressMessages({load}('{package}', quietly = TRUE)))")[0]:
            return None
        if package == "IRon":
            self.version("robustbase")
            self.version("scam")  # sera(pl = TRUE) fails unless it is attached
        return self.run(f"packageDescription('{package}')$Version")

    def _is_fused(self) -> bool:
        """Whether IRon was compiled to fuse multiplications with additions, as on Apple silicon.

        Its phi is compared with the same cubic in R's own arithmetic, so iron_py plays no part.
        """
        probe = """
            ph <- IRon::phi.control(0, method = "range", control.pts = cbind(c(0, 7), 0:1, 0))
            s <- 7 * sqrt(1:999 / 1000)
            any(IRon::phi(s, ph) != s * (s * (3 * (1 / 7) / 7 + s * (-2 * (1 / 7) / 49))))
        """
        return self.version("IRon") is not None and bool(self.run(probe)[0])


def through_rscript(request: str, doubles: Floats) -> Floats:
    """Ask an R that has a process of its own, and so shares no library with Python's."""
    with _ONE_AT_A_TIME:
        process, folder = _server(os.getpid())
        (folder / "request.R").write_text(request, encoding="ascii")
        doubles.tofile(folder / "doubles")
        try:
            _wait_for(process)
        except BaseException:
            # R is ended, or the next request would receive the answer to this interrupted one.
            process.kill()
            _server.cache_clear()
            raise
        return np.fromfile(folder / "answer")


@cache
def _server(owner: int) -> tuple["subprocess.Popen[str]", Path]:
    """R, and the folder of the files that it exchanges. A forked process starts its own."""
    home = os.environ.get("R_HOME")
    rscript = (home and shutil.which("Rscript", path=Path(home, "bin"))) or shutil.which("Rscript")
    if not rscript:
        raise MissingError("R")
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    process = subprocess.Popen(
        [rscript, ANSWER.with_name("server.R"), folder.name, ANSWER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"LANGUAGE": "en"},  # The fixtures store R's messages in English.
        encoding="utf-8",
        errors="replace",
    )
    atexit.register(folder.cleanup)
    atexit.register(process.communicate)
    return process, Path(folder.name)


def _wait_for(process: "subprocess.Popen[str]") -> None:
    with suppress(OSError):  # If R has died, its output ends, which is reported below.
        print(_DONE, file=process.stdin, flush=True)
    said = []
    for line in process.stdout or ():
        if line.strip() == _DONE:
            return
        said.append(line)
    raise OSError(
        f"R stopped with status {process.wait()}. Check that Rscript runs, and has enough memory. "
        f"Its last words: {''.join(said[-5:]).strip() or 'none'}"
    )


def _decoded(flat: Floats, at: int) -> tuple[Any, int]:
    """The value that answer.R wrote from position `at`, and the position after it."""
    if flat[at] == _TEXT:
        return _text(flat, at + 1)
    kind, length, named = flat[at : at + 3].astype(int).tolist()
    names, at = [], at + 3
    for _ in range(named):
        name, at = _text(flat, at)
        names.append(name)
    items: Any = []
    if kind == _LIST:
        for _ in range(length):
            item, at = _decoded(flat, at)
            items.append(item)
    else:
        items, at = flat[at : at + length], at + length
    return dict(zip(names, items, strict=True)) if names or kind == _LIST else items, at


def _text(flat: Floats, at: int) -> tuple[str, int]:
    end = at + 1 + int(flat[at])
    return "".join(map(chr, flat[at + 1 : end].astype(int).tolist())), end
