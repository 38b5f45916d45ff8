"""`verify`, on live R where there is one."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml

import iron_py as ip
from iron_py._relevance import hermite
from iron_py._scores import sera as definition
from iron_py._scores import utility
from iron_py.cli import main
from iron_py.resample import _sizes
from iron_py.verify import _iron, _report, verify
from iron_py.verify._ledger import Answers, Ledger
from iron_py.verify._rscript import _server
from iron_py.verify.r import r

Y = np.array([1, 2, 3, 4, 5, 7, 30.0])
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is absent")


@pytest.fixture
def iron():
    if not (shutil.which("Rscript") and r.version("IRon")):
        pytest.skip("R with IRon is absent")


def test_it_says_what_to_install(monkeypatch, capsys):
    bare = {name: value for name, value in os.environ.items() if name != "R_HOME"} | {"PATH": ""}
    line = [sys.executable, "-m", "iron_py", "verify", "--example"]
    done = subprocess.run(line, env=bare, capture_output=True, text=True)
    assert (done.returncode, "R is missing. Install R" in done.stderr) == (2, True)
    monkeypatch.setattr(r, "version", lambda name: None)
    assert main(["verify", "--example"]) == 2
    assert 'install.packages("IRon")' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("theirs", "excuse", "as_r", "ok"),
    [
        (0.5, None, None, True),
        (0.6, None, None, False),
        (0.6, "no-events", None, False),
        (0.6, None, 0.6, False),
        (0.6, "no-events", 0.6, True),
        (0.6, "no-events", 0.7, False),
    ],
)
def test_one_unexplained_difference_fails_the_verdict(theirs, excuse, as_r, ok):
    done = Ledger(fused=False)
    done.add("before", "sera", 2.0, 2.0)
    done.add("in doubt", "sera", theirs, 0.5, excuse=excuse, again=as_r and Answers(theirs, as_r))
    done.add("after", "sera", 3.0, 3.0)
    found = _report.Verification(done.stages, {}, [])
    assert found.ok is ok
    assert f"Other differences: {'none' if ok else 1}." in " ".join(repr(found).split())
    assert found.stages[1].rechecked == (f"{as_r / theirs - 1:.1e}" if excuse and as_r else "")


@needs_r
def test_every_bit_crosses_to_r_and_back(rng):
    x = np.r_[rng.normal(size=999) * 10.0 ** rng.integers(-300, 300, 999), 5e-324, -np.inf]
    found = r.run("cat('noise'); list(x = x, w = words)", x=x, words='é"\\')
    assert (found["x"].tobytes(), found["w"]) == (x.tobytes(), 'é"\\')
    with pytest.raises(ValueError, match="my fault"):
        r.run("stop('my fault')")


@needs_r
def test_r_starts_again_after_it_stops():
    with pytest.raises(OSError, match="R stopped"):
        r.run("quit()")
    assert r.run("x + 1", x=2) == 3


@needs_r
def test_r_dying_between_requests_is_an_error_that_says_so(capsys):
    r.version.cache_clear()
    process, _ = _server(os.getpid())
    process.kill()
    process.wait()
    assert main(["verify", "--example"]) == 2
    assert "R stopped with status" in capsys.readouterr().err
    assert r.run("x + 1", x=2) == 3


@pytest.mark.slow
@needs_r
@pytest.mark.parametrize(
    "profile", ["sink(tempfile()); sink(tempfile())", "cat(strrep('x', 1e6)); message('hello')"]
)
def test_a_profile_may_print_or_divert_output(profile, tmp_path):
    (tmp_path / "profile").write_text(f"{profile}; two <- 2\n")
    script = "from iron_py.verify.r import r; print(r.run('sink(tempfile()); two'))"
    env = os.environ | {"R_PROFILE_USER": str(tmp_path / "profile")}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, timeout=60)
    assert printed.split() == [b"[2.]"]


@pytest.mark.parametrize(
    ("metric", "theirs", "ours", "verdict"),
    [
        ("bias", 2.6e-31, 1e-33, "agree"),
        ("bias", 0, 1e-26, "DIFFER"),
        ("bias", 4, 4 + 1e-11, "DIFFER"),
        ("variance", 0, 1e-30, "agree"),
        ("variance", 0, 1e-26, "DIFFER"),
        ("corr", 1e-17, -1e-17, "agree"),
        ("corr", 0, 1e-13, "DIFFER"),
        ("corr", np.nan, 0, "DIFFER"),
        ("mse", 0, 1e-30, "DIFFER"),
    ],
)
def test_a_sum_that_cancels_is_allowed_its_rounding_and_no_more(metric, theirs, ours, verdict):
    done = Ledger(fused=False)
    done.add_metric("model", metric, theirs, ours, Y, Y[::-1])
    assert done.stages[0].verdict == verdict


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_mean_and_least_squares_verify(offset, iron, skewed):
    y, x, _ = skewed
    y, line = y + offset, np.polyval(np.polyfit(x, y + offset, 1), x)
    models = {"mean": np.full(len(y), y.mean()), "line": line, "flat": (line + y.mean()) - line}
    found = verify(y, models, fit_options={"extr_type": "low"})
    assert found.ok, found


def test_a_listed_difference_hides_no_fault(iron, monkeypatch):
    y = [0.4, 0.7, 0.1 * 7, 0.8]
    found = verify(y)
    assert "medcouple-rounding: R's medcouple" in repr(found)
    assert found.to_dict()["iron_py"][5] == "1 0 1"
    monkeypatch.setattr(_iron, "medcouple", lambda x: ip.medcouple(x) + 1e-9)
    assert not verify(y).ok


@pytest.mark.parametrize(
    ("y", "said"),
    [
        ([-30, 1, 2, 3, 40], "no sound answer"),
        ([*range(20)] + [20] * 30 + [90] * 8, "listed: median-marked-extreme"),
    ],
)
def test_sizes_where_ubl_differs_on_purpose(y, said, iron):
    if not r.version("UBL"):
        pytest.skip("R's UBL is absent")
    found = verify(y, fit_options={"method": "range", "control_pts": [[0, 0], [1, 1]]})
    assert found.ok, found
    assert said in " ".join(repr(found).split())


@pytest.mark.parametrize(
    ("y", "options", "listed"),
    [
        (Y, {"extr_type": "auto", "coef": 2}, set()),
        (Y, {"asym": False}, set()),
        ([0, 0, 0, 0, 5], {}, {"median-marked-extreme"}),
        (
            [1, 8, 11],
            {"method": "range", "control_pts": [[0, 1], [10, 0], [11, 1]]},
            {"outside-unit-range"},
        ),
        ([0.4, 0.7, 0.1 * 7, 0.8], {}, {"medcouple-rounding"}),
    ],
)
@pytest.mark.slow
def test_listed_differences_pass_and_others_fail(y, options, listed, iron, monkeypatch):
    found = verify(y, np.add(y, 1), fit_options=options)
    assert found.ok, found
    if "median-marked-extreme" in listed and found.versions.get("uba"):
        listed = listed | {"zero-tolerance"}
    assert set(found.listed) - {"no-events"} == listed
    monkeypatch.setattr(definition, "trapezoids", lambda j, step: j * step / 2)
    assert not verify(y, np.add(y, 1), fit_options=options).ok


@pytest.mark.parametrize(("fault", "passes"), [(3e-16, True), (1e-13, False)])
def test_a_fused_build_is_allowed_its_rounding_and_no_more(fault, passes, iron, monkeypatch):
    run, y = r.run, np.arange(1001) / 1000
    ph = ip.phi_range(None, [[0, 0], [1, 1]])

    def with_another_last_bit(source, **variables):
        return run(source, **variables) - fault if "::phi(y" in source else run(source, **variables)

    monkeypatch.setattr(r, "run", with_another_last_bit)
    monkeypatch.setattr(r, "is_fused", lambda: False)
    assert not verify(y, y + 1, ph).ok
    monkeypatch.setattr(r, "is_fused", lambda: True)
    found = verify(y, y + 1, ph)
    assert (found.ok, "fuse multiplications" in repr(found)) == (passes, True)


def test_utility_and_sizes_are_verified(iron, skewed, monkeypatch):
    if not (r.version("uba") and r.version("UBL")):
        pytest.skip("R's uba or UBL is absent")
    y, preds, _ = skewed
    assert verify(-y, -preds, fit_options={"extr_type": "low"}).listed == ["low-side-utility"]
    monkeypatch.setattr(_sizes, "new_rows", lambda ratio, size: size)
    monkeypatch.setattr(utility, "share", lambda part, whole: part / (whole + 1e-9))
    table = verify(y, preds).to_pandas()
    assert table["stage"][table["verdict"] == "DIFFER"].str[:9].tolist() == [
        "utility p",
        "utility r",
        "utility f",
        "GaussNois",
        "SmoteRegr",
        "SMOGNRegr",
    ]


@pytest.mark.slow
def test_the_command_saves_a_report_with_all_versions(iron, tmp_path, capsys, monkeypatch):
    line = ["verify", "--example", "--coef", "1", "--report", str(report := tmp_path / "r.txt")]
    assert main(line) == 0
    text = report.read_text("utf-8")
    assert text in capsys.readouterr().out
    high = ip.phi_control(ip.datasets.make_example()["y"], coef=1).points[2, 0]
    for part in (
        f"iron_py {ip.__version__}",
        f"IRon {r.version('IRon')}",
        f"{high:.9g}",
        "SERA: line",
    ):
        assert part in text
    assert main(line) == 2
    with pytest.raises(FileExistsError):
        verify(Y).save(report)
    monkeypatch.setattr(hermite, "like", lambda pieces, _: pieces + 1e-9)
    assert main(line[:2]) == 1


def test_citations_are_of_this_version(root, capsys):
    assert main(["cite"]) == 0
    assert capsys.readouterr().out == ip.citation()
    cff = yaml.safe_load((root / "CITATION.cff").read_text("utf-8"))
    plain = ip.citation().replace("{", "").replace("}", "")
    for part in (cff["title"], f"Version {ip.__version__}", f"year = {cff['date-released'].year}"):
        assert part in plain
