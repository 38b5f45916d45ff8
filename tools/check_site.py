"""Check the built site: its links, its formulas, and its examples as the copy button gives them."""

import argparse
import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from urllib.parse import unquote, urlsplit

import matplotlib.pyplot as plt
from bs4 import BeautifulSoup, Tag

from . import examples

NOT_COPIED = ".gp, .go"  # as copybutton_exclude in docs/conf.py
EXAMPLES = ".highlight-python, .highlight-pycon, .doctest, .highlight-console"
ENTRIES = "dl.py.function, dl.py.class, dl.py.exception, dl.py.method"
RAW_LATEX = re.compile(r"\\[A-Za-z]+|\$\$|\$[^\s$][^$\n]*\$|:math:")


def text_without(tag: Tag, selector: str) -> str:
    tag = copy(tag)
    for part in tag.select(selector):
        part.extract()
    return tag.get_text()


def broken_links(path: Path, html: str, anchors: dict[Path, set[str]]) -> Iterator[str]:
    for address in sorted(set(re.findall(r' (?:href|src)="(.*?)"', html))):
        parts = urlsplit(address)
        if parts.scheme:
            continue
        target = (path.parent / unquote(parts.path or path.name)).resolve()
        anchor = unquote(parts.fragment)
        if not target.exists() or (anchor and anchor not in anchors.get(target, ())):
            yield f"the link to {address} is broken"


def failed_examples(path: Path, page: Tag) -> Iterator[str]:
    """Run a guide's examples in order, and those of each API entry on their own."""
    sessions: dict[str, dict[str, object]] = {}
    without_data = set()
    unread = io.StringIO()
    for block in page.select(EXAMPLES):
        entry = block.find_parent("dl", class_="py")
        owner = entry.dt["id"] if entry else path.name
        names = sessions.setdefault(owner, {"__name__": "__main__"})
        code = text_without(block.pre, NOT_COPIED)
        if "load_dataset(" in code and not os.environ.get("IRON_PY_DATA"):
            without_data.add(owner)  # The examples that follow use the same data.
        need = "the real data" if owner in without_data else examples.lacking(code)
        if need:
            print(f"{owner}: skipped an example that needs {need}")
            continue
        try:
            if "highlight-console" in block["class"]:
                command = f'iron-py() {{ {shlex.quote(sys.executable)} -m iron_py "$@"; }}\n'
                subprocess.run(["bash", "-ec", command + code], check=True, capture_output=True)
            else:
                examples.type_at_prompt(code)
                with contextlib.redirect_stdout(unread), contextlib.redirect_stderr(unread):
                    exec(code, names)
        except Exception as error:
            yield f"an example of {owner} fails as copied, with {error!r}:\n{code}"
        plt.close("all")


def site_faults(site: Path) -> Iterator[str]:
    site = site.resolve()
    pages = {path: path.read_text("utf-8") for path in site.rglob("*.html")}
    anchors = {path: set(re.findall(r' id="(.*?)"', html)) for path, html in pages.items()}
    if not pages:
        yield f"{site} has no pages. Build it with: python -m sphinx docs {site}"
    for path, html in sorted(pages.items()):
        faults = list(broken_links(path, html, anchors))
        if "_modules" not in path.parts:  # Those pages are listings of the source.
            page = BeautifulSoup(html, "html.parser").article
            prose = text_without(page, "pre, code")
            faults += [f"{found} is raw LaTeX" for found in RAW_LATEX.findall(prose)]
            heads = [entry.dt for entry in page.select(ENTRIES)]
            faults += [f"{h['id']} has no source" for h in heads if not h.select(".viewcode-link")]
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                faults += failed_examples(path, page)
        yield from (f"{path.relative_to(site)}: {fault}" for fault in faults)


def wheel_faults(wheel: Path) -> Iterator[str]:
    with zipfile.ZipFile(wheel) as files:
        (name,) = (name for name in files.namelist() if name.endswith(".dist-info/METADATA"))
        description = files.read(name).decode().partition("\n\n")[2]
    if not description.startswith("# "):
        yield f"{name}: the description is not the README"
    for address in re.findall(r"\]\((?!https?://)([^)]*)\)", description):
        yield f"{name}: a package index cannot follow the link to {address}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--wheel", type=Path, help="also check this wheel's description")
    options = parser.parse_args()
    plt.switch_backend("agg")
    warnings.simplefilter("ignore")  # The tests judge warnings and output.
    with tempfile.TemporaryDirectory() as cache:
        if data := os.environ.get("IRON_PY_DATA"):
            shutil.copytree(Path(data, "sets"), Path(cache, "sets"), copy_function=shutil.copyfile)
            os.environ["IRON_PY_CACHE"] = str(Path(cache, "sets"))
        faults = list(site_faults(options.site))
    faults += wheel_faults(options.wheel) if options.wheel else []
    print("\n".join(faults) or "No faults.")
    sys.exit(bool(faults))
