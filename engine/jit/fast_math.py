"""An exp, a tanh and a log that can run on several numbers at once.

The C library's take one number at a time. These have no calls or tables, so the compiler can run
them across SIMD lanes. They stay within 4 units in the last place.

Each splits off a power of 2, which a float keeps apart anyway as its exponent. What is left is so
small a range that a short formula covers it.
"""

import math

import numpy as np

LOG2 = math.log(2)
# The sum of these two is log(2) to more digits than one float can hold.
LOG2_HIGH = 0.6931471803691238
LOG2_LOW = 1.9082149292705877e-10

# A float's bits are its sign, then its exponent plus a bias, and then its fraction.
FRACTION_BITS = 52
EXPONENT_BIAS = 1023
SQRT_HALF_BITS = 0x3FE6A09E667F3BCD  # the bits of the float √½
ROUNDER = 1.5 * 2.0**FRACTION_BITS  # a float this large is always whole, so adding it rounds


def exp(x: float) -> float:
    """exp(x) = 2**k · exp(r), where r = x - k · log(2) is small."""
    if x < -746:  # from here on the answer is 0
        x = -746.0
    elif x > 710:  # from here on it is inf
        x = 710.0
    k = (x * (1 / LOG2) + ROUNDER) - ROUNDER
    r = x - k * LOG2_HIGH - k * LOG2_LOW
    even, odd = pade(r / 2)
    exp_r = 1 + 2 * odd / (even - odd)
    half = (k / 2 + ROUNDER) - ROUNDER  # 2**k itself may be out of range, so it takes two steps
    return exp_r * two_to(half) * two_to(k - half)


def tanh(x: float) -> float:
    """tanh(x) = (exp(2x) - 1) / (exp(2x) + 1), with exp(2x) found as above and multiplied out."""
    size = abs(x)
    if size > 20:  # from here on the answer is ±1
        size = 20.0
    k = (size * (2 / LOG2) + ROUNDER) - ROUNDER
    even, odd = pade(size - k * (LOG2 / 2))
    less = two_to(k) - 1
    more = two_to(k) + 1
    numerator = less * even + more * odd
    denominator = more * even + less * odd
    return math.copysign(numerator / denominator, x)


def log(x: float) -> float:
    """log(x) = k · log(2) + log(m), where m = x / 2**k lies between √½ and √2."""
    shift = 60.0 if x < 1e-300 else 0.0  # the tiniest floats have no exponent of their own
    bits = np.float64(x * two_to(shift)).view(np.int64)
    exponent = np.int32((bits - SQRT_HALF_BITS) >> FRACTION_BITS)
    m = np.int64(bits - (np.int64(exponent) << FRACTION_BITS)).view(np.float64)
    k = exponent - shift

    z = (m - 1) / (m + 1)  # log(m) = 2 (z + z³/3 + z⁵/5 + ...)
    series = 0.0
    for n in range(10, 0, -1):
        series = (series + 2 / (2 * n + 1)) * (z * z)
    # The small parts are added first, so that rounding does not lose them.
    out = k * LOG2_HIGH + (2 * z + (z * series + k * LOG2_LOW))

    if 0 < x < math.inf:
        return float(out)
    if x == math.inf:
        return x
    return math.nan


def pade(r: float) -> tuple[float, float]:
    """Two polynomials, such that exp(2r) = (even + odd) / (even - odd), for |r| ≤ log(2) / 4."""
    square = r * r
    even = ((square + 210) * square + 4725) * square + 10395
    odd = ((21 * square + 1260) * square + 10395) * r
    return even, odd


def two_to(k: float) -> float:
    """2**k for a whole k, by writing k into a float's exponent."""
    # Adding 2**52 leaves a whole number in a float's lowest bits, from where it is shifted up.
    bits = np.float64(k + (EXPONENT_BIAS + 2.0**FRACTION_BITS)).view(np.int64)
    return float(np.int64(bits << FRACTION_BITS).view(np.float64))
