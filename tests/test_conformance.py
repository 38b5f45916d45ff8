"""Replays what R gave. Only the comparison of the two transports needs R."""

import inspect
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import jsonschema
import numpy as np
import pytest

import iron_py
from conformance import fixtures, golden, real_data, ubl
from conformance.functions import FUNCTIONS, python_name
from conformance.tolerances import TOLERANCES, agree
from conformance.values import encode
from iron_py.resample import _rows
from iron_py.verify.tolerances import floats

CASES = fixtures.resolved()
BY_ID = {case["id"]: case for case in CASES}
MANIFEST = fixtures.read("manifest.json")
SCHEMA = json.loads((fixtures.FOLDER / "schema.json").read_text())
#: Sends every request of the harness both ways, for a fifth of the cases that R can replay.
BOTH_TRANSPORTS = """
from conformance import embedded
embedded.start()
import os
from conformance import bridge, fixtures, live, ubl
from conformance.functions import FUNCTIONS

r, embedded_r, sent = bridge.r, bridge.r.transport, []
assert r.run("Sys.getpid()") == os.getpid() != bridge.rscript.run("Sys.getpid()")

def both(request, doubles):
    sent.append(request)
    answer = embedded_r(request, doubles)
    assert answer.tobytes() == bridge.rscript.transport(request, doubles).tobytes(), request
    return answer

r.transport = both
edges = ["NA", "NaN", "-Inf", 5e-324, 0.1, 1.7976931348623157e308]
assert live.evaluate("list(x = x, w = w)", {"x": edges, "w": "\\xe9"}) == {"x": edges, "w": "\\xe9"}
assert live.evaluate("is.nan(x)", {"x": edges[:2]}) == [0, 1]
assert "error" in live.call("boxplot.stats", {"x": [], "coef": -1})
for case in fixtures.resolved()[::5]:
    name = case["function"]
    if name in FUNCTIONS and r.version(FUNCTIONS[name][0]):
        live.call(name, case["args"])
    elif name in ("util", "neighbours") and all(map(r.version, ubl.PACKAGES[name])):
        ubl.call(name, case["args"])
print(len(sent))
"""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    assert fixtures.faults(case) == []


def test_fixtures_hold_what_is_declared():
    assert golden.out_of_date() == []
    assert MANIFEST["tolerances"] == {name: t._asdict() for name, t in TOLERANCES.items()}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is absent")
@pytest.mark.skipif(not find_spec("rpy2"), reason="rpy2 is absent")
def test_rpy2_and_rscript_give_the_same_bits(root):
    # R cannot be unloaded and must load before NumPy, so it gets a fresh Python.
    done = subprocess.run([sys.executable, "-c", BOTH_TRANSPORTS], cwd=root, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert int(done.stdout.split()[-1]) > 30


def test_fixtures_follow_their_schema_and_stay_small():
    validator = jsonschema.Draft202012Validator(SCHEMA)
    for name in ["manifest.json", "data.json", "published.json", *MANIFEST["files"]]:
        validator.validate(fixtures.read(name))
    assert sum(path.stat().st_size for path in fixtures.FOLDER.rglob("*.json")) < 3_000_000


def test_cases_cover_every_argument_and_difference():
    assert len({case["id"] for case in CASES}) == len(CASES) >= 500
    for name in TOLERANCES.keys() - ubl.PACKAGES.keys():
        used = {python_name(a) for case in CASES if case["function"] == name for a in case["args"]}
        assert used >= set(_positional(name))
    really_differ = {
        case["difference"]
        for case in CASES
        if "ours" in case and not agree(case["function"], case["args"], case["ours"], case["iron"])
    }
    assert really_differ == set(SCHEMA["$defs"]["case"]["properties"]["difference"]["enum"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("identifier", "changed"),
    [
        ("rows/many/GaussNoiseRegress", {"pert": 0.12}),
        ("rows/mixed/GaussNoiseRegress", {"pert": 0.08}),
        ("rows/numeric/SMOGNRegress", {"pert": 0.1}),
        ("rows/mixed/SMOGNRegress", {"pert": 0.1}),
        ("rows/many/SmoteRegress", {"k": 3}),
        ("rows/mixed/SmoteRegress", {"k": 3}),
        ("rows/options/SMOGNRegress", {"k": 4}),
        ("rows/under-replacing", {"repl": False}),
        ("rows/options/WERCSRegress", {"U": 0.7}),
    ],
)
def test_distributions_catch_a_changed_option(identifier, changed):
    case = BY_ID[identifier]
    assert fixtures.faults(case | {"args": case["args"] | changed})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "identifier"),
    [
        ("rng.random(len(seeds))", "rng.random(len(seeds)) ** 3", "rows/options/SmoteRegress"),
        ("t[:, None] *", "rng.random(start.shape) *", "rows/numeric/SmoteRegress"),
        ("+ share *", "+ (1 - share) *", "rows/numeric/SmoteRegress"),
        ("np.where(crossed,", "np.where(crossed & False,", "rows/mixed/SmoteRegress"),
    ],
)
def test_distributions_catch_a_changed_interpolation(right, wrong, identifier, monkeypatch):
    source, changed = inspect.getsource(_rows.interpolated), dict(vars(_rows))
    assert source.count(right) == 1
    exec(source.replace(right, wrong), changed)
    monkeypatch.setattr(_rows.interpolated, "__code__", changed["interpolated"].__code__)
    assert fixtures.faults(BY_ID[identifier])


