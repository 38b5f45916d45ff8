"""Measure how often `sera_difference`'s 95% interval holds the truth, for docs/definitions.md."""

import warnings
from collections import defaultdict
from itertools import combinations

import numpy as np
from scipy.signal import lfilter

import iron_py as ip
from conformance.real_data import BENCHMARK_SETS, PUBLISHED_MODELS, published

from .pages import fill

ROWS, RESAMPLES = 100, 999
SERIES, MEMORY, BLOCK, STATIONS = 2000, 0.95, 100, 20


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
    fill("definitions.md", coverage=text)
