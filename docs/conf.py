"""The manual as a site. Build it with `python -m sphinx -W docs site`."""

import ast
import inspect
import re
import textwrap
from itertools import groupby
from pathlib import Path
from pkgutil import resolve_name

from docutils import nodes
from latex2mathml.converter import convert
from PIL import Image
from sphinx import addnodes
from sphinx.domains.python import PythonDomain
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.inspect import stringify_signature
from sphinx.util.nodes import make_refnode

import iron_py

project = "iron_py"
release = iron_py.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "sphinx_copybutton",
]

html_theme = "furo"
html_title = f"iron_py {release}"
html_show_copyright = False
html_math_renderer = "mathml"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
copybutton_exclude = ".gp, .go"  # the classes that Pygments gives to prompts and to output

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

default_role = "code"
add_module_names = False
toc_object_entries_show_parents = "hide"
maximum_signature_line_length = 88
autodoc_default_options = {"members": True, "inherited-members": True}
autodoc_member_order = "groupwise"
autodoc_inherit_docstrings = False
autodoc_typehints = "none"  # typed_signature supplies them
napoleon_use_param = napoleon_use_rtype = napoleon_attr_annotations = False
napoleon_custom_sections = [("Attributes", "params_style")]

# The guide of each public name, or of a whole module. The API's summaries follow this order.
GUIDES = {
    "concepts": "phi_control phi sera ser tw_mse target_summary PhiControl SeraResult "
    "TargetSummary RelevanceWarning phi_plot plot.relevance",
    "evaluation": "evaluate skill compare sera_difference dominance alarms utility_scores utility "
    "loss_control Evaluation Comparison SeraDifference Dominance Alarms UtilityScores "
    "plot.ser_curves plot.alarms plot.utility_surface learn.utility_scorer",
    "recipes": "sera_weights learn",
    "large-data": "sera_loss SeraAccumulator dask",
    "definitions": "sera_r2 mae mse rmse corr bias variance eval_stats phi_extremes phi_range "
    "adjbox_stats boxplot_stats medcouple BoxStats",
    "resampling": "resample plot.resampling",
    "tutorial": "datasets plot.predictions",
    "study": "study",
    "from-r": "verify",
    "index": "citation",
}
GUIDE_OF = {f"iron_py.{name}": page for page, names in GUIDES.items() for name in names.split()}
# A picture shrinks no further than this, which keeps its 10-point labels over 8 pixels high.
LEAST_PIXELS_PER_INCH = 60
# Sphinx's search puts the entries of this priority after the others.
LOW_PRIORITY = 2


def written_types(item):
    """Annotations as the source spells them, without the names of their modules."""
    node = ast.parse(textwrap.dedent(inspect.getsource(item))).body[0]
    if isinstance(node, ast.ClassDef):
        found = {n.target.id: n.annotation for n in node.body if isinstance(n, ast.AnnAssign)}
        if init := [n for n in node.body if getattr(n, "name", "") == "__init__"]:
            found |= {n.arg: n.annotation for n in ast.walk(init[0].args) if type(n) is ast.arg}
    else:
        found = {n.arg: n.annotation for n in ast.walk(node.args) if type(n) is ast.arg}
        found["return"] = node.returns
    return {name: ast.unparse(hint) for name, hint in found.items() if hint}


def is_ours(item):
    return (getattr(getattr(item, "fget", item), "__module__", "") or "").startswith("iron_py")


def typed_signature(app, what, name, item, options, signature, returns):
    if what not in ("class", "function", "method"):
        return None
    types = {}
    for owner in filter(is_ours, item.__mro__[::-1] if what == "class" else [item]):
        types |= written_types(owner)
    shown = [
        p.replace(annotation=types.get(p.name, p.empty))
        for p in inspect.signature(item).parameters.values()
        if p.name != "self" and not p.name.startswith("_")
    ]
    return stringify_signature(inspect.Signature(shown)), types.get("return")


def skip_foreign(app, what, name, item, skip, options):
    """Leave out the methods that scikit-learn and Python add to our classes."""
    return skip or not is_ours(item)


def dollars_to_math(app, what, name, item, options, lines):
    """Let docstrings write formulas as the pages do."""

    def block(found):
        indent, formula = found[1], " ".join(found[2].split())
        return f"\n{indent}.. math:: {formula}\n"

    text = re.sub(r"^( *)\$\$(.+?)\$\$", block, "\n".join(lines), flags=re.M | re.S)
    lines[:] = re.sub(r"(?<![\w`])\$([^\s$][^$`]*)\$", r"\\ :math:`\1`\\ ", text).split("\n")


def guide_of(name):
    return GUIDE_OF.get(name) or GUIDE_OF[name.rpartition(".")[0]]


def add_guides(app, what, name, item, options, lines):
    """Give each entry a link to its guide, and each module a summary of its entries by guide."""
    if what in ("class", "exception", "function"):
        after_summary = [*lines, ""].index("")
        lines[after_summary:after_summary] = ["", f"Guide: :doc:`/{guide_of(name)}`"]
    elif what == "module":
        names = [f"{name}.{n}" for n in item.__all__ if n not in (options.exclude_members or ())]
        place = {listed: place for place, listed in enumerate(GUIDE_OF)}
        names.sort(key=lambda entry: place.get(entry, -1))
        for page, entries in groupby(names, guide_of):
            lines += ["", f"Explained in :doc:`/{page}`:", ""]
            for entry in entries:
                summary = inspect.getdoc(getattr(item, entry.rpartition(".")[2])).split("\n\n")[0]
                lines.append(f"- :py:obj:`~{entry}`: {' '.join(summary.split())}")
        lines += ["", ".. rubric:: Entries", ""]


