"""Measure how often `sera_difference`'s 95% interval holds the truth, for docs/method.md."""

import warnings
from itertools import combinations

import numpy as np

import iron_py as ip
from conformance.real_data import BENCHMARK_SETS, PUBLISHED_MODELS, published

from .pages import fill

ROWS, RESAMPLES = 100, 999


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
    print(text)
    fill("method.md", coverage=text)
