"""Getting the golden values from R: to write the fixtures, and to check them."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from iron_py.verify.tolerances import EXACT, FUSED

from . import declared, fixtures, live, picking, real_data, ubl
from .bridge import r
from .functions import FUNCTIONS
from .progress import with_progress
from .tolerances import TOLERANCES, agree
from .values import encode, resolve


def generate() -> None:
    """Run every declared case in R. Nothing is written until all have run."""
    _require_unfused("IRon", "UBL", "uba")
    data = declared.data()
    cases = _answered(declared.cases(), data, earlier=[])
    files = _case_files(cases)
    files["manifest.json"] = {
        "versions": r.versions(),
        "files": list(files),
        "tolerances": {name: tolerance._asdict() for name, tolerance in TOLERANCES.items()},
        "exact": list(EXACT),
        "formals": {name: live.formals(name) for name in FUNCTIONS},
    }
    files["data.json"] = {"data": data}
    if "IRON_PY_DATA" in os.environ:
        files["published.json"] = {
            "published": {n: _published(n) for n in real_data.BENCHMARK_SETS}
        }
    else:
        print("Left published.json as it is, since IRON_PY_DATA is not set.")
    _write(files)
    print(f"Wrote {len(cases)} cases from {_versions()}.")


def generate_picked(patterns: Sequence[str]) -> None:
    """Run the cases whose ids match in R, and leave every other stored case as it is.

    A stored case that matches but is no longer declared is removed.
    """
    wanted = declared.cases()
    stored = fixtures.stored()
    picked = picking.matching([case["id"] for case in wanted + stored], patterns)
    to_run = [case for case in wanted if case["id"] in picked]
    kept = [case for case in stored if case["id"] not in picked]
    _require_unfused(*sorted({name for case in to_run for name in _packages(case)}))
    _require_manifest_to_hold(to_run)

    data = picking.merged_inputs(to_run, kept)
    fresh = _answered(to_run, data, earlier=kept)
    cases = picking.merged_cases(fresh, kept)
    picking.refuse_outdated(kept, data, _results(cases))

    files = _case_files(cases)
    touched = {_file_of(case) for case in wanted + stored if case["id"] in picked}
    changed = {name: files.get(name, {"cases": []}) for name in touched}
    _write(changed | {"data.json": {"data": data}})
    removed = len(picked) - len(fresh)
    print(f"Wrote {len(fresh)} cases from {_versions()}. Removed {removed}, and kept {len(kept)}.")


def check(patterns: Sequence[str] = ()) -> bool:
    """Replay live each stored case whose R package is present, and name what is not.

    With patterns, only the cases whose ids match are replayed.
    """
    cases = fixtures.resolved()
    stale = out_of_date()
    if patterns:
        picked = picking.matching([case["id"] for case in cases + declared.cases()], patterns)
        cases = [case for case in cases if case["id"] in picked]
        stored = [case for case in fixtures.stored() if case["id"] in picked]
        inputs = declared.used_by(stored, fixtures.read("data.json")["data"])
        stale = [name for name in stale if name in picked or name in inputs]

    print(f"Live: {_versions()}. Stored: {fixtures.read('manifest.json')['versions']}.")
    if r.is_fused():
        print(FUSED)
    wrong = [f"The YAML and the fixtures disagree on {stale}."] if stale else []
    absent = Counter()
    wrong += _replay_cases(cases, absent)
    if not patterns:
        wrong += _changed_formals()
        wrong += _replay_published(absent)
    for what, count in absent.items():
        print(f"NOT replayed: {count} of {what}")
    print(*wrong, f"{len(wrong)} disagreements.", sep="\n")
    return not wrong


def out_of_date() -> list[str]:
    """The cases and inputs whose declaration is not what the fixtures hold."""

    def declaration(case: dict) -> Any:
        ours = {key: value for key, value in case.get("ours", {}).items() if key != "value"}
        return case["args"], case.get("difference"), ours

    wanted = {case["id"]: declaration(case) for case in declared.cases()} | declared.data()
    found = {c["id"]: declaration(c) for c in fixtures.stored()} | fixtures.read("data.json")[
        "data"
    ]
    return sorted(key for key in wanted | found if wanted.get(key) != found.get(key))


def _require_unfused(*packages: str) -> None:
    r.require(*packages)
    if r.is_fused():
        raise ValueError(
            "This IRon fuses multiplications with additions. Use a build that does not."
        )


def _require_manifest_to_hold(cases: list[dict]) -> None:
    """The manifest speaks for all cases, so a run of a few must leave it true."""
    manifest = fixtures.read("manifest.json")
    for name, version in r.versions().items():
        stored = manifest["versions"][name]
        if version is not None and version != stored:
            raise ValueError(
                f"The other cases came from {name} {stored}, and this is {version}. "
                "Use that version, or generate all cases."
            )
    for case in cases:
        if _file_of(case) not in manifest["files"]:
            raise ValueError(
                f"The manifest does not list {case['function']} yet. Generate all cases."
            )


def _packages(case: dict) -> Sequence[str]:
    """The R packages that a case needs."""
    function = case["function"]
    if function in ubl.PACKAGES:
        return ubl.PACKAGES[function]
    if function not in FUNCTIONS:
        raise ValueError(f"In {case['id']}, the function is not one of conformance/functions.py.")
    package, _ = FUNCTIONS[function]
    return [package]


def _answered(cases: list[dict], data: dict[str, list], earlier: list[dict]) -> list[dict]:
    """The cases with R's answers. Each may use the result of an earlier one."""
    results = _results(earlier)
    answered = []
    for case in with_progress(cases, "Generating"):
        try:
            args = resolve(case["args"], data, results)
        except KeyError as missing:
            raise ValueError(
                f"{case['id']} uses {missing}, which is neither an input in data.yaml nor a case "
                "that is stored or has run before it. Mend the name, or generate that case too."
            ) from None
        outcomes = _outcomes(case | {"args": args})
        results[case["id"]] = outcomes["iron"].get("value")
        answered.append(case | outcomes)
    return answered


