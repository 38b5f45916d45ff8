"""Running a study's tasks in parallel, and keeping each one's result as it arrives."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import joblib
from tqdm.auto import tqdm

from ._fingerprint import fingerprint

Task = Callable[[], Any]


class Failure(str):
    """Why a task or a candidate gave no result."""

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        return cls(f"{type(error).__name__}: {error}".strip())


def run_tasks(
    tasks: Mapping[Any, Task], folder: Path | None, n_jobs: int | None, label: str | None
) -> dict[Any, Any]:
    """Each task's JSON result, or a `Failure`. What failed even in part is not kept."""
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
            parts = result if isinstance(result, list) else [result]
            if folder is not None and not any(isinstance(part, Failure) for part in parts):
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
