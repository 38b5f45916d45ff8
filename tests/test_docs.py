import doctest
import inspect
import re
import shutil
import zipfile
from importlib import import_module
from itertools import pairwise
from pkgutil import resolve_name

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
RECIPES |= dict.fromkeys(["torch", "jax"], "large-data.md")
RUNNABLE = [page for page in PAGES if examples.blocks(page, *PYTHON)]

#: The guides and recipes that take a second or more.
SLOW = {"command-line.md", "forecast.md", "from-r.md", "large-data.md", "recipes.md"}
SLOW |= {"resampling.md", "study.md", "tutorial.md"}
SLOW |= {"FrozenEstimator", "jax", "optuna", "torch"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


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
    use_real_data(page, request)
    blocks = examples.blocks(page, *PYTHON)
    examples.run([(language, code) for language, code in blocks if not examples.lacking(code)])
    if absent := {examples.lacking(code) for _, code in blocks} - {None}:
        pytest.skip(f"the page passed, apart from the blocks that need {', '.join(sorted(absent))}")


def scripts(page):
    return [examples.copied(*block) for block in examples.blocks(page, "python", "pycon")]


@each_page
def test_copied_examples_compile_at_the_prompt_and_as_a_script(page):
    for script in scripts(page):
        examples.type_at_prompt(script)
        compile(script, page.name, "exec")


@pytest.mark.parametrize(
    "script",
    [
        "for x in y:\n    f(x)\ng()\n",
        "def f():\n    g()\n\n    h()\n\n",
        "for x in y:\n    f(x)\n",
    ],
)
def test_the_prompt_needs_an_empty_line_after_a_compound_statement_and_none_inside(script):
    examples.type_at_prompt(script.replace("\n\n", "\n").replace("\ng()", "") + "\n")
    with pytest.raises(SyntaxError):
        examples.type_at_prompt(script)


def test_what_is_copied_has_no_prompt_and_no_output():
    session = ">>> for x in y:\n...     print(x)\n...\n1\n...\n9\n>>> z = 1\n"
    assert examples.copied("pycon", session) == "for x in y:\n    print(x)\n\nz = 1\n"


@each_page
def test_shown_output_is_checked_and_a_script_prints_it_too(page):
    assert not examples.blocks(page, "text"), "Show output in a pycon or console block."
    for _, session in examples.blocks(page, "pycon"):
        for example in doctest.DocTestParser().get_examples(session):
            if example.want and not example.exc_msg:
                assert re.search(r"^ *print\(", example.source, flags=re.M), example.source


@each_page
def test_shell_blocks_have_no_comments(page):
    """At its prompt, zsh takes a comment as further arguments."""
    for language, code in examples.blocks(page, "sh", "bash", "shell", "console"):
        commands = re.findall(r"^\$ (.*)" if language == "console" else r".+", code, flags=re.M)
        assert not [command for command in commands if re.search(r"(^|\s)#", command)]


def run_recipe(library, change):
    """Run a page's first block, with `change` made to its data, and then the library's blocks.

    They run as a script, since other data need not give the output that is shown.
    """
    pytest.importorskip("sklearn" if library == "FrozenEstimator" else library)
    setup, *recipes = scripts(DOCS / RECIPES[library])
    recipe = "".join(script for script in recipes if f"import {library}" in script)
    assert setup.count("\nX_train, ") == 1
    changed = setup.replace("\nX_train, ", f"\n{change}\nX_train, ")
    return examples.run([("python", changed + recipe)])


@pytest.mark.parametrize("library", [named(library, library) for library in RECIPES])
def test_recipes_learn_at_any_scale_and_notice_when_they_do_not(library):
    for scale in (1, 1e-5, 1e9):
        names = run_recipe(library, f"y = {scale} * y")
        assert iron_py.sera_r2(names["y_valid"], names["preds"], ph=names["ph"]) > 0.5
    with pytest.raises(AssertionError):
        run_recipe(library, "X = 0 * X")


@pytest.mark.slow
def test_the_recipes_run_in_order_and_the_claims_model_has_the_right_total(capsys):
    # The boosters and Optuna are optional, and have their own test above.
    optional = re.compile(r"import (xgboost|lightgbm|optuna)")
    wanted = [script for script in scripts(DOCS / "recipes.md") if not optional.search(script)]
    names = examples.run([("python", script) for script in wanted])
    assert "told apart" in " ".join(capsys.readouterr().out.split())
    assert names["expected"].sum() == pytest.approx(names["coming"].sum(), rel=0.05)


def test_the_torch_recipe_keeps_its_weights_for_column_targets():
    flat, column = (run_recipe("torch", change)["preds"] for change in ("pass", "y = y[:, None]"))
    assert flat.equal(column)


@pytest.mark.slow
def test_controls_move_to_r_and_back():
    if not has_iron():
        pytest.skip("R with IRon and jsonlite is absent")
    blocks = examples.blocks(DOCS / "from-r.md", "python", "pycon", "r")
    exchange = [block for block in blocks if "control.json" in block[1]]
    saved = 'json.loads(Path("control.json").read_text())'
    back = f"assert ip.PhiControl.from_dict({saved}) == ip.phi_control(y)"
    examples.run(
        [("python", "import iron_py as ip"), *exchange[:2], ("python", back), *exchange[2:]]
    )


@pytest.mark.slow
@pytest.mark.parametrize("package", ["IRon", "uba"])
def test_r_examples_give_the_numbers_that_python_does(package):
    pairs = pairwise(examples.blocks(DOCS / "from-r.md", "r", "pycon"))
    r, (_, python) = next(pair for pair in pairs if pair[0][0] == "r" and package in pair[0][1])
    assert f"== {python.split()[-1]})" in r[1]
    if not has_iron(package):
        pytest.skip(f"R with {package} and jsonlite is absent")
    examples.run([r])


@pytest.mark.parametrize("name", MODULES)
def test_each_module_has_a_reference_page(name):
    page = DOCS / "api" / f"{name.split('.')[-1]}.md"
    assert f".. automodule:: {name}\n" in page.read_text("utf-8")


def anchors(page):
    """The anchors that GitHub and the site give to a page's headings."""
    prose = re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, flags=re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, DOCS / "api" / "index.md", DOCS.parent / "CHANGELOG.md"],
    ids=lambda page: page.relative_to(DOCS.parent).as_posix(),
)
def test_links_and_measured_sections_are_there(page):
    text = page.read_text("utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor.startswith("iron_py."):  # The site leads these to the API reference.
            assert callable(resolve_name(anchor))
        elif anchor:
            assert anchor in anchors(target), f"{file}#{anchor}"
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


def entry(body, source='<span class="viewcode-link"></span>', kind="function"):
    return f'<dl class="py {kind}"><dt id="f">{source}</dt><dd>{body}</dd></dl>'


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
        (example("if 1:\n    x = 1\nx = 2\n"), "SyntaxError"),
        (entry("", source=""), "source"),
        (entry(entry("", source="", kind="method"), kind="class"), "source"),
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
