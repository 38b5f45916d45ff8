"""The Rscript process that answers requests. It runs server.R, and the two exchange files."""

import atexit
import os
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple

import numpy as np

from .._base.types import Floats
from ._missing import MissingError

#: The R function that evaluates one request.
ANSWER = Path(__file__).with_name("answer.R")
_SERVER = Path(__file__).with_name("server.R")
#: Python sends this line when a request is ready, and R echoes it when the answer is.
_DONE = "iron_py: done"
#: If R stops, the error quotes so many of its last lines.
_LAST_LINES = 5
_ONE_AT_A_TIME = Lock()


class _Server(NamedTuple):
    """A running R, and the folder of the files that it exchanges."""

    process: subprocess.Popen[str]
    folder: Path


def through_rscript(request: str, doubles: Floats) -> Floats:
    """Ask an R that has a process of its own, and so shares no library with Python's."""
    with _ONE_AT_A_TIME:
        server = _server(os.getpid())
        (server.folder / "request.R").write_text(request, encoding="ascii")
        doubles.tofile(server.folder / "doubles")
        try:
            _signal_and_wait(server.process)
        except BaseException:
            # R is ended, or the next request would receive the answer to this interrupted one.
            server.process.kill()
            _server.cache_clear()
            raise
        return np.fromfile(server.folder / "answer")


@cache
def _server(owner: int) -> _Server:
    """Start R. The process id `owner` is the cache's key, so a forked process starts its own."""
    rscript = _find_rscript()
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    process = subprocess.Popen(
        [rscript, _SERVER, folder.name, ANSWER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # The fixtures store R's messages in English.
        env=os.environ | {"LANGUAGE": "en"},
        encoding="utf-8",
        errors="replace",
    )
    # These run in reverse: closing R's input ends it, and then its folder is removed.
    atexit.register(folder.cleanup)
    atexit.register(process.communicate)
    return _Server(process=process, folder=Path(folder.name))


def _find_rscript() -> str:
    """The Rscript under R_HOME, or else the one on PATH."""
    rscript = None
    home = os.environ.get("R_HOME")
    if home:
        rscript = shutil.which("Rscript", path=Path(home, "bin"))
    if rscript is None:
        rscript = shutil.which("Rscript")
    if rscript is None:
        raise MissingError("R")
    return rscript


def _signal_and_wait(process: subprocess.Popen[str]) -> None:
    """Tell R that a request is ready, and wait until it has written the answer."""
    # If R has died, its output ends too, which is reported below.
    with suppress(OSError):
        print(_DONE, file=process.stdin, flush=True)
    printed = []
    for line in process.stdout or ():
        if line.strip() == _DONE:
            return
        printed.append(line)
    last_words = "".join(printed[-_LAST_LINES:]).strip()
    raise OSError(
        f"R stopped with status {process.wait()}. Check that Rscript runs, and has enough memory. "
        f"Its last words: {last_words or 'none'}"
    )
