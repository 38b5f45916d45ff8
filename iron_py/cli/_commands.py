"""What each command does."""

import json
from argparse import Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from .._base.citation import citation
from .._relevance.control import PhiControl
from .._relevance.fit import phi_control
from .._reports.dominance import Dominance, dominance
from .._reports.evaluate import evaluate
from .._reports.evaluation import KEYS, Evaluation
from .._reports.summary import target_summary
from . import _options, _output
from ._input import Input, read_features, read_target
from ._layouts import read_models

#: The line on dominance names at most this many models.
_NAMES_SHOWN = 3


def score(args: Namespace) -> None:
    if args.by and args.plot:
        raise ValueError("--plot would pool the groups of --by. Leave one of them out.")
    _output.check_outputs(args, [args.plot])
    data = read_models(args.file, args.truth, _options.roles(args), _options.reading(args))
    if not data.columns:
        mend = "No column of predictions is left. Pass --models, or if they lie apart, see --truth."
        raise ValueError(f"{data.describe()}\n{mend}")
    ph, source = _options.relevance(args, data.y, data.label)
    summary = target_summary(data.y, ph, sample_weight=data.weights)
    table = evaluate(
        data.y,
        data.columns,
        ph,
        by=data.by,
        bands=args.bands,
        sample_weight=data.weights,
        step=args.step,
        tolerance=args.tolerance,
    )
    found = None
    if not args.by and (len(data.columns) > 1 or args.plot):
        found = dominance(data.y, data.columns, ph=ph, step=args.step, sample_weight=data.weights)
    if found and args.plot:
        from .. import plot

        left, right = _output.new_axes(2)
        plot.phi_plot(data.y, ph, xlab=data.target, ax=left)
        plot.ser_curves(found, ax=right)
        _output.save(args, {args.plot: right.figure.savefig})
    if args.json:
        document = _scores_as_json(table, split=bool(args.by or args.bands))
        document["cautions"] = table.cautions
        document["verdict"] = table.verdict
        if not args.by:
            document["dominance"] = _dominance_as_json(found)
        document |= _target_as_json(data, ph, source, summary)
        document |= {"rows": len(data.y), "omitted_rare_rows": data.omitted_rare(ph)}
        document["rows_without_model"] = data.without_model
        return _output.print_json(document | {"left_out": data.left_out})
    print(f"{data.describe(ph)}\nRelevance is from {source}.\n{summary}")
    print(f"\n{table.to_text(brief=not args.all)}")
    if found and len(data.columns) > 1:
        if args.all:
            print(f"\n{found.to_text()}")
        else:
            print(f"\n{_dominance_in_brief(found)}\n--all prints every pair, and more scores.")
    if not args.by and data.left_out:
        print("\nAll rows are pooled. --by COL scores each station, fold or other group.")
        print("If a column names the models, pass it as --long, and the cases' as --key.")
    if args.by and len(data.columns) == 1 and not args.key:
        print("\nEach group has its own cases. If they are models, rank them with --long.")
    if args.plot:
        print(f"\nSaved {args.plot}.")


def _dominance_in_brief(found: Dominance) -> str:
    first, *others = found.undominated
    if not others:
        return f"By SER, {first!r} dominates: no model is lower at any cut-off."
    names = ", ".join(repr(name) for name in found.undominated[:_NAMES_SHOWN])
    unnamed = len(found.undominated) - _NAMES_SHOWN
    if unnamed > 0:
        names += f" and {unnamed} more"
    return f"By SER, no model dominates: the curves of {names} cross or tie."


def _target_as_json(data: Input, ph: PhiControl, source: str, summary: Any) -> dict[str, Any]:
    described = {"source": source, "control": ph.to_dict()}
    return {"relevance": described, "summary": asdict(summary), "omitted_rows": data.omitted}


def _scores_as_json(table: Evaluation, split: bool) -> dict[str, Any]:
    columns = table.to_dict()
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if split:
        return {"table": rows}
    return {"models": {r["model"]: {k: r[k] for k in r if k not in KEYS} for r in rows}}


