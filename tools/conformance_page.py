"""Replay the fixtures, run 10,000 random cases on live IRon, and write docs/conformance.md."""

from collections import Counter, defaultdict

from conformance import differential, fixtures, live, port, real_data
from conformance.tolerances import TOLERANCES, distance

from .pages import fill, markdown_table

COUNT, SEED = 10_000, 2020


def real_data_result() -> str:
    points, scores = zip(*map(real_data.distances, real_data.BENCHMARK_SETS), strict=True)
    columns = len(scores) * len(real_data.PUBLISHED_MODELS)
    return (
        f"Of the {len(points)} published controls, {points.count(0)} are reproduced bit for bit, "
        f"and the worst differs by {max(points):.1e} of its target's range. On the {columns} "
        f"published prediction columns, SERA differs from IRon's by at most "
        f"{max(scores):.1e}, relative."
    )


def main() -> None:
    real, cases = real_data_result(), fixtures.resolved()
    stored, worst = Counter(case["function"] for case in cases), defaultdict(float)
    for case in (case for case in cases if "difference" not in case):
        name, args = case["function"], case["args"]
        worst[name] = max(worst[name], distance(name, args, port.call(name, args), case["iron"]))
    random = differential.run(COUNT, SEED)
    differences = Counter(case["difference"] for case in cases if "difference" in case)
    summary = (
        f"The {len(cases)} stored cases come from "
        f"{_named(fixtures.read('manifest.json')['versions'])}; "
        f"**{sum(bool(fixtures.faults(case)) for case in cases)} fail**. "
        f"Of {COUNT:,} random cases (seed {SEED}) on live IRon {live.version('IRon')}, "
        f"**{len(random.failures)} differ** outside the listed differences. Within them, and left "
        f"out of the table: {_named(random.listed) or 'none'}."
    )
    print(summary, real, *random.failures, sep="\n")
    fill(
        "conformance.md",
        summary=summary,
        functions=markdown_table(
            ["R function", "tolerance", "stored cases", "worst", "random cases", "worst"],
            [
                (
                    f"`{name}`",
                    f"{t.limit:g} {t.scale}",
                    stored[name],
                    f"{worst[name]:.2g}",
                    random.cases[name],
                    f"{random.worst[name]:.2g}",
                )
                for name, t in TOLERANCES.items()
            ],
        ),
        real=real,
        differences=f"Stored cases for each: {_named(differences)}.",
    )


def _named(values: dict) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


if __name__ == "__main__":
    main()
