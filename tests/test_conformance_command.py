"""Picking cases in `python -m conformance`, on a few cases of its own and a stand-in for R."""

import io
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from conformance import __main__ as command
from conformance import declared, fixtures, golden
from conformance.progress import with_progress

CASES = """
- function: mc
  cases:
    first: {x: "@a"}
    last: {x: "@c"}
- function: mse
  cases:
    chained: {trues: "=mc/first", preds: "@c"}
"""
DATA = "a: [1, 2, 4]\nb: [8, 16]\nc: [32, 64]\n"


class Harness:
    """Folders of declarations and fixtures, and an R in which every function sums its arguments."""

    def __init__(self, folder):
        self.folder = folder
        self.installed = {"R": "4", "IRon": "1", "robustbase": "2", "UBL": "3", "uba": "5"}
        self.drift = 0
        self.calls = []

    def versions(self):
        return dict(self.installed)

    def version(self, package):
        return self.installed[package]

    def require(self, *packages):
        if not all(map(self.version, packages)):
            raise OSError(f"R lacks one of {packages}.")

    def is_fused(self):
        return False

    def call(self, function, args):
        self.calls.append(function)
        return {"value": [sum(map(sum, args.values())) + self.drift]}

    def declare(self, cases=CASES, data=DATA):
        (self.folder / "stages.yaml").write_text(cases)
        (self.folder / "data.yaml").write_text(data)

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.rglob("*.json")}


@pytest.fixture
def harness(tmp_path, monkeypatch):
    harness = Harness(tmp_path)
    for name in ("arguments", "differences", "ubl"):
        (tmp_path / f"{name}.yaml").write_text("[]")
    (tmp_path / "published.json").write_text('{"format_version": 1, "published": {}}')
    monkeypatch.delenv("IRON_PY_DATA", raising=False)
    monkeypatch.setattr(declared, "FOLDER", tmp_path)
    monkeypatch.setattr(fixtures, "FOLDER", tmp_path)
    monkeypatch.setattr(golden, "r", harness)
    monkeypatch.setattr(golden, "FUNCTIONS", {n: golden.FUNCTIONS[n] for n in ("mc", "mse", "mae")})
    monkeypatch.setattr(golden.live, "call", harness.call)
    monkeypatch.setattr(golden.live, "formals", lambda name: {})
    monkeypatch.setattr(command.embedded, "start", lambda: None)
    harness.declare()
    golden.generate()
    harness.calls.clear()
    yield harness
    fixtures.read.cache_clear()


@pytest.fixture
def run(harness, monkeypatch, capsys):
    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["conformance", *arguments])
        status = command.main()
        return status, "".join(capsys.readouterr())

    return run


def values():
    return {case["id"]: case["iron"]["value"] for case in fixtures.stored()}


@pytest.mark.parametrize(
    ("cases", "pattern", "calls"),
    [
        (CASES.replace("    last:", '    middle: {x: "@b"}\n    last:'), "mc/mid*", ["mc"]),
        (CASES.replace('preds: "@c"', 'preds: "@b"'), "mse/*", ["mse"]),
        (CASES.replace("last", "renamed"), "mc/[lr]*", ["mc"]),
        (CASES.replace('    last: {x: "@c"}\n', ""), "mc/last", []),
    ],
    ids=["added", "changed", "renamed", "removed"],
)
def test_generating_a_few_gives_the_bytes_of_generating_all(harness, run, cases, pattern, calls):
    before = harness.files()
    harness.declare(cases)
    assert run("generate", pattern)[0] == 0
    assert harness.calls == calls
    after = harness.files()
    assert after != before
    assert run("generate")[0] == 0
    assert harness.files() == after


def test_generating_a_few_leaves_the_others_though_r_and_their_yaml_have_changed(harness, run):
    before = harness.files()
    harness.drift = 0.5
    harness.installed |= {"UBL": None, "uba": None}
    harness.declare(CASES.replace("chained", "renamed"), DATA.replace("[1, 2, 4]", "[3]"))
    status, printed = run("generate", "mc/last")
    assert status == 0
    assert "Wrote 1 cases" in printed
    assert "Removed 0, and kept 2." in printed
    assert harness.files() == before | {"mc.json": before["mc.json"].replace(b"[96]", b"[96.5]")}


