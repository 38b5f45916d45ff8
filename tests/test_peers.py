"""The manual's advice for users of other Python packages, held to what those packages give."""

from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import iron_py as ip
from iron_py.resample import RandUnderRegress, SMOGNRegress
from tools import examples
from tools.pages import DOCS

#: Made-up targets. On those of even length, smogn's quartiles and R's hinges give other points.
LOW_TAIL = [27, 37, 29, 25, -1, 21, 13, 22, 21, -5]
HIGH_TAIL = [20, 24, 14, 11, 32, 18, 19, 12, 18, 19, 8, 3, 21, 25]
TWO_TAILS = [37, 35, 21, 24, 22, 18, 21, 12, 13, 27, 22, 2, 30, 24]
ODD_LENGTH = [37, 13, -99, 24, 1, 22, 70, 9, 20, 25, 17]

#: A target, `xtrm_type`, `coef`, and the (value, relevance) of smogn 0.1.2's `phi_ctrl_pts`.
SMOGN_POINTS = [
    (LOW_TAIL, "both", 1.5, [[13.0, 1], [21.5, 0], [37.0, 0]]),
    (LOW_TAIL, "both", 0.8, [[13.0, 1], [21.5, 0], [29.0, 1]]),
    (HIGH_TAIL, "both", 1.5, [[3.0, 0], [18.5, 0], [25.0, 1]]),
    (HIGH_TAIL, "low", 0.8, [[8.0, 1], [18.5, 0], [32.0, 0]]),
    (TWO_TAILS, "both", 1.5, [[12.0, 1], [22.0, 0], [30.0, 1]]),
    (TWO_TAILS, "high", 1.5, [[2.0, 0], [22.0, 0], [30.0, 1]]),
    (TWO_TAILS, "low", 1.5, [[12.0, 1], [22.0, 0], [37.0, 0]]),
    (ODD_LENGTH, "both", 1.5, [[1.0, 1], [20.0, 0], [37.0, 1]]),
    (ODD_LENGTH, "high", 0.8, [[-99.0, 0], [20.0, 0], [25.0, 1]]),
]
#: smogn 0.1.2's `phi` of `TWO_TAILS`, under its defaults.
SMOGN_PHI = [
    1.0,
    1.0,
    0.02799999999999958,
    0.15625,
    0.0,
    0.35199999999999976,
    0.02799999999999958,
    1.0,
    0.972,
    0.68359375,
    0.0,
    1.0,
    1.0,
    0.15625,
]

# The peers call what NumPy and pandas have deprecated.
runs_a_peer = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture(scope="module")
def smogn_control():
    """The recipe, as the page has it."""
    blocks = examples.blocks(DOCS / "from-r.md", "pycon")
    (recipe,) = [block for block in blocks if "def smogn_control" in block[1]]
    imports = ("python", "import numpy as np\nimport iron_py as ip")
    return examples.run([imports, recipe])["smogn_control"]


def working(package):
    """A peer that has smogn's boxplot, if it is installed and can run."""
    pytest.importorskip(package)
    try:
        np.quantile([0, 1], 0.5, interpolation="midpoint")
    except TypeError:
        pytest.skip(f"{package} needs an older NumPy")
    return import_module(package)


@pytest.mark.parametrize(("y", "extr_type", "coef", "points"), SMOGN_POINTS)
def test_the_recipe_gives_smogns_stored_points(smogn_control, y, extr_type, coef, points):
    assert smogn_control(y, extr_type, coef).points.tolist() == [[*row, 0] for row in points]


def test_the_recipe_gives_smogns_stored_relevances(smogn_control):
    assert ip.phi(TWO_TAILS, smogn_control(TWO_TAILS)) == pytest.approx(SMOGN_PHI, abs=1e-15)


@pytest.mark.filterwarnings("ignore:y has no outliers")
@pytest.mark.parametrize("y", [LOW_TAIL, HIGH_TAIL, TWO_TAILS])
def test_the_standard_boxplot_is_not_smogns(smogn_control, y):
    assert smogn_control(y).points.tolist() != ip.phi_control(y, asym=False).points.tolist()


