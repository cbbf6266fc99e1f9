"""Go's uniform, integer, normal and exponential draws, at every position of a stream at once.

A draw usually takes one output of the stream, but may take more. So each kind of draw is a table:
if it starts at position p, it gives `value[p]`, and the next draw starts at `end[p]`.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from joulie_repro.arrays import Floats, Ints


class Draw(NamedTuple):
    value: Floats
    end: Ints


@dataclass(frozen=True)
class Ziggurat:
    """The constants of Marsaglia and Tsang's method (J. Stat. Softw. 5(8), 2000)."""

    layers: int
    r: float
    area: float
    scale: float
    density: Callable[[Floats], Floats]
    inverse_density: Callable[[float], float]


_NORMAL = Ziggurat(
    layers=128,
    r=3.442619855899,
    area=9.91256303526217e-3,
    scale=2**31,
    density=lambda x: np.exp(-x * x / 2),
    inverse_density=lambda d: math.sqrt(-2 * math.log(d)),
)
_EXPONENTIAL = Ziggurat(
    layers=256,
    r=7.697117470131487,
    area=3.949659822581572e-3,
    scale=2**32,
    density=lambda x: np.exp(-x),
    inverse_density=lambda d: -math.log(d),
)


class Draws:
    """Every draw that a stretch of the stream can give.

    The last position, `exhausted`, is a dead end: a draw that needs more outputs ends there.
    """

    def __init__(self, outputs: Ints) -> None:
        self.exhausted = outputs.size
        self._outputs = np.append(outputs, 0)
        self._following = np.append(np.arange(1, outputs.size + 1), self.exhausted)
        self.uniform = self._uniform()
        self.normal = self._normal()
        self.exponential = self._exponential()

    def below(self, n: Ints, at: Ints) -> tuple[Ints, Ints]:
        """Integers under n, and where their draws end. These are too rare to tabulate."""
        while True:
            w = self._outputs[at] >> 32
            biased = w >= 2**31 - 2**31 % n.astype(np.int64)
            if not biased.any():
                return w % n, self._following[at]
            at = np.where(biased, self._following[at], at)

    def _uniform(self) -> Draw:
        draw = Draw(self._outputs / 2.0**63, self._following.copy())
        return _draw_again(draw, rejected=np.flatnonzero(draw.value == 1))

    def _exponential(self) -> Draw:
        draw, tails, rejected = self._ziggurat(_EXPONENTIAL, self._outputs >> 31)
        draw.value[tails] = _EXPONENTIAL.r - _log(self.uniform.value[tails + 1])
        return _draw_again(draw, rejected)

    def _normal(self) -> Draw:
        j = (self._outputs >> 31).astype(np.int32).astype(np.int64)
        draw, tails, rejected = self._ziggurat(_NORMAL, j)
        for position in tails:
            distance, draw.end[position] = self._normal_tail(position + 1)
            draw.value[position] = math.copysign(distance, j[position])
        return _draw_again(draw, rejected)

    def _normal_tail(self, at: int) -> tuple[float, int]:
        uniform, end = self.uniform
        while True:
            a = -_log(uniform[at]) / _NORMAL.r
            b = -_log(uniform[end[at]])
            at = end[end[at]]
            if 2 * b >= a * a or at == self.exhausted:
                return _NORMAL.r + float(a), at

    def _ziggurat(self, ziggurat: Ziggurat, j: Ints) -> tuple[Draw, Ints, Ints]:
        """The candidate at each position, then the positions in the tail, then those rejected."""
        k, w, f = _layer_tables(ziggurat)
        layer = j & (ziggurat.layers - 1)
        draw = Draw(j * w[layer], self._following.copy())

        unsure = np.flatnonzero(np.abs(j) >= k[layer])
        i = layer[unsure]
        u = self.uniform.value[unsure + 1].astype(np.float32)
        draw.end[unsure] = self.uniform.end[unsure + 1]
        height = f[i] + u * (f[i - 1] - f[i])
        under_curve = height < ziggurat.density(draw.value[unsure]).astype(np.float32)
        return draw, unsure[i == 0], unsure[(i > 0) & ~under_curve]


def _log(uniform: Floats) -> Floats:
    # The dead end holds a zero, whose logarithm is never used. Any other value is left as it is.
    return np.log(uniform + sys.float_info.min)


def _draw_again(draw: Draw, rejected: Ints) -> Draw:
    """Give each rejected position the result of the draw that starts where it ended."""
    pending = np.zeros(draw.end.size, dtype=bool)
    pending[rejected] = True
    while rejected.size:
        retry = draw.end[rejected]
        draw.value[rejected], draw.end[rejected] = draw.value[retry], draw.end[retry]
        pending[rejected] = pending[retry]
        rejected = rejected[pending[rejected]]
    return draw


@cache
def _layer_tables(ziggurat: Ziggurat) -> tuple[Floats, Floats, NDArray[np.float32]]:
    """The paper's k, w and f. Go stores w and f in single precision."""
    x = np.full(ziggurat.layers, ziggurat.r)
    for i in range(ziggurat.layers - 2, 0, -1):
        x[i] = ziggurat.inverse_density(ziggurat.area / x[i + 1] + ziggurat.density(x[i + 1]))
    x[0] = ziggurat.area / ziggurat.density(x[-1])

    k = np.trunc(ziggurat.scale * np.roll(x, 1) / x)
    k[1] = 0
    w = (x / ziggurat.scale).astype(np.float32).astype(np.float64)
    f = ziggurat.density(x).astype(np.float32)
    f[0] = 1
    return k, w, f
