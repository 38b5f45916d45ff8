"""Replay the fixtures, run random cases on live R, and write docs/evidence.md's figures."""

from collections import Counter, defaultdict

from conformance import embedded

if __name__ == "__main__":
    embedded.start()  # R must load before NumPy.

from conformance import differential, fixtures, port, real_data, ubl
from conformance.bridge import r
from conformance.tolerances import TOLERANCES, distance

from .pages import fill, markdown_table

COUNT, UBL_COUNT, SEED = 10_000, 6000, 2020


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
    random, others = differential.run_iron(COUNT, SEED), differential.run_ubl(UBL_COUNT, SEED)
    differences = Counter(case["difference"] for case in cases if "difference" in case)
    summary = (
        f"The {len(cases)} stored cases come from "
        f"{_named(fixtures.read('manifest.json')['versions'])}; "
        f"**{sum(bool(fixtures.faults(case)) for case in cases)} fail**."
        f"\n\n{_random_result(random, 'IRon')}\n\n{_random_result(others, 'UBL', 'uba')}"
    )
    print(summary, real, *random.failures, *others.failures, sep="\n")
    fill(
        conformance_summary=summary,
        conformance_functions=markdown_table(
            ["R function", "tolerance", "stored cases", "worst", "random cases", "worst"],
            [
                (
                    f"`{name}`",
                    f"{t.limit:g} {t.scale}",
                    stored[name],
                    f"{worst[name]:.2g}" if name in worst else "",
                    *_random_cells(others if name in ubl.PACKAGES else random, name),
                )
                for name, t in TOLERANCES.items()
            ],
        ),
        conformance_real=real,
        conformance_differences=f"Stored cases of each listed difference: {_named(differences)}.",
    )


def _random_result(report: differential.Report, *packages: str) -> str:
    against = " and ".join(f"{name} {r.version(name)}" for name in packages)
    return (
        f"Of {report.cases.total():,} random cases (seed {SEED}) on live {against}, "
        f"**{len(report.failures)} differ** outside the listed differences. Within them, and left "
        f"out of the table: {_named(report.listed) or 'none'}."
    )


def _random_cells(report: differential.Report, name: str) -> tuple[int, str]:
    return report.cases[name], f"{report.worst[name]:.2g}" if report.cases[name] else ""


def _named(values: dict) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


if __name__ == "__main__":
    main()
