"""Run the examples in the manual. As a command, it redraws the pictures that they save."""

import codeop
import contextlib
import doctest
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from .pages import DOCS

#: A fenced block's language and its text.
Block = tuple[str, str]

PICTURED = ("concepts", "tutorial", "forecast", "evaluation", "resampling")
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

#: The libraries that some examples use, and that iron_py does not need.
OPTIONAL = ("torch", "jax", "xgboost", "lightgbm", "optuna")


def blocks(page: Path, *languages: str) -> list[Block]:
    """A page's fenced blocks in these languages, also those that are indented in a list."""
    fenced = re.findall(r"^( *)```(\w+)\n(.*?)^\1```$", page.read_text("utf-8"), flags=re.M | re.S)
    return [(kind, textwrap.dedent(code)) for _, kind, code in fenced if kind in languages]


def copied(language: str, code: str) -> str:
    """What the copy button gives for a block of Python, which is no prompt and no output."""
    if language == "python":
        return code
    statements = re.findall(r"^>>> .*\n(?:\.\.\.(?: .*)?\n)*", code, flags=re.M)
    return re.sub(r"^(>>>|\.\.\.) ?", "", "".join(statements), flags=re.M)


def type_at_prompt(script: str) -> None:
    """Raise SyntaxError where Python's prompt would, if given these lines one by one."""
    statement = []
    for line in script.splitlines():
        statement.append(line)
        if codeop.compile_command("\n".join(statement)):
            statement = []
    if statement:
        raise SyntaxError(f"The prompt still waits for an empty line after: {statement[-1]}")


@cache
def has_iron(*others):
    loading = "; ".join(f"library({name})" for name in ("IRon", "jsonlite", *others))
    probe = ["Rscript", "-e", loading]
    return shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode


def lacking(code: str) -> str | None:
    """What an example needs that this machine may rightly lack."""
    for library in OPTIONAL:
        is_used = re.search(rf"\b(import|from) {library}\b|(?<![\w.]){library}\.\w", code)
        if is_used and not find_spec(library):
            return library
    if re.search(r"iron-py verify|\bverify\(", code) and not has_iron():
        return "R with IRon"
    return None


def run_commands(session: str) -> None:
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$).*\n)*)", session, flags=re.M):
        program, *arguments = shlex.split(command)
        assert program == "iron-py", f"Only iron-py can be run. Put this in an sh block: {command}"
        printed = subprocess.check_output([sys.executable, "-m", "iron_py", *arguments], text=True)
        assert doctest.OutputChecker().check_output(shown or "...", printed, FLAGS), printed


def run(examples: list[Block]) -> dict[str, object]:
    """Run blocks in order, in one namespace. Output that a block shows must be what it prints."""
    names = {"__name__": "example"}
    for language, code in examples:
        if language == "python":
            exec(code, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
            runner = doctest.DocTestRunner(optionflags=FLAGS, verbose=False)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
        elif language == "r":
            subprocess.run(["Rscript", "-"], input=code, text=True, check=True)
        else:
            run_commands(code)
    return names


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for page in (DOCS.parent / "README.md", *(DOCS / f"{name}.md" for name in PICTURED)):
            run(blocks(page, "python", "pycon", "console"))
            for picture in re.findall(r"img/(.+?\.png)", page.read_text("utf-8")):
                shutil.copy(picture, DOCS / "img")