def add_entries(app, page, source):
    """End each guide with links to the entries that it explains."""
    if page in GUIDES and page != "index":
        links = ", ".join(f"{{py:obj}}`{name} <iron_py.{name}>`" for name in GUIDES[page].split())
        source[0] += f"\n```{{seealso}}\nIn the API reference: {links}.\n```\n"


def ancestors(node):
    while node := node.parent:
        yield node


def link_names(app, tree, page):
    """Make a link of each public name that is set as code, such as `ip.evaluate(y, models)`."""
    known = app.env.domains.python_domain.objects
    modules = [name for name, entry in known.items() if entry.objtype == "module"]
    for code in list(tree.findall(nodes.literal)):
        found = re.fullmatch(r"(?:ip\.|iron_py\.)?([\w.]+)(\(.*)?", code.astext(), flags=re.S)
        above = list(ancestors(code))
        if not found or any(isinstance(n, nodes.reference | nodes.title) for n in above):
            continue
        name, heads = found[1], [n[0] for n in above if isinstance(n, addnodes.desc)]
        arguments = [p[0].astext() for h in heads for p in h.findall(addnodes.desc_parameter)]
        if name in arguments and not found[2]:
            continue
        entries = [entry for head in heads for entry in head["ids"]]
        scopes = [*entries, *(entry.rpartition(".")[0] for entry in entries), "iron_py"]
        # A plain word, such as `predictions` or `study`, seldom means a module or its function.
        if not (name.isalpha() and name.islower()):
            scopes += modules
        elif f"iron_py.{name}" in modules and name == code.astext():
            continue
        target = next((f"{s}.{name}" for s in scopes if f"{s}.{name}" in known), None)
        if target and target not in entries:
            there = known[target]
            link = make_refnode(app.builder, page, there.docname, there.node_id, code.deepcopy())
            code.replace_self(link)


def find_source(app, module):
    """Find the source of `phi` too, which is defined as `_phi`."""
    source = ModuleAnalyzer.for_module(module)
    source.find_tags()
    return source.code, {name.lstrip("_"): tag for name, tag in source.tags.items()} | source.tags


def find_inherited_source(app, tree):
    """Sphinx seeks a method in its entry's class, so name the class that defines it."""
    for head in tree.findall(addnodes.desc_signature):
        if head.parent["objtype"] == "method":
            method = resolve_name(f"{head['module']}:{head['fullname']}")
            head["module"] = method.__module__
            head["fullname"] = method.__qualname__


class DaskLast(PythonDomain):
    """Let a search give `iron_py.sera` before `iron_py.dask.sera`. Ties go by the alphabet."""

    def get_objects(self):
        for name, *details, priority in super().get_objects():
            yield name, *details, LOW_PRIORITY if name.startswith("iron_py.dask.") else priority


def drop_back_links(app, page, template, context, tree):
    """Sphinx's links from source to entry break where one file serves two public modules."""
    if page.startswith("_modules/"):
        context["body"] = re.sub(r'<a class="viewcode-back".*?</a>\n?', "", context["body"])


def keep_pictures_legible(app, tree, page):
    """Let a picture scroll where it would otherwise shrink too far."""
    for picture in list(tree.findall(nodes.image)):
        with Image.open(Path(app.srcdir, picture["uri"])) as file:
            least = round(file.width / file.info["dpi"][0] * LEAST_PIXELS_PER_INCH)
        opening = f'<span class="picture" style="--least: {least}px">'
        around = [nodes.raw(text=tag, format="html") for tag in (opening, "</span>")]
        picture.replace_self([around[0], picture.deepcopy(), around[1]])


def write_mathml(writer, node):
    """Browsers draw MathML themselves, so the site needs no network."""
    if isinstance(node, nodes.math_block):
        # Formulas that stand side by side go on separate lines where the page is narrow.
        parts = [convert(part, display="block") for part in node.astext().split(r"\qquad")]
        writer.body.append(f'<div class="formulas">{"".join(parts)}</div>')
    else:
        writer.body.append(convert(node.astext()))
    raise nodes.SkipNode


def setup(app):
    app.connect("autodoc-skip-member", skip_foreign)
    app.connect("autodoc-process-signature", typed_signature)
    app.connect("autodoc-process-docstring", dollars_to_math, priority=600)  # after napoleon
    app.connect("autodoc-process-docstring", add_guides, priority=550)
    app.connect("source-read", add_entries)
    app.connect("doctree-resolved", link_names)
    app.connect("doctree-resolved", keep_pictures_legible)
    app.connect("viewcode-find-source", find_source)
    app.connect("doctree-read", find_inherited_source, priority=400)  # before viewcode
    app.add_domain(DaskLast, override=True)
    app.connect("html-page-context", drop_back_links)
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
