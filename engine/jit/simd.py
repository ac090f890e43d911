"""Arithmetic on several numbers at once, which is what a processor's SIMD lanes are for."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64, int64, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

FLOATS, INTS = types.CPointer(float64), types.CPointer(int64)
KERNEL = int64(FLOATS, FLOATS, INTS)  # kernel(data, grads, fields)
WIDTH = 8
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
LANE_NUMBERS = ir.VectorType(ir.IntType(32), WIDTH)


class Lanes(types.Type):  # type: ignore[misc]
    """Eight floats that stay in registers. numba has no such type of its own."""


lanes = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def instruction(signature: Any) -> Callable[[Any], Any]:
    """Lets compiled code call a function that writes LLVM's instructions for it."""

    def decorate(write: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, packed: Any) -> Any:
            return write(builder, *cgutils.unpack_tuple(builder, packed[0]))

        def typed(_, *arguments):  # type: ignore[no-untyped-def]
            return signature.return_type(types.StarArgTuple(signature.args)), generate

        return intrinsic(typed)

    return decorate


def address(builder: Any, memory: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(memory, [at]), VECTOR.as_pointer())


@instruction(lanes(FLOATS, int64))
def load(builder: Any, memory: Any, at: Any) -> Any:
    return builder.load(address(builder, memory, at), align=8, typ=VECTOR)


@instruction(types.none(FLOATS, int64, lanes))
def store(builder: Any, memory: Any, at: Any, vector: Any) -> None:
    builder.store(vector, address(builder, memory, at), align=8)


@instruction(lanes(float64))
def spread(builder: Any, x: Any) -> Any:
    first = builder.insert_element(VECTOR(None), x, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, LANE_NUMBERS(None))


@instruction(lanes(lanes, lanes, lanes))
def add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    return builder.fadd(total, builder.fmul(a, b, flags=["contract"]), flags=["contract"])


@instruction(float64(lanes))
def across(builder: Any, vector: Any) -> Any:
    """The sum of the lanes, by folding them in half three times."""
    for half in (4, 2, 1):
        upper = builder.shuffle_vector(vector, vector, LANE_NUMBERS([i ^ half for i in range(8)]))
        vector = builder.fadd(vector, upper)
    return builder.extract_element(vector, ir.IntType(32)(0))


@instruction(int64(float64))
def alarm(builder: Any, x: Any) -> Any:
    """The bits of x - x: none for a finite x. It is the cheapest test to run across lanes."""
    return builder.bitcast(builder.fsub(x, x), ir.IntType(64))


@intrinsic
def gather(_, pointer, places, offset):  # type: ignore[no-untyped-def]
    """tuple(pointer[place + offset] for place in places), which numba cannot compile."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base, numbers, shift = arguments
        ats = [builder.add(builder.extract_value(numbers, i), shift) for i in range(len(places))]
        items = [builder.load(builder.gep(base, [at])) for at in ats]
        return context.make_tuple(builder, signature.return_type, items)

    return types.UniTuple(pointer.dtype, len(places))(pointer, places, int64), generate


@intrinsic
def scatter(_, pointer, places, offset, items):  # type: ignore[no-untyped-def]
    """The reverse of `gather`. It gives the items' sum, which is finite only if they all are."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base, numbers, shift, values = arguments
        values = cgutils.unpack_tuple(builder, values)
        for place, value in zip(cgutils.unpack_tuple(builder, numbers), values, strict=True):
            builder.store(value, builder.gep(base, [builder.add(place, shift)]))
        return functools.reduce(builder.fadd, values)

    return float64(pointer, places, int64, types.UniTuple(float64, len(items))), generate


@intrinsic
def skip(_, pointer, count):  # type: ignore[no-untyped-def]
    """pointer + count."""
    return pointer(pointer, int64), lambda _, builder, __, both: builder.gep(both[0], both[1:])


@instruction(int64(int64, *KERNEL.args))
def call(builder: Any, kernel: Any, *arguments: Any) -> Any:
    """Run the kernel that lies at an address."""
    kind = ir.FunctionType(kernel.type, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(kernel, kind.as_pointer()), arguments)


@instruction(types.none(*[int64] * 6, *[FLOATS, int64] * 3))
def call_gemm(builder: Any, gemm: Any, *arguments: Any) -> None:
    """c += a·b, by the BLAS function at an address. It takes all its arguments as pointers.

    A BLAS has integers of 32 bits or of 64. Ours have 64, and lie in memory with the low bits
    first, so both kinds read the same number there, and the same letter.
    """
    one = ir.DoubleType()(1)  # the factors on a·b and on the old c
    given = [*arguments[:5], one, *arguments[5:9], one, *arguments[9:]]
    pointers = [x if x.type.is_pointer else cgutils.alloca_once_value(builder, x) for x in given]
    kind = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
    builder.call(builder.inttoptr(gemm, kind.as_pointer()), pointers)


# The C library's exp, tanh and log take one number at a time. These have no calls or tables,
# so the compiler can run them across lanes. They stay within 4 units in the last place.

LOG2 = math.log(2)
LOG2_HIGH, LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the same, to more digits
ROUNDER = 1.5 * 2.0**52  # a float this large has no fraction, so adding it rounds


def two_to(k: float) -> float:
    """2**k for a whole k, by writing k into a float's exponent."""
    return float(np.int64(np.float64(k + (1023 + 2.0**52)).view(np.int64) << 52).view(np.float64))


def pade(r: float) -> tuple[float, float]:
    """even and odd, such that exp(2r) = (even + odd) / (even - odd), for |r| ≤ log(2) / 4."""
    s = r * r
    return ((s + 210) * s + 4725) * s + 10395, ((21 * s + 1260) * s + 10395) * r


def exp(x: float) -> float:
    x = -746.0 if x < -746 else 710.0 if x > 710 else x
    k = (x * (1 / LOG2) + ROUNDER) - ROUNDER
    even, odd = pade((x - k * LOG2_HIGH - k * LOG2_LOW) / 2)
    half = (k / 2 + ROUNDER) - ROUNDER  # in two steps, since 2**k itself may be out of range
    return (1 + 2 * odd / (even - odd)) * two_to(half) * two_to(k - half)


def tanh(x: float) -> float:
    size = 20.0 if abs(x) > 20 else abs(x)
    k = (size * (2 / LOG2) + ROUNDER) - ROUNDER
    even, odd = pade(size - k * (LOG2 / 2))
    less, more = two_to(k) - 1, two_to(k) + 1  # (exp(2x) - 1) / (exp(2x) + 1), multiplied out
    return math.copysign((less * even + more * odd) / (more * even + less * odd), x)


def log(x: float) -> float:
    shift = 60.0 if x < 1e-300 else 0.0  # the tiniest floats have no exponent of their own
    scaled = x * two_to(shift)
    k = np.int32((np.float64(scaled).view(np.int64) - 0x3FE6A09E667F3BCD) >> 52)  # from sqrt(1/2)
    m = np.int64(np.float64(scaled).view(np.int64) - (np.int64(k) << 52)).view(np.float64)
    z = (m - 1) / (m + 1)  # log(m) = 2 (z + z³/3 + z⁵/5 + ...)
    series = 0.0
    for n in range(10, 0, -1):
        series = (series + 2 / (2 * n + 1)) * (z * z)
    out = (k - shift) * LOG2_HIGH + (2 * z + (z * series + (k - shift) * LOG2_LOW))
    return float(out) if 0 < x < math.inf else x if x > 0 else math.nan