def _dominance_as_json(found: Dominance | None) -> dict[str, Any]:
    pairs, ties, crossings = (found.pairs, found.ties, found.crossings) if found else ([], [], {})
    listed = [{"models": pair, "at": at} for pair, at in crossings.items()]
    return {"pairs": pairs, "ties": ties, "crossings": listed}


def relevance(args: Namespace) -> None:
    _output.check_outputs(args, [args.save, args.plot])
    data = read_target(args.file, args.target, _options.reading(args))
    ph, source = _options.relevance(args, data.y, data.label)
    summary = target_summary(data.y, ph)
    writers: dict[str, Any] = {}
    if args.save:
        writers[args.save] = lambda path: path.write_text(json.dumps(ph.to_dict()) + "\n", "utf-8")
    if args.plot:
        from ..plot import phi_plot

        (ax,) = _output.new_axes()
        phi_plot(data.y, ph, xlab=data.target, ax=ax)
        writers[args.plot] = ax.figure.savefig
    _output.save(args, writers)
    if args.json:
        return _output.print_json(_target_as_json(data, ph, source, summary))
    print(f"{data.describe()}\nRelevance is from {source}.\n\n{ph}\n\n{summary}")
    if writers:
        print(f"Saved {' and '.join(writers)}.")


def verify(args: Namespace) -> int:
    from ..verify import verify

    _output.check_outputs(args, [args.report])
    data = read_models(args.file, args.truth, _options.roles(args), _options.reading(args))
    options, source = _options.relevance_input(args, data.y, data.label)
    ph = None if options else _options.read_control(args.control, False)
    train = options.pop("y", None)
    found = verify(data.y, data.columns or None, ph, train=train, fit_options=options)
    described = data.describe(ph or phi_control(train, **options) if data.omitted else None)
    report = f"{described}\nRelevance is from {source}.\n{found.to_text()}\n"
    print(report, end="")
    if args.report:
        _output.save(args, {args.report: lambda path: path.write_text(report, "utf-8", "replace")})
        print(f"\nSaved {args.report}.")
    return 0 if found.ok else 1


def cite(_: Namespace) -> None:
    print(citation(), end="")


def study(args: Namespace) -> None:
    from ..study import default_learners, plot_sign_tests, run_study

    learners = default_learners(quick=args.quick)
    if absent := set(args.learners or ()) - learners.keys():
        raise ValueError(f"--learners has {sorted(absent)}, but there are only {list(learners)}.")
    datasets, stems = {}, [Path(path).stem for path in args.files]
    for path in args.files:
        data = read_features(path, args.target, _options.reading(args), args.features, args.labels)
        print(data.describe())
        datasets[Path(path).stem if len(set(stems)) == len(stems) else path] = data.columns, data.y

    out = Path(args.out)
    names = ("selection", "scores", "curves", "optimisation", "failures", "sign_tests")
    paths, picture = {name: out / f"{name}.csv" for name in names}, out / "sign_tests.png"
    with _output.sole_use(out):
        _output.check_outputs(args, [*paths.values(), picture])
        result = run_study(
            datasets,
            {name: learners[name] for name in args.learners or learners},
            optimise=not args.selection_only,
            folder=out / "finished",
            max_rows=args.max_rows,
            fit_options=_options.fit_options(args),
            random_state=args.seed,
            n_jobs=args.jobs,
        )
        tables = vars(result) | {"sign_tests": result.sign_test_table()}
        writers = {paths[name]: partial(_output.save_table, tables[name]) for name in names}
        if tests := result.sign_tests():
            writers[picture] = plot_sign_tests(tests, ax=_output.new_axes()[0]).figure.savefig
        _output.save(args, writers)
        if not tests:
            picture.unlink(missing_ok=True)  # an old one would not match the new tables
    if result.selection.empty:
        raise ValueError(f"No learner worked on any file. See {paths['failures']}.")
    print(f"\n{result.selection.to_string(index=False)}\n\n{result}\n\nSaved the tables in {out}.")
