"""The real R, in a process of its own, so that it shares no library with Python's."""

import atexit
import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np

from .._base.types import Floats
from .tolerances import floats

_INSTALL = {
    "R": "Install R from https://cran.r-project.org (or: conda install -c conda-forge r-base), "
    "and put Rscript on PATH or set R_HOME.",
    "IRon": 'In R, run: install.packages("IRon")',
    "UBL": 'In R, run: install.packages("UBL")',
    "uba": "Install it in R from the GitHub repository rpribeiro/uba.",
}
#: R's NA is the NaN with these low bits.
NA = np.array(0x7FF80000000007A2).view(float)
_DONE = "iron_py: done"
_TEXT, _LIST = 0, 1
_ONE_AT_A_TIME = Lock()


class MissingError(OSError):
    def __init__(self, *names: str) -> None:
        super().__init__("\n".join(f"{name} is missing. {_INSTALL[name]}" for name in names))


class RError(ValueError):
    """What R said when it failed."""


def run(expression: str, /, **variables: Any) -> Any:
    """The value of an R expression: a string, an array, or a dict for anything with names.

    `variables` are arrays, scalars, or values as the conformance fixtures encode them.
    """
    vectors: list[Floats] = []
    request = f"with({_source({'list': variables}, vectors)}, {{\n{expression}\n}})"
    with _ONE_AT_A_TIME:
        process, folder = _server(os.getpid())
        (folder / "request.R").write_text(request, encoding="ascii")
        np.concatenate([np.empty(0), *vectors]).tofile(folder / "doubles")
        try:
            _wait_for(process)
        except BaseException:
            # R is ended, or the next request would receive the answer to this interrupted one.
            process.kill()
            _server.cache_clear()
            version.cache_clear()
            raise
        answer, _ = _decoded(np.fromfile(folder / "answer"), 0)
    if "error" in answer:
        raise RError(answer["error"])
    return answer["value"]


@cache
def version(package: str) -> str | None:
    """The version of "R" or of a package, which is then loaded; None if it is absent."""
    if package == "R":
        return run("as.character(getRversion())")
    # If attached, these two would mask IRon's phi and phi.control.
    load = "requireNamespace" if package in ("UBL", "uba") else "require"
    if not run(f"isTRUE(suppressMessages({load}('{package}', quietly = TRUE)))")[0]:
        return None
    if package == "IRon":
        version("robustbase")
        version("scam")  # sera(pl = TRUE) fails unless it is attached
    return run(f"packageDescription('{package}')$Version")


def versions() -> dict[str, str | None]:
    return {name: version(name) for name in ("R", "IRon", "robustbase", "UBL", "uba")}


def require(*packages: str) -> None:
    if missing := [name for name in packages if version(name) is None]:
        raise MissingError(*missing)


@cache
def is_fused() -> bool:
    """Whether IRon was compiled to fuse multiplications with additions, as on Apple silicon.

    Its phi is compared with the same cubic in R's own arithmetic, so iron_py plays no part.
    """
    probe = """
        ph <- IRon::phi.control(0, method = "range", control.pts = rbind(c(0, 0, 0), c(7, 1, 0)))
        s <- 7 * sqrt(1:999 / 1000)
        any(IRon::phi(s, ph) != s * (s * (3 * (1 / 7) / 7 + s * (-2 * (1 / 7) / 49))))
    """
    return version("IRon") is not None and bool(run(probe)[0])


@cache
def _server(owner: int) -> tuple["subprocess.Popen[str]", Path]:
    """R, and the folder of the files that it exchanges. A forked process starts its own."""
    home = os.environ.get("R_HOME")
    rscript = (home and shutil.which("Rscript", path=Path(home, "bin"))) or shutil.which("Rscript")
    if not rscript:
        raise MissingError("R")
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    process = subprocess.Popen(
        [rscript, str(Path(__file__).with_name("server.R")), folder.name],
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
    print(_DONE, file=process.stdin, flush=True)
    said = []
    for line in process.stdout or ():
        if line.strip() == _DONE:
            return
        said.append(line)
    raise OSError(f"R stopped. Check that Rscript runs. Its last words: {''.join(said[-5:])}")


def _source(value: Any, vectors: list[Floats]) -> str:
    """R source for a value. Its numbers are appended to `vectors`, to keep every bit."""
    match value:
        case None | bool():
            return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
        case str():
            return json.dumps(value)
        case {"list": items}:
            pairs = (f"{json.dumps(key)} = {_source(item, vectors)}" for key, item in items.items())
            return f"list({', '.join(pairs)})"
        case {"frame": columns}:
            return f"as.data.frame({_source({'list': columns}, vectors)})"
        case {"matrix": rows}:
            cells = _source([cell for row in rows for cell in row], vectors)
            return f"matrix({cells}, nrow = {len(rows)}, byrow = TRUE)"
        case {"factor": labels}:
            return f"factor({_source(labels, vectors)})"
        case {"text": words}:
            return f"c({', '.join(map(json.dumps, words))})"
        case {"formula": text}:
            return f"as.formula({json.dumps(text)})"
    numbers = floats(value)
    if isinstance(value, list) and "NA" in value:
        numbers[[item == "NA" for item in value]] = NA
    vectors.append(numbers)
    return f".doubles({sum(map(len, vectors[:-1]))}, {len(numbers)})"


def _decoded(flat: Floats, at: int) -> tuple[Any, int]:
    """The value that server.R wrote from position `at`, and the position after it."""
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
