"""The Gaussian model of a message's measurements."""

from collections.abc import Sequence

from spamfilter.bayes import gaussian
from spamfilter.bayes.field import WEIGHT_UNIT

# Values are summed in fixed point, so that forgetting one restores the sums exactly.
VALUE_UNIT = 1000
Sums = tuple[int, int, int]
EMPTY: Sums = (0, 0, 0)
# Log ratios are clipped to this, since real tails are far heavier than a normal distribution's.
CLIP = 1.3


class Measurements:
    def __init__(self, sums: list[list[Sums]]) -> None:
        self.sums = sums  # For ham and for spam, by measurement.
        self._normals = [list(map(_normal, of_class)) for of_class in sums]
        self._parabolas = list(map(_parabola, *self._normals))

    def log_ratios(self, values: Sequence[float | None]) -> list[float]:
        """A missing value says nothing."""
        ratios = [
            0.0 if x is None else (a * x + b) * x + c
            for x, (a, b, c) in zip(values, self._parabolas, strict=True)
        ]
        return [CLIP if ratio > CLIP else -CLIP if ratio < -CLIP else ratio for ratio in ratios]

    def add(self, values: Sequence[float | None], label: int, weight: int) -> None:
        """A negative weight takes the values out again."""
        sums = self.sums[label]
        for index, value in enumerate(values):
            if value is not None:
                fixed = round(value * VALUE_UNIT)
                count, total, squares = sums[index]
                new = (count + weight, total + weight * fixed, squares + weight * fixed * fixed)
                sums[index] = new if new[0] > 0 else EMPTY
        self._normals[label] = list(map(_normal, sums))
        self._parabolas = list(map(_parabola, *self._normals))


def _parabola(ham: gaussian.Normal | None, spam: gaussian.Normal | None) -> gaussian.Parabola:
    """A measurement that one class has never shown says nothing."""
    return gaussian.log_ratio_parabola(ham, spam) if ham and spam else (0.0, 0.0, 0.0)


def _normal(sums: Sums) -> gaussian.Normal | None:
    count, total, squares = sums
    unit = WEIGHT_UNIT * VALUE_UNIT
    return (
        gaussian.fit((count / WEIGHT_UNIT, total / unit, squares / unit / VALUE_UNIT))
        if count
        else None
    )
