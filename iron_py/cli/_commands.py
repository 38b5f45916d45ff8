"""What `score`, `relevance` and `study` do."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from .._dominance import dominance
from .._input import Floats
from .._standard import standard_metrics
from .._summary import target_summary
from .._table import text_table
from . import _options, _output
from ._sheet import Sheet


class Input(NamedTuple):
    label: str
    target: str
    y: Floats
    models: dict[str, Floats]
    left_out: dict[str, str]
    omitted: int

    def __str__(self) -> str:
        lines = [f"{len(self.y):,} rows of {self.label}, with target {self.target!r}."]
        if self.omitted:
            lines.append(f"Dropped {self.omitted:,} rows with a missing cell.")
        if self.left_out:
            lines.append(f"Left out: {', '.join(f'{k} ({v})' for k, v in self.left_out.items())}.")
        return "\n".join(lines)


def read_input(args: Namespace, with_models: bool) -> Input:
    sheet = Sheet(args.file, args)
    columns, left_out = sheet.others(args.models, "--models") if with_models else ([], {})
    (y, *preds), complete = sheet.numbers([sheet.target, *columns])
    models = {sheet.names[column]: p for column, p in zip(columns, preds, strict=True)}
    return Input(
        sheet.label, sheet.names[sheet.target], y, models, left_out, len(complete) - len(y)
    )


def score(args: Namespace) -> None:
    _output.check_outputs(args, [args.plot])
    data = read_input(args, with_models=True)
    if not data.models:
        raise ValueError(f"{data}\nNo column of predictions is left. Add one, or pass --models.")
    ph, source = _options.relevance(args, data.y, data.label)
    found = dominance(data.y, data.models, ph=ph, step=args.step)
    scores: Any = found.curves.sera
    ranked = {
        name: {"sera": scores[name]} | standard_metrics(data.y, data.models[name])
        for name in sorted(scores, key=scores.get)
    }
    if args.plot:
        from .. import plot

        left, right = _output.new_axes(2)
        plot.phi_plot(data.y, ph, xlab=data.target, ax=left)
        plot.ser_curves(found, ax=right)
        right.figure.savefig(args.plot)
    if args.json:
        crossings = [{"models": pair, "at": at} for pair, at in found.crossings.items()]
        _output.print_json(
            {
                "models": ranked,
                "dominance": {"pairs": found.pairs, "ties": found.ties, "crossings": crossings},
                "relevance": {"source": source, "control": ph.to_dict()},
                "rows": len(data.y),
                "omitted_rows": data.omitted,
                "left_out": data.left_out,
            }
        )
        return
    print(f"{data}\nRelevance is from {source}.\n")
    rows = [(name, *metrics.values()) for name, metrics in ranked.items()]
    print(text_table(["model", *next(iter(ranked.values()))], rows))
    if len(ranked) > 1:
        print(f"\n{found}")
    if args.plot:
        print(f"\nSaved {args.plot}.")


def relevance(args: Namespace) -> None:
    _output.check_outputs(args, [args.save, args.plot])
    data = read_input(args, with_models=False)
    ph, source = _options.relevance(args, data.y, data.label)
    summary = target_summary(data.y, ph)
    if args.save:
        Path(args.save).write_text(json.dumps(ph.to_dict()) + "\n", encoding="utf-8")
    if args.plot:
        from ..plot import phi_plot

        (ax,) = _output.new_axes()
        phi_plot(data.y, ph, xlab=data.target, ax=ax)
        ax.figure.savefig(args.plot)
    if args.json:
        described = {"source": source, "control": ph.to_dict()}
        _output.print_json(
            {"summary": asdict(summary), "relevance": described, "omitted_rows": data.omitted}
        )
        return
    print(f"{data}\nRelevance is from {source}.\n\n{ph}\n\n{summary}")
    if saved := " and ".join(filter(None, (args.save, args.plot))):
        print(f"Saved {saved}.")


def study(args: Namespace) -> None:
    from ..study import default_learners, plot_sign_tests, run_study

    learners = default_learners(quick=args.quick)
    if absent := set(args.learners or ()) - learners.keys():
        raise ValueError(f"--learners has {sorted(absent)}, but there are only {list(learners)}.")
    datasets, stems = {}, [Path(path).stem for path in args.files]
    for path in args.files:
        sheet = Sheet(path, args)
        columns, left_out = sheet.others(args.features, "--features", numeric=False)
        (y,), complete = sheet.numbers([sheet.target])
        print(
            Input(sheet.label, sheet.names[sheet.target], y, {}, left_out, len(complete) - len(y))
        )
        X = {name: values[complete] for name, values in sheet.features(columns).items()}
        datasets[Path(path).stem if len(set(stems)) == len(stems) else path] = X, y

    out = Path(args.out)
    out.mkdir(parents=True, exist_ok=True)
    names = ("selection", "scores", "curves", "optimisation", "failures", "sign_tests")
    paths, picture = {name: out / f"{name}.csv" for name in names}, out / "sign_tests.png"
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
    for name, table in (vars(result) | {"sign_tests": result.sign_test_table()}).items():
        _output.save_table(table, paths[name])
    picture.unlink(missing_ok=True)  # under --force, an old one would not match the new tables
    if tests := result.sign_tests():
        plot_sign_tests(tests, ax=_output.new_axes()[0]).figure.savefig(picture)
    if result.selection.empty:
        raise ValueError(f"No learner worked on any file. See {paths['failures']}.")
    print(f"\n{result.selection.to_string(index=False)}\n\n{result}\n\nSaved the tables in {out}.")
