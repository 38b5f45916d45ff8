"""Getting the golden values from R: to write the fixtures, and to check them."""

import json
import os
from collections import Counter
from typing import Any

from iron_py.verify.tolerances import EXACT, FUSED

from . import declared, fixtures, live, real_data, ubl
from .bridge import r
from .functions import FUNCTIONS
from .tolerances import TOLERANCES, agree
from .values import encode, resolve


def generate() -> None:
    """Run every declared case in R. Nothing is written until all have run."""
    r.require("IRon", "UBL", "uba")
    if r.is_fused():
        raise ValueError(
            "This IRon fuses multiplications with additions. Use a build that does not."
        )
    data, results, files = declared.data(), {}, {}
    for case in declared.cases():
        case |= _outcomes(case | {"args": resolve(case["args"], data, results)})
        results[case["id"]] = case["iron"].get("value")
        files.setdefault(f"cases/{case['function']}.json", {"cases": []})["cases"].append(case)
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
    (fixtures.FOLDER / "cases").mkdir(exist_ok=True)
    for name, document in files.items():
        (fixtures.FOLDER / name).write_text(_text(document), encoding="utf-8", newline="\n")
    print(f"Wrote {len(results)} cases from {_versions()}.")


def check() -> bool:
    """Replay live each stored case whose R package is present, and name what is not."""
    print(f"Live: {_versions()}. Stored: {fixtures.read('manifest.json')['versions']}.")
    if r.is_fused():
        print(FUSED)
    wrong, absent, replayed, identical = [], Counter(), 0, 0
    if stale := out_of_date():
        wrong.append(f"The YAML and the fixtures disagree on {stale}.")
    for case in fixtures.resolved():
        function, args = case["function"], case["args"]
        needed = ubl.PACKAGES.get(function) or FUNCTIONS[function][:1]
        if not all(map(r.version, needed)):
            absent[f"{function} (needs {' and '.join(needed)})"] += 1
            continue
        now = _outcomes(case)
        replayed += 1
        identical += all(now[key] == case[key] for key in now)
        if not all(agree(function, args, now[key], case[key], r.is_fused()) for key in now):
            wrong.append(f"{case['id']}: R now gives {now}")
    for name, stored in fixtures.read("manifest.json")["formals"].items():
        if r.version(FUNCTIONS[name][0]) and live.formals(name) != stored:
            wrong.append(f"{name}: its arguments are now {live.formals(name)}")
    for name, stored in fixtures.read("published.json")["published"].items():
        if r.version("IRon") is None or "IRON_PY_DATA" not in os.environ:
            absent["published predictions (needs IRon and IRON_PY_DATA)"] += 1
        elif not agree("sera", {}, {"value": _published(name)}, {"value": stored}):
            wrong.append(f"published/{name}: R now gives {_published(name)}")
    print(f"Replayed {replayed} cases live; {identical} are identical to the last bit.")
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
