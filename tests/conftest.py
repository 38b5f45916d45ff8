import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

from iron_py import phi_control

plt.switch_backend("Agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def skewed(rng):
    """A target, noisy predictions of it, and its relevance function."""
    y = rng.lognormal(size=500)
    return y, y + rng.normal(size=500), phi_control(y)


@pytest.fixture
def real_folder():
    if "IRON_PY_DATA" not in os.environ:
        pytest.skip("IRON_PY_DATA does not name the real data")
    return Path(os.environ["IRON_PY_DATA"])


@pytest.fixture
def root():
    return Path(__file__).parents[1]
