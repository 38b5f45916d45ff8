"""Running a study's tasks in parallel, and keeping each one's result as it arrives."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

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


class _Saved(NamedTuple):
    """What the file of a finished task holds."""

    probe: list[float]
    result: Any


class _Attempt(NamedTuple):
    """What a worker sends back."""

    key: Any
    result: Any
    #: None if there is nothing to save, because the task failed or its saved result still holds.
    new_probe: list[float] | None = None


def run_tasks(
    tasks: Mapping[Any, Task], folder: Path | None, n_jobs: int | None, label: str | None
) -> dict[Any, Any]:
    """Each task's result or `Failure`, in the order of `tasks`.

    Results are saved in `folder`, but failures are not. A `label` turns on the progress bar.
    """
    paths = {}
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        for key, task in tasks.items():
            paths[key] = folder / f"{fingerprint([key, task])}.json"

    attempt_later = joblib.delayed(_attempt)
    pending = (attempt_later(key, task, _load(paths.get(key))) for key, task in tasks.items())
    # joblib returns a batch only when all of it is done, so an interruption would lose its finished
    # tasks. Batches of one task avoid that.
    parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    results = {}
    for attempt in tqdm(parallel(pending), desc=label, total=len(tasks), disable=label is None):
        results[attempt.key] = attempt.result
        # This process saves the result, because a worker may be on another machine.
        if folder is not None and attempt.new_probe is not None:
            _save(paths[attempt.key], _Saved(attempt.new_probe, attempt.result))
    return {key: results[key] for key in tasks}


def _save(path: Path, saved: _Saved) -> None:
    # The file gets its real name last, so that an interruption cannot leave half a result.
    with NamedTemporaryFile("w", dir=path.parent, suffix=".part", delete=False) as file:
        json.dump({"probe": saved.probe, "result": saved.result}, file)
    os.replace(file.name, path)


def _load(path: Path | None) -> _Saved | None:
    """The saved result, or None if the task is not done yet or its file has been damaged."""
    if path is None:
        return None
    try:
        content = json.loads(path.read_bytes())
        return _Saved(content["probe"], content["result"])
    except FileNotFoundError, ValueError, TypeError, KeyError:
        return None


def _attempt(key: Any, task: Task, saved: _Saved | None) -> _Attempt:
    """Run a task's probe, and then the rest of it unless the saved result still holds."""
    try:
        steps = task()
        probe = next(steps)
        if saved is not None and _same_probe(probe, saved.probe):
            return _Attempt(key, saved.result)
        return _Attempt(key, next(steps), new_probe=probe)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".strip()
        return _Attempt(key, Failure(reason))


def _same_probe(new: list[float], saved: list[float]) -> bool:
    if len(new) != len(saved):
        return False
    return np.allclose(new, saved, rtol=_ROUNDING, atol=0, equal_nan=True)