def _results(cases: list[dict]) -> dict[str, Any]:
    return {case["id"]: case["iron"].get("value") for case in cases}


def _file_of(case: dict) -> str:
    return f"cases/{case['function']}.json"


def _case_files(cases: list[dict]) -> dict[str, dict]:
    files = {}
    for case in cases:
        document = files.setdefault(_file_of(case), {"cases": []})
        document["cases"].append(case)
    return files


def _write(files: dict[str, dict]) -> None:
    texts = {name: _text(document) for name, document in files.items()}
    (fixtures.FOLDER / "cases").mkdir(exist_ok=True)
    for name, text in texts.items():
        (fixtures.FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
    fixtures.read.cache_clear()


def _replay_cases(cases: list[dict], absent: Counter) -> list[str]:
    """The cases on which R now disagrees. Those that it cannot run are counted in `absent`."""
    wrong = []
    replayed = 0
    identical = 0
    for case in with_progress(cases, "Replaying"):
        function = case["function"]
        needed = _packages(case)
        if not all(map(r.version, needed)):
            absent[f"{function} (needs {' and '.join(needed)})"] += 1
            continue
        now = _outcomes(case)
        replayed += 1
        identical += all(now[key] == case[key] for key in now)
        if not all(agree(function, case["args"], now[key], case[key], r.is_fused()) for key in now):
            wrong.append(f"{case['id']}: R now gives {now}")
    print(f"Replayed {replayed} cases live; {identical} are identical to the last bit.")
    return wrong


def _changed_formals() -> list[str]:
    wrong = []
    for name, stored in fixtures.read("manifest.json")["formals"].items():
        if r.version(FUNCTIONS[name][0]) and live.formals(name) != stored:
            wrong.append(f"{name}: its arguments are now {live.formals(name)}")
    return wrong


def _replay_published(absent: Counter) -> list[str]:
    wrong = []
    for name, stored in fixtures.read("published.json")["published"].items():
        if r.version("IRon") is None or "IRON_PY_DATA" not in os.environ:
            absent["published predictions (needs IRon and IRON_PY_DATA)"] += 1
        elif not agree("sera", {}, {"value": _published(name)}, {"value": stored}):
            wrong.append(f"published/{name}: R now gives {_published(name)}")
    return wrong


def _outcomes(case: dict) -> dict:
    function, args = case["function"], case["args"]
    outcomes = {"iron": (ubl if function in ubl.PACKAGES else live).call(function, args)}
    if expression := case.get("ours", {}).get("r"):
        if function in ubl.PACKAGES:
            outcome = ubl.evaluate(function, args, expression)
            if "error" in outcome:
                raise ValueError(f"In {case['id']}, `r` fails: {outcome['error']}")
            value = outcome["value"]
        else:
            iron = resolve({"result": "it"}, {}, {"it": outcomes["iron"].get("value")})
            if (given := live.unfused(function, args)) is not args:
                expression = f"phi <- function(...) phi.trues; {expression}"
            value = live.evaluate(expression, given | {"iron": iron})
        outcomes["ours"] = case["ours"] | {"value": value}
    return outcomes


def _published(name: str) -> dict:
    train, test, preds = real_data.published(name)
    ph = live.call("phi.control", {"y": encode(train.y)})["value"]
    frame = {model: encode(preds[model]) for model in preds}
    args = {"trues": encode(test.y), "preds": {"frame": frame}, "ph": {"list": ph}}
    return live.call("sera", args)["value"]


def _versions() -> str:
    return ", ".join(f"{name} {version or 'absent'}" for name, version in r.versions().items())


def _text(document: dict) -> str:
    """JSON with a line for each case or input, so that a diff names what changed."""

    def dump(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"), allow_nan=False)

    parts = [f'"format_version":{fixtures.FORMAT_VERSION}']
    for key, group in document.items():
        if isinstance(group, dict):
            lines, ends = [f"{dump(name)}:{dump(item)}" for name, item in group.items()], "{}"
        else:
            lines, ends = list(map(dump, group)), "[]"
        parts.append(f"{dump(key)}:{ends[0]}\n" + ",\n".join(lines) + f"\n{ends[1]}")
    return "{" + ",\n".join(parts) + "}\n"
