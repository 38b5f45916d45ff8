"""Reading an answer of R, which answer.R writes as one vector of doubles to keep every bit.

A value starts with its kind. A text goes on with its length and its characters' code points. A list
or a vector of numbers goes on with its length, the number of its names, those names, and its items.
"""

from typing import Any

from .._base.types import Floats

#: The kinds of value, as answer.R numbers them. Any other is a vector of numbers.
_TEXT = 0
_LIST = 1


def read_answer(doubles: Floats) -> Any:
    """The value in `doubles`: a string, an array, or a dict for a list or anything with names."""
    return _AnswerReader(doubles).value()


class _AnswerReader:
    """Reads the doubles from first to last."""

    def __init__(self, doubles: Floats) -> None:
        self._doubles = doubles
        self._position = 0

    def value(self) -> Any:
        kind = self._integer()
        if kind == _TEXT:
            return self._text()
        length = self._integer()
        name_count = self._integer()
        names = [self._text() for _ in range(name_count)]
        if kind == _LIST:
            items = [self.value() for _ in range(length)]
            return dict(zip(names, items, strict=True))
        numbers = self._take(length)
        if names:
            return dict(zip(names, numbers, strict=True))
        return numbers

    def _text(self) -> str:
        length = self._integer()
        return "".join(chr(int(code)) for code in self._take(length))

    def _integer(self) -> int:
        return int(self._take(1)[0])

    def _take(self, count: int) -> Floats:
        start = self._position
        self._position += count
        return self._doubles[start : self._position]
