"""Time `sera_loss` and its gradient against the MSE loss's, for docs/evidence.md."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from statistics import median
from timeit import timeit
from typing import Any

import jax
import numpy as np
import torch

import iron_py as ip

from .pages import fill, markdown_table

SIZES = (128, 4096, 262_144)
ROUNDS = 15
#: The first calls compile, or pay for the table of weights, as the first batches of training do.
WARM_UP = 300
SECONDS_IN_A_ROUND = 0.02

Loss = Callable[[Any, Any], Any]


def torch_step(loss: Loss, y: np.ndarray, preds: np.ndarray) -> Callable[[], Any]:
    trues, given = torch.tensor(y), torch.tensor(preds, requires_grad=True)

    def step() -> None:
        given.grad = None
        loss(given, trues).backward()

    return step


def compiled_step(loss: Loss, y: np.ndarray, preds: np.ndarray) -> Callable[[], Any]:
    return torch_step(torch.compile(loss, fullgraph=True, dynamic=True), y, preds)


def jax_step(loss: Loss, y: np.ndarray, preds: np.ndarray) -> Callable[[], Any]:
    step = partial(jax.jit(jax.value_and_grad(loss)), *map(jax.numpy.asarray, (preds, y)))
    return lambda: jax.block_until_ready(step())


def compared(ours: Callable[[], Any], mse: Callable[[], Any]) -> str:
    """The two take turns, so that a change in the machine's load touches both."""
    for call in (ours, mse):
        timeit(call, number=WARM_UP)
    count = max(1, int(SECONDS_IN_A_ROUND / timeit(ours, number=1)))
    rounds = [(timeit(ours, number=count), timeit(mse, number=count)) for _ in range(ROUNDS)]
    microseconds = 1e6 * median(own for own, _ in rounds) / count
    return f"{median(own / plain for own, plain in rounds):.1f} ({microseconds:,.0f} µs)"


def main() -> None:
    torch.set_num_threads(1)
    y, noise = np.random.default_rng(0).lognormal(size=(2, max(SIZES))).astype(np.float32)
    ph, preds = ip.phi_control(y), y + noise

    def ours(preds: Any, trues: Any) -> Any:
        return ip.sera_loss(trues, preds, ph)

    rows = []
    for name, step, mse in [
        ("PyTorch, eager", torch_step, torch.nn.functional.mse_loss),
        ("`torch.compile`", compiled_step, torch.nn.functional.mse_loss),
        ("`jax.jit`", jax_step, lambda preds, trues: ((preds - trues) ** 2).mean()),
    ]:
        cells = [compared(*(step(f, y[:n], preds[:n]) for f in (ours, mse))) for n in SIZES]
        rows.append([name, *cells])
        print(*rows[-1], sep="  ", flush=True)
    table = markdown_table(["times MSE's time", *(f"{n:,} values" for n in SIZES)], rows)
    fill(speed_loss=f"{table}\n\nPyTorch {version('torch')}, JAX {version('jax')}.")


if __name__ == "__main__":
    main()