def test_a_picked_case_gets_the_fresh_result_of_another(harness, run):
    harness.drift = 0.5
    assert run("generate", "mse/*", "*/first")[0] == 0
    assert values() == {"mc/first": [7.5], "mc/last": [96], "mse/chained": [104]}


@pytest.mark.parametrize(
    ("cases", "data", "pattern", "message"),
    [
        (CASES, DATA.replace("4]", "5]", 1), "mc/first", "arguments of mse/chained. Pick"),
        (CASES, DATA.replace("64", "65"), "mse/*", "arguments of mc/last. Pick"),
        (CASES.replace("first:", "other:"), DATA, "mc/*", "arguments of mse/chained. Pick"),
        (CASES.replace("first", "other"), DATA, "mse/*", "mse/chained uses 'mc/other'"),
        (CASES.replace("@a", "@typo"), DATA, "mc/*", "mc/first uses 'typo'"),
        (CASES.replace("mse", "mae"), DATA, "mae/*", "does not list mae"),
        (CASES.replace("mse", "typo"), DATA, "typo/*", "In typo/chained, the function"),
        (
            CASES,
            DATA,
            "mc/frist",
            "No case matches 'mc/frist'. Give a whole id, such as 'mc/first'",
        ),
    ],
    ids=["result", "input", "gone", "unstored", "no-input", "new-function", "no-function", "no-id"],
)
def test_a_refused_run_writes_nothing(harness, run, cases, data, pattern, message):
    before = harness.files()
    harness.declare(cases, data)
    status, printed = run("generate", pattern)
    assert status == 2
    assert message in printed
    assert harness.files() == before


@pytest.mark.parametrize(("version", "message"), [("9", "IRon 1, and this is 9"), (None, "lacks")])
def test_a_few_cases_need_the_package_that_gave_the_others(harness, run, version, message):
    harness.installed["IRon"] = version
    status, printed = run("generate", "mse/*")
    assert status == 2
    assert message in printed
    assert harness.calls == []


def test_check_replays_and_judges_only_the_picked_cases(harness, run):
    harness.declare(data=DATA.replace("[1, 2, 4]", "[3]"))
    status, printed = run("check", "mse/*", "*/last")
    assert status == 0
    assert "Replayed 2 cases" in printed
    assert harness.calls == ["mc", "mse"]
    for patterns in ([], ["mc/first"]):
        status, printed = run("check", *patterns)
        assert status == 1
        assert "disagree on ['a']" in printed

    harness.drift = 0.5
    status, printed = run("check", "mse/*")
    assert status == 1
    assert "mse/chained: R now gives" in printed
    assert "1 disagreements" in printed


def test_check_passes_neither_a_mistyped_pattern_nor_a_case_that_is_not_stored(harness, run):
    assert run("check", "mc/*", "mse")[0] == 2
    harness.declare(CASES.replace("last", "new"))
    status, printed = run("check", "mc/new")
    assert status == 1
    assert "disagree on ['mc/new']" in printed


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_a_progress_bar(harness, is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    assert list(with_progress("ab", "Letters")) == ["a", "b"]
    golden.generate_picked(["mc/*"])
    golden.check()
    if is_terminal:
        for shown in ("Generating", "0/2", "Replaying", "0/3"):
            assert shown in stream.getvalue()
    else:
        assert stream.getvalue() == ""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is absent")
@pytest.mark.skipif(not find_spec("rpy2"), reason="rpy2 is absent")
def test_the_command_checks_one_case_on_live_r(root):
    arguments = [sys.executable, "-m", "conformance", "check", "boxplot.stats/default/seven"]
    done = subprocess.run(arguments, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Replayed 1 cases live" in done.stdout
