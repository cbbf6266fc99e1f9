"""Go's `math/rand` source: the lagged Fibonacci generator y[n] = y[n−607] + y[n−273] mod 2^64."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]

LONG_LAG = 607
SHORT_LAG = 273
_MODULUS = 2**31 - 1
_MULTIPLIER = 48271
_DISCARDED_STEPS = 20
_MASK_STEPS = 7_800_000_000_000
_HISTORY_ORDER = (333 - np.arange(LONG_LAG)) % LONG_LAG


class Stream:
    """The outputs that Go gives after `rand.NewSource(seed)`."""

    def __init__(self, seed: int) -> None:
        words = _fill(seed, shifts=(40, 20, 0)) ^ _mask()
        self._history = words[_HISTORY_ORDER]

    def peek(self, count: int) -> NDArray[np.int64]:
        """The low 63 bits of the next outputs, without consuming them."""
        outputs = _extend(self._history, count)[LONG_LAG:]
        return outputs.view(np.int64) & (2**63 - 1)

    def skip(self, count: int) -> None:
        self._history = _extend(self._history, count)[-LONG_LAG:]


def _extend(history: Words, count: int) -> Words:
    """The history followed by its next values. The short lag allows 273 in one addition."""
    y = np.empty(LONG_LAG + count + SHORT_LAG, dtype=np.uint64)
    y[:LONG_LAG] = history
    for n in range(LONG_LAG, LONG_LAG + count, SHORT_LAG):
        oldest = n - LONG_LAG
        y[n : n + SHORT_LAG] = y[oldest : oldest + SHORT_LAG] + y[n - SHORT_LAG : n]
    return y[: LONG_LAG + count]


@cache
def _multiplier_powers() -> Words:
    """Step k of the seeding generator is its start times the k-th of these. Three make a word."""
    steps = range(_DISCARDED_STEPS + 1, _DISCARDED_STEPS + 1 + 3 * LONG_LAG)
    powers = [pow(_MULTIPLIER, step, _MODULUS) for step in steps]
    return np.array(powers, dtype=np.uint64).reshape(LONG_LAG, 3).T


def _fill(seed: int, shifts: tuple[int, int, int]) -> Words:
    start = seed % _MODULUS or 89482311
    first, second, third = start * _multiplier_powers() % _MODULUS
    words: Words = (first << shifts[0]) ^ (second << shifts[1]) ^ (third << shifts[2])
    return words


@cache
def _mask() -> Words:
    """Go's table of 607 constants: the generator's own state after 7.8e12 steps."""
    history = _fill(1, shifts=(20, 10, 0))[_HISTORY_ORDER]
    advanced = np.correlate(_extend(history, LONG_LAG - 1), _jump_weights(_MASK_STEPS))
    mask = np.empty(LONG_LAG, dtype=np.uint64)
    mask[(_HISTORY_ORDER - _MASK_STEPS % LONG_LAG) % LONG_LAG] = advanced
    return mask


def _jump_weights(steps: int) -> Words:
    """Weights c with y[n + steps] = Σ c[j]·y[n + j]: x^steps modulo x^607 − x^334 − 1."""
    weights = np.ones(1, dtype=np.uint64)
    for bit in bin(steps)[2:]:
        weights = np.convolve(weights, weights)
        if bit == "1":
            weights = np.insert(weights, 0, 0)
        while weights.size > LONG_LAG:
            overflow = weights[LONG_LAG:]
            middle = LONG_LAG - SHORT_LAG
            weights = np.pad(weights[:LONG_LAG], (0, max(0, overflow.size - SHORT_LAG)))
            weights[: overflow.size] += overflow
            weights[middle : middle + overflow.size] += overflow
    return weights