def test_the_recipe_refuses_a_mostly_zero_target(smogn_control):
    with pytest.raises(ValueError, match="duplicate"):
        smogn_control([0] * 40 + [1, 2, 5, 9])


@runs_a_peer
@pytest.mark.parametrize("package", ["smogn", "ImbalancedLearningRegression"])
@pytest.mark.parametrize(("extr_type", "coef"), [("both", 1.5), ("high", 0.8), ("low", 2)])
def test_the_recipe_agrees_with_the_live_peer(smogn_control, rng, package, extr_type, coef):
    peer = working(package)
    for size in range(20, 80):
        # Whole numbers put cases exactly on the fences.
        y = pd.Series(np.round(8 * rng.standard_t(3, size)))
        theirs = peer.phi_ctrl_pts(y, xtrm_type=extr_type, coef=coef)
        ph = smogn_control(y, extr_type, coef)
        assert ph.points.tolist() == np.reshape(theirs["ctrl_pts"], (-1, 3)).tolist()
        assert ip.phi(y, ph) == pytest.approx(peer.phi(y, theirs), abs=1e-15)


@runs_a_peer
def test_live_smogn_makes_our_rows_but_drops_as_many_as_we_keep(smogn_control, rng, monkeypatch):
    smogn = working("smogn")
    # smogn reads a new row's target before it has set it, and fails if that memory held a NaN.
    zeroing = SimpleNamespace(**vars(np) | {"ndarray": np.zeros})
    monkeypatch.setattr(import_module("smogn.over_sampling"), "np", zeroing)
    # The whisker at 1.5 is rare, so a gap around 1.25 parts the two bumps, also under noise.
    y = np.r_[np.linspace(0, 1, 100), 1.5, np.linspace(5, 9, 19)]
    frame = pd.DataFrame({"a": rng.normal(size=120), "b": rng.normal(size=120), "y": y})
    sampler = SMOGNRegress(smogn_control(y), thr_rel=0.99, c_perc="extreme", random_state=0)
    sampler.fit_resample(frame[["a", "b"]], y)
    common, rare = sampler.bumps_
    theirs = smogn.smoter(frame, "y", rel_thres=0.99, samp_method="extreme")["y"]
    assert (theirs > 1.25).sum() == rare.after
    assert (theirs < 1.25).sum() == common.before - common.after


@pytest.mark.parametrize(
    ("threshold", "method"),
    [(0.5, "balance"), (0.5, "extreme"), (0.8, "balance"), (0.8, "extreme")],
)
def test_our_row_counts_on_the_page(smogn_control, real_folder, threshold, method):
    boston = ip.datasets.load_dataset("housingBoston", real_folder / "sets")
    counts = []
    for rel in (smogn_control(boston.y), None):
        sampler = SMOGNRegress(rel, thr_rel=threshold, c_perc=method, random_state=0)
        counts.append(str(len(sampler.fit_resample(boston.X, boston.y)[1])))
    lines = (DOCS / "from-r.md").read_text("utf-8").splitlines()
    (row,) = [line for line in lines if line.startswith(f'| {threshold} | "{method}" |')]
    assert row.strip("| ").split(" | ")[-2:] == counts


def test_the_pages_points_for_resregs_vector_keep_each_rows_relevance(rng):
    y = rng.integers(30, size=200).astype(float)
    relevance = 1 / (1 + np.exp(24.5 - y))
    recipe = "np.unique(np.column_stack([y, relevance, np.zeros(len(y))]), axis=0)"
    assert f"`rel={recipe}`" in (DOCS / "from-r.md").read_text("utf-8")
    sampler = RandUnderRegress(eval(recipe), random_state=0)
    sampler.fit_resample(y[:, None], y)
    assert ip.phi(y, sampler.ph_) == pytest.approx(relevance, abs=1e-15)