def _positional(name):
    parameters = inspect.signature(getattr(iron_py, FUNCTIONS[name][1])).parameters
    return {n: p.default for n, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_signature_is_rs(name):
    words = {"NULL": None, "TRUE": True, "FALSE": False, "": inspect.Parameter.empty}
    # R's first choice is the default, and a default that depends on the data is None.
    words |= {"phiMethods": "extremes", 'c("both", "high", "low")': "both"}
    words |= {"(length(x) <= 100)": None}
    formals = {python_name(a): d for a, d in MANIFEST["formals"][name].items() if a != "..."}
    ours = _positional(name)
    if FUNCTIONS[name][0] != "IRon":  # their options for tuning and for output are not ported
        formals = dict(list(formals.items())[: len(ours)])
    wanted = {a: words[d] if d in words else json.loads(d) for a, d in formals.items()}
    if name == "phi.control":  # R tests missing() where Python has None
        wanted |= {"y": None, "phi_parms": None}
    assert list(ours.items()) == list(wanted.items())


def test_weights_give_irons_sera():
    checked = 0
    for case in CASES:
        args = case["args"]
        if case["id"].startswith(("sera/both/", "sera/high/")) and "difference" not in case:
            y, preds, ph = floats(args["trues"]), floats(args["preds"]), args["ph"]["list"]
            total = np.sum(iron_py.sera_weights(y, ph) * (y - preds) ** 2)
            assert agree("sera", args, {"value": encode(total)}, case["iron"]), case["id"]
            checked += 1
    assert checked > 70


@pytest.mark.parametrize("name", real_data.BENCHMARK_SETS)
def test_published_control_and_sera(name, real_folder):
    control, sera = real_data.distances(name)
    assert control <= TOLERANCES["phi.control"].limit
    assert sera <= TOLERANCES["sera"].limit


#: A file, code in it, a wrong version of that code, and the cases that must notice.
MUTATIONS = [
    ("_scores/sera.py", "step) > relevance", "step) >= relevance", "sera/"),
    (
        "_scores/sera.py",
        "clipped(k * step",
        "clipped(k / (1 / step)",
        "sera/on-thr",
    ),
    ("_scores/score.py", "relevance >= t", "relevance > t", "ser/"),
    ("_robust/boxplot.py", "x[: (n + 1) // 2]", "x[: max(1, n // 2)]", "boxplot.stats/"),
    ("_robust/medcouple.py", "(q + ties) - 1) // 2", "(q + ties)) // 2", "mc/"),
    ("_robust/medcouple.py", "<= _MOST_REFLECTED", "< _MOST_REFLECTED", "mc/"),
    ("_robust/order.py", ".item((n - 1) // 2)", ".item(n // 2)", "boxplot.stats/"),
    (
        "_scores/bumps.py",
        "count_reached(self.edges[1:-1], y)",
        "self.edges[1:-1].searchsorted(y)",
        "util/",
    ),
    ("_scores/bumps.py", "pieces[2, 1:] == 0", "pieces[2, 1:] < 9", "util/sloped"),
    (
        "resample/_sizes.py",
        "round(sum(sizes) / len(sizes))",
        "sum(sizes) // len(sizes)",
        "sizes/",
    ),
]


def test_every_mutation_still_finds_its_code(root):
    """The mutations themselves are slow, so this tells at once of one that an edit has outdated."""
    lost = [
        (file, right)
        for file, right, _, _ in MUTATIONS
        if (root / "iron_py" / file).read_text("utf-8").count(right) != 1
    ]
    assert lost == []


@pytest.mark.slow
@pytest.mark.parametrize(("file", "right", "wrong", "caught_by"), MUTATIONS)
def test_suite_catches_a_changed_convention(file, right, wrong, caught_by, root, tmp_path):
    for folder in ("iron_py", "conformance", "fixtures"):
        shutil.copytree(root / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc"))
    source = tmp_path / "iron_py" / file
    assert source.read_text("utf-8").count(right) == 1
    source.write_text(source.read_text("utf-8").replace(right, wrong), "utf-8")
    replay = (
        "from conformance.fixtures import *; "
        f"print(any(faults(c) for c in resolved() if c['id'].startswith({caught_by!r})))"
    )
    failed = subprocess.check_output([sys.executable, "-c", replay], cwd=tmp_path, text=True)
    assert failed.split() == ["True"]
