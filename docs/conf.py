"""The manual as a site. Build it with `python -m sphinx -W docs site`."""

import ast
import inspect
import re
import textwrap

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.util.inspect import stringify_signature

import iron_py

project = "iron_py"
release = iron_py.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_title = f"iron_py {release}"
html_show_copyright = False
html_math_renderer = "mathml"
html_static_path = ["site.css"]
html_css_files = ["site.css"]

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


def written_types(item):
    """Annotations as the source spells them, since at run time an alias is only a long union."""
    node = ast.parse(textwrap.dedent(inspect.getsource(item))).body[0]
    if isinstance(node, ast.ClassDef):
        found = {n.target.id: n.annotation for n in node.body if isinstance(n, ast.AnnAssign)}
        if init := [n for n in node.body if getattr(n, "name", "") == "__init__"]:
            found |= {n.arg: n.annotation for n in ast.walk(init[0].args) if type(n) is ast.arg}
    else:
        found = {n.arg: n.annotation for n in ast.walk(node.args) if type(n) is ast.arg}
        found["return"] = node.returns
    return {name: ast.unparse(hint).strip("'") for name, hint in found.items() if hint}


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


def write_mathml(writer, node):
    """Browsers draw MathML themselves, so the site needs no network."""
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    writer.body.append(convert(node.astext(), display=display))
    raise nodes.SkipNode


def setup(app):
    app.connect("autodoc-skip-member", skip_foreign)
    app.connect("autodoc-process-signature", typed_signature)
    app.connect("autodoc-process-docstring", dollars_to_math, priority=600)  # after napoleon
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
