"""Running a study's tasks in parallel, and keeping each one's result as it arrives."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from sys import modules
from tempfile import NamedTemporaryFile
from types import CodeType, FunctionType
from typing import Any

import joblib
import pandas as pd
from tqdm.auto import tqdm

Task = Callable[[], Any]


class Failure(str):
    """Why a task or a candidate gave no result."""

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        return cls(f"{type(error).__name__}: {error}".strip())


def run_tasks(
    tasks: Mapping[Any, Task], folder: Path | None, n_jobs: int | None, label: str | None
) -> dict[Any, Any]:
    """Each task's JSON result, or a `Failure`. Failed tasks are not kept, so they are retried."""
    results, paths = {}, {}
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        paths = {key: folder / f"{fingerprint(task)}.json" for key, task in tasks.items()}
        for key, path in paths.items():
            with suppress(FileNotFoundError, ValueError):  # not done yet, or damaged since
                results[key] = json.loads(path.read_bytes())
    pending = [joblib.delayed(_attempt)(k, task) for k, task in tasks.items() if k not in results]
    with tqdm(desc=label, total=len(tasks), initial=len(results), disable=label is None) as bar:
        # One task at a time, or a kill would lose the finished ones in a batch.
        for key, result in joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(
            pending
        ):
            results[key] = result
            if folder is not None and not isinstance(result, Failure):
                # Written here, as workers may be on other machines; renamed only once whole.
                with NamedTemporaryFile("w", dir=folder, suffix=".part", delete=False) as file:
                    json.dump(result, file)
                os.replace(file.name, paths[key])
            bar.update()
    return {key: results[key] for key in tasks}


def _attempt(key: Any, task: Task) -> tuple[Any, Any]:
    try:
        return key, task()
    except Exception as error:
        return key, Failure.of(error)


def fingerprint(value: Any) -> str:
    """A digest that is the same in every process, and changes with data, settings or code."""
    return hashlib.sha256(repr(_describe(value)).encode()).hexdigest()[:32]


def _describe(value: Any) -> Any:
    # A pickle will not do: it names a user's class without its code, holds the state of a SciPy
    # distribution's generator, and depends on how pandas happens to store a frame.
    match value:
        case str() | bytes() | int() | float() | None:
            return value
        case list() | tuple():
            return [_describe(item) for item in value]
        case set() | frozenset():
            return sorted(map(fingerprint, value))
        case Mapping():
            return [_describe(item) for item in value.items()]
        case pd.DataFrame():
            levels = [getattr(dtype, "categories", pd.Index([])).tolist() for dtype in value.dtypes]
            rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
            return _describe([list(value.columns), list(map(str, value.dtypes)), levels, rows])
        case partial():
            return _describe([value.func, value.args, value.keywords])
        case CodeType():
            return _describe([value.co_code, value.co_consts, value.co_names])
        case type() | FunctionType():
            package = modules.get(value.__module__.partition(".")[0])
            version = getattr(package, "__version__", None)
            return value.__module__, value.__qualname__, version or _describe(_code(value))
    if hasattr(value, "get_params"):
        return _describe([type(value), value.get_params(deep=False)])
    if hasattr(value, "rvs"):
        return _describe(value.rvs(size=256, random_state=0))
    return joblib.hash(value)


def _code(value: type | FunctionType) -> list[Any]:
    """What a user's own class or function does, as far as it can be seen from outside."""
    if isinstance(value, type):
        own = [item for item in vars(value).values() if isinstance(item, FunctionType)]
        return [own, [base for base in value.__bases__ if base is not object]]
    seen = [cell.cell_contents for cell in value.__closure__ or ()]
    seen += [value.__globals__.get(name) for name in value.__code__.co_names]
    plain = [item for item in seen if isinstance(item, str | int | float | list | tuple)]
    helpers = [item.__code__ for item in seen if isinstance(item, FunctionType)]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, plain, helpers]
