"""Run the examples in the manual. As a command, it redraws the pictures that they save."""

import contextlib
import doctest
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from .pages import DOCS

PICTURED = ("method", "tutorial", "forecast", "evaluation", "resampling", "utility")


def blocks(page: Path, *languages: str) -> list[tuple[str, str]]:
    fenced = re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text("utf-8"), flags=re.M | re.S)
    return [(language, code) for language, code in fenced if language in languages]


@cache
def has_iron(*others):
    loading = "; ".join(f"library({name})" for name in ("IRon", "jsonlite", *others))
    probe = ["Rscript", "-e", loading]
    return shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode


def run(examples: list[tuple[str, str]]) -> None:
    """Run blocks in order, in one namespace. Output that a block shows must be what it prints."""
    names, flags = {"__name__": "example"}, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for language, code in examples:
        if language == "python":
            exec(code, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
            assert not doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False).failed
            names = test.globs
        elif language == "r":
            subprocess.run(["Rscript", "-"], input=code, text=True, check=True)
        else:
            for command, shown in re.findall(
                r"^\$ iron-py (.*)\n((?:(?!\$).*\n)*)", code, flags=re.M
            ):
                line = [sys.executable, "-m", "iron_py", *shlex.split(command)]
                printed = subprocess.check_output(line, text=True)
                assert doctest.OutputChecker().check_output(shown or "...", printed, flags), printed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for page in (DOCS.parent / "README.md", *(DOCS / f"{name}.md" for name in PICTURED)):
            run(blocks(page, "python", "pycon", "console"))
            for picture in re.findall(r"img/(.+?\.png)", page.read_text("utf-8")):
                shutil.copy(picture, DOCS / "img")
