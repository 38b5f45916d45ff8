"""`python -m conformance verify`, on live IRon where there is one."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.fixture
def verify(root, tmp_path):
    def run(rows, *options, before="pass", env=None):
        (tmp_path / "t.csv").write_text("y,model\n" + "".join(f"{y},{y + 1}\n" for y in rows))
        script = f"{before}; import runpy; runpy.run_module('conformance', run_name='__main__')"
        line = [
            sys.executable,
            "-c",
            script,
            "verify",
            tmp_path / "t.csv",
            "--target",
            "y",
            *options,
        ]
        done = subprocess.run(line, cwd=root, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


def test_it_says_what_to_install(verify):
    bare = {name: value for name, value in os.environ.items() if name != "R_HOME"} | {"PATH": ""}
    assert verify([1], env=bare)[0] == 2
    assert "R is missing. Install R" in verify([1], env=bare)[1]
    no_rpy2 = "import sys; sys.modules['rpy2'] = None"
    assert "pip install rpy2" in verify([1], before=no_rpy2, env=bare | {"R_HOME": "R"})[1]
    no_iron = "import conformance.live as live; live.version = lambda name: None"
    assert 'install.packages("IRon")' in verify([1], before=no_iron)[1]


Y = [1, 2, 3, 4, 5, 7, 30]
BROKEN = "import iron_py._metrics.definition as d; d.trapezoid_weight = lambda j, s: j * s / 2"


@pytest.mark.skipif(not find_spec("rpy2"), reason="rpy2 is absent")
@pytest.mark.parametrize(
    ("rows", "options", "before", "status", "words"),
    [
        (Y, [], "pass", 0, "apply: none"),
        ([0, 0, 0, 0, 5], [], "pass", 0, "apply: median-marked-extreme"),
        ([1, 8, 11], ["--points=0:1,10:0,11:1"], "pass", 0, "apply: outside-unit-range"),
        ([0.4, 0.7, 0.1 * 7, 0.8], [], "pass", 0, "apply: medcouple-rounding"),
        (Y, [], BROKEN, 1, "DIFFER"),
        ([0, 0, 0, 0, 5], [], BROKEN, 1, "DIFFER"),
    ],
)
def test_listed_differences_pass_and_others_fail(rows, options, before, status, words, verify):
    found, printed = verify(rows, *options, before=before)
    if "is missing" in printed:
        pytest.skip(printed)
    assert (found, words in printed) == (status, True), printed
