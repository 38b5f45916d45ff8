import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

from iron_py import phi_control

plt.switch_backend("Agg")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    """Leave out the slow tests, unless `--slow`, `-m`, `-k` or their own name asks for them."""
    if config.option.slow or config.option.markexpr or config.option.keyword:
        return
    named = {argument.split("::", 1)[1] for argument in config.args if "::" in argument}

    def is_wanted(item):
        if item.get_closest_marker("slow") is None:
            return True
        return item.name in named or item.originalname in named

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = [item for item in items if is_wanted(item)]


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
