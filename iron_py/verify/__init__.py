"""Run your own data through R's IRon and through iron_py, and compare each stage.

It needs R with IRon, and no Python package for R. UBL and uba are compared too where R has them.
"""

# Read _stages.py first: `verify` there runs the comparisons of _iron.py, _uba.py and _ubl.py.
# Each hands both answers to _ledger.py, which judges them by tolerances.py, and _causes.py names
# the differences that are on purpose. _report.py is the result. r.py speaks to R: _rscript.py
# carries its requests to server.R and answer.R, and _answers.py reads what comes back.

from ._report import Verification
from ._stages import verify

__all__ = ["Verification", "verify"]


def __dir__() -> list[str]:
    return __all__
