"""Run your own data through R's IRon and through iron_py, and compare each stage.

It needs R with IRon, and no Python package for R. UBL and uba are compared too where R has them.
"""

from ._report import Verification
from ._stages import verify

__all__ = ["Verification", "verify"]


def __dir__() -> list[str]:
    return __all__
