"""Arithmetic on several numbers at once, which is what a processor's SIMD lanes are for."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64, int64, types
from numba.core.cgutils import pack_array, unpack_tuple
from numba.extending import intrinsic, models, register_model

WIDTH = 8
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
LANE_NUMBERS = ir.VectorType(ir.IntType(32), WIDTH)


class Lanes(types.Type):  # type: ignore[misc]
    """Eight floats that stay in registers. numba has no such type of its own."""


lanes = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def instruction(returns: Callable[..., Any]) -> Callable[[Any], Any]:
    """Lets compiled code call a function that writes LLVM's instructions for it.

    `returns` gives the type of its result from those of its arguments. As in NumPy, it is done for
    each item of any tuples that it is given: `read(data, (3, 5))` is `(data[3], data[5])`.
    """

    def decorate(write: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = unpack_tuple(builder, packed[0])
            if not (count := getattr(signature.return_type, "count", 0)):
                return write(builder, *arguments)
            columns = [
                unpack_tuple(builder, x) if isinstance(x.type, ir.ArrayType) else [x] * count
                for x in arguments
            ]
            return pack_array(builder, [write(builder, *row) for row in zip(*columns, strict=True)])

        def typed(typing, *given):  # type: ignore[no-untyped-def]
            kinds, items, count = list(given), list(given), 0
            for i, kind in enumerate(given):
                if isinstance(kind, types.BaseTuple):  # its items are brought to one type
                    items[i], count = typing.unify_types(*kind), len(kind)
                    kinds[i] = types.UniTuple(items[i], count)
            result = types.UniTuple(returns(*items), count) if count else returns(*items)
            return result(types.StarArgTuple(kinds)), generate

        return intrinsic(typed)

    return decorate


@instruction(lambda address, example: types.CPointer(example))
def pointer(builder: Any, address: Any, example: Any) -> Any:
    """The memory at an address, which holds numbers of the same type as `example`."""
    return builder.inttoptr(address, example.type.as_pointer())


@instruction(lambda memory, count: memory)
def skip(builder: Any, memory: Any, count: Any) -> Any:
    """memory[count:]."""
    return builder.gep(memory, [count])


@instruction(lambda memory, at: memory.dtype)
def read(builder: Any, memory: Any, at: Any) -> Any:
    """memory[at]."""
    return builder.load(builder.gep(memory, [at]))


@instruction(lambda memory, at: lanes)
def load(builder: Any, memory: Any, at: Any) -> Any:
    """memory[at : at + 8]."""
    place = builder.bitcast(builder.gep(memory, [at]), VECTOR.as_pointer())
    return builder.load(place, align=8, typ=VECTOR)


@instruction(lambda memory, at, x: x)
def store(builder: Any, memory: Any, at: Any, x: Any) -> Any:
    """memory[at] = x, for a float or for lanes."""
    builder.store(x, builder.bitcast(builder.gep(memory, [at]), x.type.as_pointer()), align=8)
    return x


@instruction(lambda x: lanes)
def spread(builder: Any, x: Any) -> Any:
    first = builder.insert_element(VECTOR(None), x, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, LANE_NUMBERS(None))


@instruction(lambda total, a, b: total)
def add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    return builder.fadd(total, builder.fmul(a, b, flags=["contract"]), flags=["contract"])


@instruction(lambda vector: float64)
def across(builder: Any, vector: Any) -> Any:
    """The sum of the lanes, by folding them in half three times."""
    for half in (4, 2, 1):
        upper = builder.shuffle_vector(vector, vector, LANE_NUMBERS([i ^ half for i in range(8)]))
        vector = builder.fadd(vector, upper)
    return builder.extract_element(vector, ir.IntType(32)(0))


@instruction(lambda x: int64)
def alarm(builder: Any, x: Any) -> Any:
    """The bits of x - x: none for a finite x. It is the cheapest test to run across lanes."""
    return builder.bitcast(builder.fsub(x, x), ir.IntType(64))


@instruction(lambda address, *arguments: int64)
def call(builder: Any, address: Any, *arguments: Any) -> Any:
    """Run the C function that lies at an address."""
    kind = ir.FunctionType(address.type, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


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
