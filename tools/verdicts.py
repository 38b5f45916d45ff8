"""Measure the verdict and skill's interval on planted models, whose true order is known.

The target is a function of a signal plus noise. A model that knows less sees the signal through
noise of its own. Each honest model predicts the true mean, given what it sees.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

import iron_py as ip

from .pages import fill, markdown_table

#: The target is exp(SCALE * (signal + NOISE * a normal)), so it is skewed.
SCALE, NOISE = 0.6, 0.6
#: The noise through which a less informed model sees the signal.
BLUR = 0.7
SEED = 1
STATIONS, MEMORY, BLOCK = 25, 0.9, 50
PH = ip.phi_range(None, [[1, 0], [3.2, 1]])

#: A function of a generator and a number of rows, which gives that many standard normals.
Normals = Callable[[np.random.Generator, int], np.ndarray]


def independent(rng, rows):
    return rng.normal(size=rows)


def in_time_order(rng, rows):
    warm_up = 100
    series = lfilter([1], [1, -MEMORY], rng.normal(size=rows + warm_up))
    return series[warm_up:] * np.sqrt(1 - MEMORY**2)


def station_of(rows):
    return np.arange(rows) * STATIONS // rows


def by_station(rng, rows):
    shared = rng.normal(size=STATIONS)[station_of(rows)]
    return (shared + rng.normal(size=rows)) / np.sqrt(2)


def world(rng, rows, normals: Normals = independent, scale=SCALE):
    """A target, and a function that makes an honest model which sees the signal through a blur."""
    signal = normals(rng, rows)
    y = np.exp(scale * (signal + NOISE * normals(rng, rows)))

    def model(blur):
        seen = (signal + blur * normals(rng, rows)) / (1 + blur**2)
        unknown = NOISE**2 + blur**2 / (1 + blur**2)
        return np.exp(scale * seen + scale**2 * unknown / 2)

    return y, model


def rescaled_copy(model):
    honest = model(0)
    return {"honest": honest, "loud": 1.1 * honest}


def better_but_timid(model):
    return {"timid": 0.5 + 0.4 * model(0), "loud": 1.4 * model(BLUR)}


def true_winner(model):
    return {"informed": model(0), "blurred": model(BLUR)}


def five_equals(model):
    return {f"equal {k}": (1 + k / 10) * model(BLUR) for k in range(5)}


def two_equals(model):
    return {f"equal {k}": model(BLUR) for k in range(2)}


def kind_of(table):
    """What the verdict says, read from its words as a user would."""
    if "cannot be told apart" in table.verdict:
        return "cannot be told apart"
    if "no verdict" in table.verdict:
        return "none"
    return "rival knows more" if table.verdict in table.cautions else "winner knows more"


def verdicts(planted, rows, draws, **options) -> Counter:
    """The share of draws in which the verdict is of each kind."""
    rng = np.random.default_rng(SEED)
    kinds = Counter()
    for _ in range(draws):
        y, model = world(rng, rows, **options)
        kinds[kind_of(ip.evaluate(y, planted(model), PH))] += 1
    return Counter({kind: count / draws for kind, count in kinds.items()})


def informed_and_coarse(model):
    """A model with many distinct predictions, and one with three, which is less optimistic."""
    return model(0), np.digitize(model(BLUR), [1, 1.8])


def coverage(rows, draws, normals: Normals = independent, **units) -> float:
    """The share of draws in which `compare` holds the difference in skill on a million cases."""
    rng = np.random.default_rng(SEED)
    y, model = world(rng, 10**6)
    first, second = informed_and_coarse(model)
    truth = ip.skill(y, first, PH) - ip.skill(y, second, PH)
    held = 0
    for _ in range(draws):
        y, model = world(rng, rows, normals)
        table = ip.compare(y, *informed_and_coarse(model), PH, n_resamples=199, **units).to_dict()
        row = table["score"].index("skill")
        held += table["low"][row] <= truth <= table["high"][row]
    return held / draws


#: Each row of the table: its label, the models, the rows and the options of `world`.
SETTINGS = [
    ("the true mean, and 1.1 times it", rescaled_copy, 2000, {}),
    ("a timid model that knows more than a loud one", better_but_timid, 2000, {}),
    ("two honest models, of which one knows more", true_winner, 2000, {}),
    ("the same", true_winner, 300, {}),
    ("five equally skilled models", five_equals, 60, {}),
    ("the same", five_equals, 2000, {}),
    ("the same, with a heavy tail", five_equals, 2000, {"scale": 1.5}),
    ("the same, in time order", five_equals, 2000, {"normals": in_time_order}),
    ("the same, station by station", five_equals, 2000, {"normals": by_station}),
    ("two equally skilled models", two_equals, 2000, {}),
    ("the same, in time order", two_equals, 2000, {"normals": in_time_order}),
    ("the same, station by station", two_equals, 2000, {"normals": by_station}),
]
KINDS = ("winner knows more", "rival knows more", "cannot be told apart")


def main(draws=300):
    rows = []
    for label, planted, count, options in SETTINGS:
        found = verdicts(planted, count, draws, **options)
        rows.append([label, f"{count:,}", *(f"{found[kind]:.1%}" for kind in KINDS)])
    verdict_table = markdown_table(["models", "rows", *KINDS], rows)
    held = {
        "60 rows": coverage(60, draws),
        "2,000 rows": coverage(2000, draws),
        "`groups`": coverage(2000, draws, by_station, groups=station_of(2000)),
        "`block`": coverage(2000, draws, in_time_order, block=BLOCK),
    }
    coverage_table = markdown_table(list(held), [[f"{share:.1%}" for share in held.values()]])
    print(verdict_table, coverage_table, sep="\n\n")
    fill(verdicts=verdict_table, coverage_skill=coverage_table)


if __name__ == "__main__":
    main()
