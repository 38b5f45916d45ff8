"""R inside this process, through rpy2.

With R from conda and rpy2 from pip, R must load before NumPy, which would bring in an older C++
library than R needs. So this file imports neither NumPy nor iron_py, and a command calls `start`
before it imports anything else.
"""

import os
from functools import cache
from types import ModuleType


@cache
def start() -> ModuleType:
    """Start R, and give rpy2's low-level interface, which converts nothing on its own."""
    os.environ["LANGUAGE"] = "en"  # The fixtures store R's messages in English.
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise OSError(
            f"rpy2 could not start R: {error}. Put R on PATH, and then run: "
            'pip install -e ".[conformance]"'
        ) from error
    return rinterface
