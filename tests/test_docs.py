import re
import shutil
import subprocess
from functools import cache

import pytest

import iron_py
from tools import api_page, examples
from tools.pages import DOCS

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
PYTHON = ("python", "pycon", "console")
RUNNABLE = [page for page in PAGES if examples.blocks(page, *PYTHON) and page.name != "recipes.md"]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def use_real_data(page, request):
    """Fill a cache from the real data's folder, so that examples need no download."""
    if "load_dataset(" in "".join(code for _, code in examples.blocks(page, *PYTHON)):
        shutil.copytree(
            request.getfixturevalue("real_folder") / "sets", "cache", copy_function=shutil.copyfile
        )
        request.getfixturevalue("monkeypatch").setenv("IRON_PY_CACHE", "cache")


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_examples(page, request):
    use_real_data(page, request)
    examples.run(examples.blocks(page, *PYTHON))


@pytest.mark.parametrize("library", ["sklearn", "xgboost", "lightgbm", "optuna", "torch"])
def test_recipe(library):
    pytest.importorskip(library)
    setup, *recipes = examples.blocks(DOCS / "recipes.md", "python")
    (recipe,) = (block for block in recipes if f"import {library}" in block[1])
    assert "assert " in recipe[1]
    examples.run([setup, recipe])


@cache
def has_iron():
    probe = ["Rscript", "-e", "library(IRon); library(jsonlite)"]
    return shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode


def test_controls_move_to_r_and_back():
    if not has_iron():
        pytest.skip("R with IRon and jsonlite is absent")
    exchange = [b for b in examples.blocks(DOCS / "from-r.md", "python", "r") if ".json" in b[1]]
    saved = 'json.loads(Path("control.json").read_text())'
    back = f"assert ip.PhiControl.from_dict({saved}) == ip.phi_control(y)"
    examples.run(
        [("python", "import iron_py as ip"), *exchange[:2], ("python", back), *exchange[2:]]
    )


def test_api_page_is_current():
    assert (DOCS / "api.md").read_text("utf-8") == api_page.page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_measured_sections_are_there(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    assert not re.search(r"<!-- (?!end)\w+ -->\s*<!-- end", text)


def test_one_version(root):
    assert f"version: {iron_py.__version__}" in (root / "CITATION.cff").read_text("utf-8")
    assert f"## {iron_py.__version__}" in (root / "CHANGELOG.md").read_text("utf-8")
