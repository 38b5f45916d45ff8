import inspect
import re
import shutil
import zipfile
from importlib import import_module

import pytest

import iron_py
from tools import examples
from tools.examples import has_iron
from tools.pages import DOCS

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
MODULES = ["iron_py", *(f"iron_py.{name}" for name in iron_py._MODULES)]
PYTHON = ("python", "pycon", "console")
RECIPES = dict.fromkeys(
    ["sklearn", "FrozenEstimator", "xgboost", "lightgbm", "optuna"], "recipes.md"
)
RECIPES |= dict.fromkeys(["torch", "jax"], "tensors.md")
RUNNABLE = [
    page for page in PAGES if examples.blocks(page, *PYTHON) and page.name not in RECIPES.values()
]

#: The guides and recipes that take a second or more.
SLOW = {"command-line.md", "forecast.md", "resampling.md", "study.md", "tutorial.md", "verify.md"}
SLOW |= {"FrozenEstimator", "jax", "optuna", "torch"}


def named(value, name):
    return pytest.param(value, id=name, marks=[pytest.mark.slow] if name in SLOW else [])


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


@pytest.mark.parametrize("page", [named(page, page.name) for page in RUNNABLE])
def test_examples(page, request):
    if page.name == "verify.md" and not has_iron():
        pytest.skip("R with IRon is absent")
    use_real_data(page, request)
    examples.run(examples.blocks(page, *PYTHON))


def run_recipe(library, change="pass"):
    """Run a page's first block, with `change` made to its data, and then the library's block."""
    pytest.importorskip("sklearn" if library == "FrozenEstimator" else library)
    (_, setup), *recipes = examples.blocks(DOCS / RECIPES[library], "python")
    recipe = "".join(code for _, code in recipes if f"import {library}" in code)
    assert setup.count("\nX_train, ") == 1
    names = {}
    exec(setup.replace("\nX_train, ", f"\n{change}\nX_train, ") + recipe, names)
    return names


@pytest.mark.parametrize("library", [named(library, library) for library in RECIPES])
def test_recipes_learn_at_any_scale_and_notice_when_they_do_not(library):
    for scale in (1, 1e-5, 1e9):
        names = run_recipe(library, f"y = {scale} * y")
        assert iron_py.sera_r2(names["y_valid"], names["preds"], ph=names["ph"]) > 0.5
    with pytest.raises(AssertionError):
        run_recipe(library, "X = 0 * X")


@pytest.mark.slow
def test_the_recipes_run_in_order_and_the_claims_model_has_the_right_total(capsys):
    names = {}
    for _, code in examples.blocks(DOCS / "recipes.md", "python"):
        # The boosters and Optuna are optional, and have their own test above.
        if not re.search(r"import (xgboost|lightgbm|optuna)", code):
            exec(code, names)
    assert "told apart" in " ".join(capsys.readouterr().out.split())
    assert names["expected"].sum() == pytest.approx(names["coming"].sum(), rel=0.05)


def test_the_torch_recipe_keeps_its_weights_for_column_targets():
    flat, column = (run_recipe("torch", change)["preds"] for change in ("pass", "y = y[:, None]"))
    assert flat.equal(column)


@pytest.mark.slow
def test_controls_move_to_r_and_back():
    if not has_iron():
        pytest.skip("R with IRon and jsonlite is absent")
    exchange = [b for b in examples.blocks(DOCS / "from-r.md", "python", "r") if ".json" in b[1]]
    saved = 'json.loads(Path("control.json").read_text())'
    back = f"assert ip.PhiControl.from_dict({saved}) == ip.phi_control(y)"
    examples.run(
        [("python", "import iron_py as ip"), *exchange[:2], ("python", back), *exchange[2:]]
    )


@pytest.mark.slow
@pytest.mark.parametrize(("place", "package"), [(0, "IRon"), (2, "uba")])
def test_r_examples_give_the_numbers_that_python_does(place, package):
    r, (_, python) = examples.blocks(DOCS / "from-r.md", "r", "pycon")[place : place + 2]
    assert f"== {python.split()[-1]})" in r[1]
    if not has_iron(package):
        pytest.skip(f"R with {package} and jsonlite is absent")
    examples.run([r])


@pytest.mark.parametrize("name", MODULES)
def test_each_module_has_a_reference_page(name):
    page = DOCS / "api" / f"{name.split('.')[-1]}.md"
    assert f".. automodule:: {name}\n" in page.read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_measured_sections_are_there(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    assert not re.search(r"<!-- (?!end)\w+ -->\s*<!-- end", text)


def test_one_version(root):
    assert f"version: {iron_py.__version__}" in (root / "CITATION.cff").read_text("utf-8")
    assert f"-{iron_py.__version__}-py3" in (DOCS / "index.md").read_text("utf-8")
    assert f"## {iron_py.__version__}" in (root / "CHANGELOG.md").read_text("utf-8")


@pytest.mark.parametrize("name", MODULES)
def test_public_names_show_their_source_and_no_others_show(name):
    module = import_module(name)
    assert set(dir(module)) - set(module.__all__) <= {*iron_py._MODULES, "__version__"}
    for public in module.__all__:
        assert re.search(rf"(def _?|class ){public}\b", inspect.getsource(getattr(module, public)))


@pytest.fixture
def check_site():
    pytest.importorskip("bs4")
    return import_module("tools.check_site")


def example(code):
    return f'<div class="highlight-pycon"><pre><span class="gp">>>> </span>{code}</pre></div>'


def entry(body, source='<span class="viewcode-link"></span>'):
    return f'<dl class="py function"><dt id="f">{source}</dt><dd>{body}</dd></dl>'


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ('<a href="other.html#there">', None),
        ('<a href="other.html#gone">', "other.html#gone"),
        ('<img src="gone.png">', "gone.png"),
        (r"<math><mo>\lceil</mo></math>", "lceil"),
        ("<p>Let $x_i$ be</p>", "$x_i$"),
        (r"<code>\theta</code>", None),
        (example('x = 1\n<span class="go">a b</span>') + example("x"), None),
        (example("x = 1\na b"), "SyntaxError"),
        (example("x = 1") + entry(example("x")), "NameError"),
        (entry("", source=""), "source"),
    ],
)
def test_the_site_check_finds_each_kind_of_fault(check_site, tmp_path, body, fault):
    (tmp_path / "other.html").write_text('<article id="there"></article>')
    (tmp_path / "page.html").write_text(f"<article>{body}</article>")
    found = list(check_site.site_faults(tmp_path))
    assert [fault in line for line in found] == ([True] if fault else [])


def test_the_wheel_check_finds_relative_links(check_site):
    with zipfile.ZipFile("a.whl", "w") as wheel:
        text = "Name: a\n\n# a\n[near](docs/a.md) and [far](https://example.org)"
        wheel.writestr("a.dist-info/METADATA", text)
    (fault,) = check_site.wheel_faults("a.whl")
    assert "docs/a.md" in fault
