"""Compare iron_py with IRon, UBL and uba. This needs R and rpy2; see docs/contributing.md."""

import argparse
import json
import secrets
import sys

# The commands import NumPy only when they run, because R must load first.
from . import embedded


def _generate(args: argparse.Namespace) -> bool:
    from .golden import generate, generate_picked

    if args.patterns:
        generate_picked(args.patterns)
    else:
        generate()
    return True


def _check(args: argparse.Namespace) -> bool:
    from .golden import check

    return check(args.patterns)


def _differential(args: argparse.Namespace) -> bool:
    from iron_py._base.table import text_table
    from iron_py.verify.tolerances import FUSED

    from .bridge import r
    from .differential import run_iron, run_ubl
    from .tolerances import TOLERANCES

    if args.count < 1:
        raise ValueError(f"count must be at least 1, not {args.count}.")
    report = (run_ubl if args.ubl else run_iron)(args.count, args.seed)
    for failure in report.failures:
        print(json.dumps(failure), file=sys.stderr)
    against = (f"{name} {r.version(name)}" for name in (["UBL", "uba"] if args.ubl else ["IRon"]))
    print(f"Seed {args.seed}, against {' and '.join(against)}.")
    if r.is_fused():
        print(FUSED)
    rows = [
        (name, count, report.worst[name], "{:g} {}".format(*TOLERANCES[name]))
        for name, count in report.cases.items()
    ]
    print(text_table(["function", "cases", "worst", "tolerance"], rows))
    print(f"Covered by listed differences: {dict(report.listed) or 'none'}.")
    print(f"{len(report.failures)} unlisted differences.")
    return not report.failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m conformance", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: object, text: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text)
        added.set_defaults(run=run)
        return added

    generate = command("generate", _generate, "Run the declared cases in R, and write fixtures/.")
    check = command("check", _check, "Check that fixtures/ holds what R gives now.")
    for takes_patterns in (generate, check):
        takes_patterns.add_argument(
            "patterns",
            nargs="*",
            metavar="PATTERN",
            help="only the cases with this id, in which * stands for anything, as in 'sera/*'; "
            "default: all",
        )
    random = command("differential", _differential, "Run fresh random cases on both.")
    random.add_argument("count", type=int, nargs="?", default=1000, help="default: 1000")
    random.add_argument("--seed", type=int, default=secrets.randbits(31), help="default: a new one")
    random.add_argument("--ubl", action="store_true", help="against UBL and uba, in place of IRon")
    args = parser.parse_args()
    try:
        embedded.start()
        return 0 if args.run(args) else 1
    except (ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
