"""Measure how often `sera_difference`'s 95% interval holds the truth, for docs/evidence.md."""

import warnings
from collections import defaultdict
from itertools import combinations

import numpy as np
from scipy.signal import lfilter

import iron_py as ip
from conformance.real_data import BENCHMARK_SETS, PUBLISHED_MODELS, published

from .pages import fill, markdown_table, write_csv

ROWS, RESAMPLES = 100, 999
SERIES, MEMORY, BLOCK, STATIONS = 2000, 0.95, 100, 20
#: The ways in which a station comes to hold its share of SERA's weight.
WAYS = ("rows", "sample_weight", "relevance")
LESS_SHARED = ({"shared": 0.25, "bias": 1}, {"shared": 0, "bias": 0.5})
#: The stations' shares of the weight, up to a factor.
LAYOUTS = {
    "20 equal": np.ones(20),
    **{f"one of 20 has {k}%": np.r_[k, np.full(19, (100 - k) / 19)] for k in (30, 50, 80, 95)},
    "two of 20 have 45% each": np.r_[45, 45, np.full(18, 10 / 18)],
    "20, each 0.7 of the last": 0.7 ** np.arange(20),
    "5 equal": np.ones(5),
    "one of 5 has 80%": np.r_[80, np.full(4, 5)],
}
#: The page shows these layouts. unequal-groups.csv has all.
SHOWN_LAYOUTS = (
    "20 equal",
    "one of 20 has 50%",
    "one of 20 has 95%",
    "20, each 0.7 of the last",
    "5 equal",
)


def on_dependent_errors(samples: int) -> dict[tuple[str, str], float]:
    """The coverage of the true difference, 0, between two equally good models."""
    rng, held = np.random.default_rng(0), defaultdict(list)
    station = np.arange(SERIES) % STATIONS
    for _ in range(samples):
        y, noise = rng.lognormal(sigma=0.5, size=SERIES), rng.normal(size=(2, SERIES))
        ph = ip.phi_control(y)
        for kind, errors, option in (
            ("time", lfilter([1], [1, -MEMORY], noise), {"block": BLOCK}),
            (
                "stations",
                noise + 2 * rng.normal(size=(2, STATIONS))[:, station],
                {"groups": station},
            ),
        ):
            for name, given in (("plain", {}), ("mended", option)):
                gap = ip.sera_difference(y, *(y + errors), ph=ph, n_resamples=RESAMPLES, **given)
                held[kind, name].append(gap.low <= 0 <= gap.high)
    return {key: float(np.mean(values)) for key, values in held.items()}


def on_unequal_stations(
    layout: str, way: str, samples: int, *, shared: float = 2, bias: float = 4
) -> tuple[float, float, float]:
    """The coverage, the median width over that of a known spread, and the share wholly below 0.

    Errors are a normal for each row plus `shared` times one for each station. The second model's
    also have a `bias`, so the true difference is -bias**2 times the total weight.
    """
    rng, shares = np.random.default_rng(0), LAYOUTS[layout] / LAYOUTS[layout].sum()
    rows = np.ceil(SERIES * shares) if way == "rows" else SERIES // len(shares)
    station = np.arange(len(shares)).repeat(np.int64(rows))
    y = np.zeros(len(station))
    weights = y + 1 if way == "rows" else (shares / shares.max())[station]
    given = {"phi_trues": y + 1, "phi_trues" if way == "relevance" else "sample_weight": weights}
    truth, found = -(bias**2) * weights.sum(), []
    for _ in range(samples):
        errors = rng.normal(size=(2, len(y)))
        first, second = errors + shared * rng.normal(size=(2, len(shares)))[:, station]
        gap = ip.sera_difference(
            y, first, second + bias, groups=station, step=None, n_resamples=RESAMPLES, **given
        )
        found.append((abs(gap.difference - truth), gap.high - gap.difference, gap.high < 0))
    miss, margin, told = np.transpose(found)
    return np.mean(miss <= margin), np.median(margin) / np.quantile(miss, 0.95), told.mean()


def on_layout(layout: str, samples: int) -> list[float]:
    """The coverage in each setting, and then the first setting's width and power."""
    found = [on_unequal_stations(layout, way, samples) for way in WAYS]
    found += [on_unequal_stations(layout, "rows", samples, **less) for less in LESS_SHARED]
    _, width, power = found[0]
    return [*(coverage for coverage, *_ in found), width, power]


def write_layouts(found: dict[str, list[float]]) -> None:
    settings = [*(f"by_{way}" for way in WAYS), "partly_shared", "not_shared"]
    write_csv(
        "unequal-groups.csv",
        ["stations", *(f"coverage_{setting}" for setting in settings), "width", "power"],
        [(layout, *figures) for layout, figures in found.items()],
    )
    rows = []
    for layout in SHOWN_LAYOUTS:
        *held, width, power = found[layout]
        rows.append([layout, f"{min(held):.1%} to {max(held):.1%}", f"{width:.1f}", f"{power:.0%}"])
    fill(coverage_unequal=markdown_table(["stations", "coverage", "width", "power"], rows))


def on_published(samples: int) -> dict[str, float]:
    """For each set, the coverage on samples of its test rows, over all pairs of its models."""
    rng, found = np.random.default_rng(0), {}
    for name in BENCHMARK_SETS:
        train, test, preds = published(name)
        y, ph, held = test.y.to_numpy(float), ip.phi_control(train.y), []
        for a, b in combinations(preds[PUBLISHED_MODELS].to_numpy().T, 2):
            truth = (ip.sera(y, a, ph=ph) - ip.sera(y, b, ph=ph)) * ROWS / len(y)
            for i in rng.integers(len(y), size=(samples, ROWS)):
                with warnings.catch_warnings(action="ignore", category=ip.RelevanceWarning):
                    gap = ip.sera_difference(y[i], a[i], b[i], ph=ph, n_resamples=RESAMPLES)
                held.append(gap.low <= truth <= gap.high)
        found[name] = float(np.mean(held))
    return found


if __name__ == "__main__":
    found = on_published(samples=100)
    worst = min(found, key=found.get)
    text = (
        f"On samples of {ROWS} test rows of the {len(found)} public sets, over all pairs of the "
        f"four published models, the 95% interval holds the whole set's difference "
        f"{np.mean(list(found.values())):.1%} of the time, and {found[worst]:.0%} on the worst "
        f"set, {worst}."
    )
    held = on_dependent_errors(samples=1000)
    text += (
        f"\n\nTwo equally good models differ by 0. On {SERIES:,} made-up rows with AR({MEMORY}) "
        f"errors, the interval holds that in {held['time', 'mended']:.1%} of 1,000 runs with "
        f"`block={BLOCK}`, and in {held['time', 'plain']:.1%} without. With errors shared within "
        f"{STATIONS} stations, it does in {held['stations', 'mended']:.1%} with `groups`, and in "
        f"{held['stations', 'plain']:.1%} without."
    )
    print(text)
    fill(coverage_sera=text)
    write_layouts({layout: on_layout(layout, samples=1000) for layout in LAYOUTS})
