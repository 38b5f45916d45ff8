"""The harness's R: `verify`'s requests and answers, carried by rpy2, for the fixtures' values."""

import json
from functools import cache
from typing import Any

import numpy as np

from iron_py.verify.r import ANSWER, Session, through_rscript
from iron_py.verify.tolerances import floats

from . import embedded

#: R's NA is the NaN with these low bits.
NA = np.array(0x7FF80000000007A2).view(float)


class FixtureSession(Session):
    """A session that also takes every value that the fixtures encode."""

    def source(self, value: Any, vectors: list) -> str:
        match value:
            case {"frame": columns}:
                return f"as.data.frame({self.source({'list': columns}, vectors)})"
            case {"factor": labels}:
                return f"factor({self.source(labels, vectors)})"
            case {"text": words}:
                return f"c({', '.join(map(json.dumps, words))})"
            case {"formula": text}:
                return f"as.formula({json.dumps(text)})"
            case list():
                numbers = floats(value)
                if "NA" in value:
                    numbers[[item == "NA" for item in value]] = NA
                value = numbers
        return super().source(value, vectors)


def through_rpy2(request: str, doubles: np.ndarray) -> np.ndarray:
    vector = embedded.start().FloatSexpVector.from_memoryview(memoryview(doubles))
    return np.array(_answer()(request, vector).memoryview())


@cache
def _answer() -> Any:
    return embedded.start().baseenv["source"](str(ANSWER))[0]


r = FixtureSession(through_rpy2)
#: For the tools that time R, which should share no library or thread with Python.
rscript = FixtureSession(through_rscript)
