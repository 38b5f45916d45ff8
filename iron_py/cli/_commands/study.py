"""`iron-py study`. It needs scikit-learn, so the library's study is imported only when it runs."""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import _options
from .._errors import InputError, OptionError
from .._input import read_features
from .._output import Saver, Writer, new_panels, sole_use
from .._recipe import fit_arguments

if TYPE_CHECKING:
    from ...study import Study

SUMMARY = "Ask whether SERA selects other models than MSE, and whether optimising it helps."

#: These attributes of the study are saved, each as a CSV file of the same name.
_TABLES = ("selection", "scores", "curves", "optimisation", "failures")
_SIGN_TABLE = "sign_tests.csv"
_SIGN_PICTURE = "sign_tests.png"
#: A spreadsheet takes text that starts with one of these characters for a formula.
_FORMULA_START = r"^([=+\-@\t\r])"


@dataclass(frozen=True)
class Options:
    """Each field holds the argument of the same name, or a group from `_options.py`."""

    files: Sequence[str]
    target: str | None
    features: Sequence[str] | None
    labels: Sequence[str]
    reading: _options.Reading
    fit: _options.FitOptions
    learners: Sequence[str] | None
    quick: bool
    selection_only: bool
    max_rows: int | None
    seed: int
    jobs: int
    out: str
    force: bool


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Example: iron-py study a.csv b.csv --target price --out study --quick"
    _options.add_force(parser)
    _options.add_reading(parser)
    _options.add_relevance(parser, fit_only=True)
    parser.add_argument("files", nargs="+", metavar="FILE", help="data sets: features and a target")
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="for the tables; run again with it to resume"
    )
    parser.add_argument(
        "--features", nargs="+", metavar="COL", help="default: all other columns, except row names"
    )
    parser.add_argument(
        "--labels", nargs="+", default=[], metavar="COL", help="categories that look like numbers"
    )
    parser.add_argument(
        "--learners", nargs="+", metavar="NAME", help="of tree, bagging, svm, forest and mars"
    )
    parser.add_argument("--quick", action="store_true", help="use small ensembles")
    parser.add_argument(
        "--selection-only", action="store_true", help="skip grid search and Hyperband"
    )
    parser.add_argument(
        "--max-rows", type=int, metavar="N", help="sample larger files down to N rows"
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument(
        "--jobs", type=int, default=-1, metavar="N", help="processes (default: all cores)"
    )


def run(options: Options) -> int:
    from ...study import run_study

    learners = _choose_learners(options.learners, quick=options.quick)
    datasets = {}
    for name, path in _name_files(options.files):
        data = read_features(
            path, options.target, options.reading, options.features, options.labels
        )
        print(data.describe())
        datasets[name] = (data.columns, data.y)

    folder = Path(options.out)
    saver = Saver(options.files, force=options.force)
    outputs = [f"{table}.csv" for table in _TABLES] + [_SIGN_TABLE, _SIGN_PICTURE]
    with sole_use(folder):
        saver.check([str(folder / name) for name in outputs])
        result = run_study(
            datasets,
            learners,
            optimise=not options.selection_only,
            folder=folder / "finished",
            max_rows=options.max_rows,
            fit_options=fit_arguments(options.fit),
            random_state=options.seed,
            n_jobs=options.jobs,
        )
        _save(result, folder, saver)

    if result.selection.empty:
        raise InputError(f"No learner worked on any file. See {folder / 'failures.csv'}.")
    print(f"\n{result.selection.to_string(index=False)}")
    print(f"\n{result}")
    print(f"\nSaved the tables in {folder}.")
    return 0


def _choose_learners(names: Sequence[str] | None, *, quick: bool) -> dict[str, Any]:
    from ...study import default_learners

    known = default_learners(quick=quick)
    chosen = names or list(known)
    unknown = sorted(set(chosen) - set(known))
    if unknown:
        raise OptionError(f"--learners has {unknown}, but there are only {list(known)}.")
    return {name: known[name] for name in chosen}


def _name_files(paths: Sequence[str]) -> list[tuple[str, str]]:
    """Each file's name in the tables, and its path. Stems are the names if they all differ."""
    stems = [Path(path).stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else paths
    return list(zip(names, paths, strict=True))


def _save(result: Study, folder: Path, saver: Saver) -> None:
    from ...study import plot_sign_tests

    writers: dict[str, Writer] = {}
    for table in _TABLES:
        writers[f"{table}.csv"] = partial(_write_table, getattr(result, table))
    writers[_SIGN_TABLE] = partial(_write_table, result.sign_test_table())
    tests = result.sign_tests()
    if tests:
        (ax,), write = new_panels(1)
        plot_sign_tests(tests, ax=ax)
        writers[_SIGN_PICTURE] = write
    saver.save({str(folder / name): write for name, write in writers.items()})
    if not tests:  # An old picture would not match the new tables.
        (folder / _SIGN_PICTURE).unlink(missing_ok=True)


def _write_table(table: Any, path: Path) -> None:
    """Write a pandas table as CSV in which no text is a formula to a spreadsheet."""
    escaped = table.replace(_FORMULA_START, r"'\1", regex=True)
    escaped.to_csv(path, index=False)
