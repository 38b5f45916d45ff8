"""Judging the two answers of each stage, and keeping the verdicts."""

from typing import Any, NamedTuple

from .._base.types import Floats
from ._report import AGREE, DIFFER, LISTED, Stage
from .tolerances import ROUNDING, ROUNDING_LIMIT, TOLERANCES, distance, floats, limit

#: An answer of more numbers than this is shown by their count and mean.
_MAX_SHOWN = 3


class Answers(NamedTuple):
    """What R and iron_py each gave."""

    theirs: Any
    ours: Any


class _Discrepancy(NamedTuple):
    """How far apart two answers are, on which scale, and how far apart they may be."""

    gap: float
    scale: str
    allowed: float

    @property
    def agrees(self) -> bool:
        return self.gap <= self.allowed


class Ledger:
    """The stages that have been compared. `fused` says whether R's arithmetic is fused."""

    def __init__(self, *, fused: bool) -> None:
        self.fused = fused
        self.stages: list[Stage] = []

    def add(
        self,
        label: str,
        function: str,
        theirs: Any,
        ours: Any,
        *,
        sample: Floats | None = None,
        excuse: str | None = None,
        again: Answers | None = None,
    ) -> None:
        """Record a stage, under the tolerance of the R `function`.

        `sample` is the input, which a tolerance in shares of its range needs. `excuse` names a
        listed difference that may explain a mismatch. It counts only if `again`, which holds both
        answers with that difference undone, agree.
        """
        answers = Answers(theirs, ours)
        first = self._measure(function, answers, sample)
        if first.agrees:
            self._record(label, answers, first, verdict=AGREE)
        elif excuse and again:
            left = self._measure(function, again, sample)
            verdict = LISTED + excuse if left.agrees else DIFFER
            self._record(label, answers, first, verdict=verdict, rechecked=f"{left.gap:.1e}")
        else:
            self._record(label, answers, first, verdict=DIFFER)

    def add_metric(
        self, model: Any, metric: str, theirs: float, ours: float, y: Floats, preds: Floats
    ) -> None:
        """Record a metric by its relative difference, unless only its rounding's scale agrees."""
        answers = Answers(theirs, ours)
        # uba's loss tolerance has no entry of its own, and is held to that of a metric.
        function = "mae" if metric == "tloss" else metric
        found = self._measure(function, answers, sample=None)
        if not found.agrees and metric in ROUNDING:
            scale = ROUNDING[metric]
            rounding = _Discrepancy(scale.gap(theirs, ours, y, preds), scale.name, ROUNDING_LIMIT)
            if rounding.agrees:
                found = rounding
        verdict = AGREE if found.agrees else DIFFER
        self._record(f"{metric}: {model}", answers, found, verdict=verdict)

    def _measure(self, function: str, answers: Answers, sample: Floats | None) -> _Discrepancy:
        gap = distance(
            function,
            args={"x": sample},
            found={"value": answers.ours},
            wanted={"value": answers.theirs},
        )
        return _Discrepancy(gap, TOLERANCES[function].scale, limit(function, fused=self.fused))

    def _record(
        self,
        label: str,
        answers: Answers,
        found: _Discrepancy,
        *,
        verdict: str,
        rechecked: str = "",
    ) -> None:
        stage = Stage(
            stage=label,
            r=_in_brief(answers.theirs),
            iron_py=_in_brief(answers.ours),
            difference=f"{found.gap:.1e} {found.scale}",
            verdict=verdict,
            tolerance=f"{found.allowed:g}",
            rechecked=rechecked,
        )
        self.stages.append(stage)


def _in_brief(answer: Any) -> str:
    """An answer in a few numbers, for the report's table."""
    if isinstance(answer, dict) and "control.pts" in answer:
        # Each point is a value, a relevance and a slope. Only the values are shown.
        answer = answer["control.pts"][::3]
    elif isinstance(answer, dict):
        answer = list(answer.values())
    numbers = floats(answer)
    if len(numbers) > _MAX_SHOWN:
        return f"{len(numbers):,} values, mean {numbers.mean():.12g}"
    if len(numbers) == 1:
        return f"{numbers[0]:.15g}"
    return " ".join(f"{number:.9g}" for number in numbers)
