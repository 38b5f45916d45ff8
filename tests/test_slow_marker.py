"""Which tests a command runs. If `--slow` stopped working, CI would pass on fewer tests."""

import pytest

pytest_plugins = ["pytester"]

TESTS = """
import pytest

def test_quick():
    pass

@pytest.mark.slow
@pytest.mark.parametrize("n", [1, 2])
def test_long(n):
    pass
"""
LONG = ["test_long[1]", "test_long[2]"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], ["test_quick"]),
        (["test_a.py"], ["test_quick"]),
        (["--slow"], ["test_quick", *LONG]),
        (["-m", "slow"], LONG),
        (["-k", "long"], LONG),
        (["test_a.py::test_long"], LONG),
        (["test_a.py::test_long[2]"], ["test_long[2]"]),
    ],
)
def test_slow_tests_run_only_when_asked_for(arguments, expected, pytester, root, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makeini("[pytest]\nmarkers = slow")
    pytester.makeconftest((root / "tests" / "conftest.py").read_text("utf-8"))
    pytester.makepyfile(test_a=TESTS)
    passed, _, _ = pytester.inline_run(*arguments).listoutcomes()
    assert sorted(report.head_line for report in passed) == sorted(expected)
