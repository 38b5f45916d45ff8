"""Reading the YAML under cases/ into the form that fixtures store."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from iron_py.verify.tolerances import floats

from . import samples
from .values import encode

FOLDER = Path(__file__).parent / "cases"


def _read(name: str) -> Any:
    return yaml.safe_load((FOLDER / f"{name}.yaml").read_text(encoding="utf-8"))


def cases() -> list[dict]:
    """Every case, in an order in which references point backwards."""
    found = []
    for group in [*_read("stages"), *_read("arguments"), *_read("differences"), *_read("ubl")]:
        for name, own in group["cases"].items():
            for item in _flat(group.get("each", [""])):
                text = json.dumps(group.get("shared", {}) | own).replace("$", item)
                args = _references(json.loads(text))
                notes = {key: args.pop(key) for key in ("difference", "ours") if key in args}
                identifier = "/".join(filter(None, (group["function"], name, item)))
                found.append(
                    {"id": identifier, "function": group["function"], "args": args} | notes
                )
    return found


def data() -> dict[str, list]:
    """The inputs that some case uses."""
    found = {}
    for name, recipe in _read("data").items():
        # Seeded by name, on the frozen legacy stream, so that one input never moves another.
        rng = np.random.RandomState(zlib.crc32(name.encode()))
        y = floats(recipe) if isinstance(recipe, list) else samples.make(rng, recipe)
        found[name] = recipe if isinstance(recipe, list) else encode(y)
        found[f"{name}~"] = encode(samples.predictions(rng, y))
    return used_by(cases(), found)


def used_by(users: list[dict], inputs: dict[str, list]) -> dict[str, list]:
    """Those of the inputs to which one of the given cases refers."""
    text = json.dumps([case["args"] for case in users])
    return {name: values for name, values in inputs.items() if json.dumps({"data": name}) in text}


def _flat(items: Any) -> list[str]:
    return [items] if isinstance(items, str) else [leaf for item in items for leaf in _flat(item)]


def _references(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _references(item) for key, item in value.items()}
    if isinstance(value, str) and value[0] in "@=":
        return {"data" if value[0] == "@" else "result": value[1:]}
    return value
