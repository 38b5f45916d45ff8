"""Running a study's tasks in parallel, and keeping each one's result as it arrives."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import joblib
import numpy as np
from tqdm.auto import tqdm

from ._fingerprint import fingerprint

#: A task yields its probe, some numbers that cost a small part of the work, and then its result
#: as plain JSON. No digest can see all that a learner's code depends on, so a saved result is
#: used only if the task still gives the probe that was saved with it.
Task = Callable[[], Iterator[Any]]
#: Probes may differ by this share, because a sum over several threads rounds differently each time.
_ROUNDING = 1e-12


class Failure(str):
    """Why a task or a candidate gave no result."""


def run_tasks(
    tasks: Mapping[Any, Task], folder: Path | None, n_jobs: int | None, label: str | None
) -> dict[Any, Any]:
    """Each task's result, or a `Failure`, which is not kept."""
    paths, results = {}, {}
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        paths = {key: folder / f"{fingerprint([key, task])}.json" for key, task in tasks.items()}
    pending = (joblib.delayed(_attempt)(k, task, _saved(paths.get(k))) for k, task in tasks.items())
    # joblib returns a batch only when all of it is done, so an interruption would lose its finished
    # tasks. Batches of one task avoid that.
    done = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(pending)
    for key, result, new_probe in tqdm(done, desc=label, total=len(tasks), disable=label is None):
        results[key] = result
        if folder is not None and new_probe is not None:
            # This process saves the result, because a worker may be on another machine. The file
            # gets its real name last, so that an interruption cannot leave half a result.
            with NamedTemporaryFile("w", dir=folder, suffix=".part", delete=False) as file:
                json.dump({"probe": new_probe, "result": result}, file)
            os.replace(file.name, paths[key])
    return {key: results[key] for key in tasks}


def _saved(path: Path | None) -> tuple[list[float], Any] | None:
    try:
        saved = json.loads(path.read_bytes()) if path else {}
        return saved["probe"], saved["result"]
    except (FileNotFoundError, ValueError, TypeError, KeyError):  # not done yet, or damaged since
        return None


def _attempt(key: Any, task: Task, saved: tuple[list[float], Any] | None) -> tuple[Any, Any, Any]:
    """The key, the result and, if that result is a new one to keep, its probe."""
    try:
        steps = task()
        probe = next(steps)
        if saved and _alike(probe, saved[0]):
            return key, saved[1], None
        return key, next(steps), probe
    except Exception as error:
        return key, Failure(f"{type(error).__name__}: {error}".strip()), None


def _alike(a: list[float], b: list[float]) -> bool:
    return len(a) == len(b) and np.allclose(a, b, rtol=_ROUNDING, atol=0, equal_nan=True)
