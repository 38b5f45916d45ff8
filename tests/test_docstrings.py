"""Every public name is documented in full, with examples that can be pasted."""

import doctest
import inspect
import re
from importlib import import_module

import pytest

from tools import examples

MODULES = ["", ".dask", ".datasets", ".learn", ".plot", ".resample", ".study", ".verify"]


def public():
    """Each public function and class, and the public methods that the package gives a class."""
    for module in (import_module(f"iron_py{suffix}") for suffix in MODULES):
        for name in module.__all__:
            item = getattr(module, name)
            yield pytest.param(item, False, id=f"{module.__name__}.{name}")
            for member, method in inspect.getmembers(item, inspect.isroutine):
                if (
                    inspect.isclass(item)
                    and not member.startswith("_")
                    and (getattr(method, "__module__", None) or "").startswith("iron_py")
                ):
                    yield pytest.param(method, True, id=f"{module.__name__}.{name}.{member}")


@pytest.mark.parametrize(("item", "is_method"), list(public()))
def test_docstring_is_complete(item, is_method):
    _, *parts = re.split(r"\n(\w+)\n-{4,}\n", inspect.cleandoc(item.__doc__))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    is_class = inspect.isclass(item)
    is_result = is_class and "Parameters" not in sections

    if not (is_class and issubclass(item, Warning)):
        assert sections.keys() & ({"Attributes"} if is_class else {"Returns", "Yields"})
        listed = sections.get("Attributes" if is_result else "Parameters", "")
        terms = " ".join(re.findall(r"^\S.*", listed, re.MULTILINE))
        assert set(inspect.signature(item).parameters) - {"self"} <= set(re.findall(r"\w+", terms))
    assert is_method or is_result or "Examples" in sections

    # Unlike --doctest-modules, this lends an example none of its module's names.
    example = doctest.DocTestParser().get_doctest(sections.get("Examples", ""), {}, "", None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example, out=print).failed


@pytest.mark.parametrize(("item", "is_method"), list(public()))
def test_copied_examples_compile_at_the_prompt_and_as_a_script(item, is_method):
    for paragraph in inspect.getdoc(item).split("\n\n"):
        script = examples.copied("pycon", f"{paragraph}\n")
        examples.type_at_prompt(script)
        compile(script, item.__name__, "exec")
