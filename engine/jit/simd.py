"""Arithmetic on several numbers at once, which is what a processor's SIMD lanes are for.

numba compiles Python by way of LLVM, a compiler's own assembly language. Each `@instruction` below
writes a line or two of it, for something that numba cannot say. Its docstring says what it does
for a kernel, and that is all that a reader of the kernels needs.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import float64, int64, types
from numba.core.cgutils import pack_array, unpack_tuple
from numba.extending import intrinsic, models, register_model

Pointer = Any  # a bare address in native code, which is indexed like a list

WIDTH = 8  # how many floats are worked on at once
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
LANE_NUMBER = ir.IntType(32)
LANE_NUMBERS = ir.VectorType(LANE_NUMBER, WIDTH)


class Lanes(types.Type):  # type: ignore[misc]
    """Eight floats that stay in registers. numba has no such type of its own."""


lanes = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def instruction(returns: Callable[..., types.Type]) -> Callable[[Callable[..., ir.Value]], Any]:
    """Lets compiled code call a function that writes LLVM's instructions for it.

    `returns` gives the type of its result from those of its arguments. As in NumPy, it is done for
    each item of any tuples that it is given: `read(data, (3, 5))` is `(data[3], data[5])`.
    """

    def decorate(write: Callable[..., ir.Value]) -> Any:
        def generate(context: object, builder: ir.IRBuilder, signature: Any, packed: Any) -> Any:
            arguments = unpack_tuple(builder, packed[0])
            if isinstance(signature.return_type, types.UniTuple):
                return write_for_each(write, builder, arguments, len(signature.return_type))
            return write(builder, *arguments)

        # numba calls this with the types of the arguments, and later `generate` with their values.
        def typed(typing, *given):  # type: ignore[no-untyped-def]
            return signature_for(returns, typing, given), generate

        return intrinsic(typed)

    return decorate


def signature_for(
    returns: Callable[..., types.Type], typing: Any, given: tuple[types.Type, ...]
) -> Any:
    """The types of an instruction's result and arguments, when it is called with `given` types."""
    argument_types = []
    item_types = []
    count = 0  # the length of the tuples among the arguments, if there are any
    for kind in given:
        if isinstance(kind, types.BaseTuple):
            count = len(kind)
            item_type = typing.unify_types(*kind)  # its items are brought to one type
            argument_types.append(types.UniTuple(item_type, count))
            item_types.append(item_type)
        else:
            argument_types.append(kind)
            item_types.append(kind)
    result_type = returns(*item_types)
    if count > 0:
        result_type = types.UniTuple(result_type, count)
    return result_type(types.StarArgTuple(argument_types))


def write_for_each(
    write: Callable[..., ir.Value], builder: ir.IRBuilder, arguments: list[ir.Value], count: int
) -> ir.Value:
    """Write an instruction once for each item of its tuples, and repeat its other arguments."""
    columns = []
    for argument in arguments:
        if isinstance(argument.type, ir.ArrayType):
            columns.append(unpack_tuple(builder, argument))
        else:
            columns.append([argument] * count)
    results = [write(builder, *row) for row in zip(*columns, strict=True)]
    return pack_array(builder, results)


@instruction(lambda address, example: types.CPointer(example))
def pointer(builder: ir.IRBuilder, address: ir.Value, example: ir.Value) -> ir.Value:
    """The memory at an address, which holds numbers of the same type as `example`."""
    return builder.inttoptr(address, example.type.as_pointer())


@instruction(lambda memory, count: memory)
def skip(builder: ir.IRBuilder, memory: ir.Value, count: ir.Value) -> ir.Value:
    """memory[count:]."""
    return builder.gep(memory, [count])


@instruction(lambda memory, at: memory.dtype)
def read(builder: ir.IRBuilder, memory: ir.Value, at: ir.Value) -> ir.Value:
    """memory[at]."""
    return builder.load(builder.gep(memory, [at]))


@instruction(lambda memory, at: lanes)
def load(builder: ir.IRBuilder, memory: ir.Value, at: ir.Value) -> ir.Value:
    """memory[at : at + 8]."""
    place = builder.bitcast(builder.gep(memory, [at]), VECTOR.as_pointer())
    return builder.load(place, align=8, typ=VECTOR)


@instruction(lambda memory, at, x: x)
def store(builder: ir.IRBuilder, memory: ir.Value, at: ir.Value, x: ir.Value) -> ir.Value:
    """memory[at] = x, for a float or for lanes. It gives x back."""
    place = builder.bitcast(builder.gep(memory, [at]), x.type.as_pointer())
    builder.store(x, place, align=8)
    return x


@instruction(lambda x: lanes)
def spread(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """Eight lanes that all hold x."""
    first = builder.insert_element(VECTOR(None), x, LANE_NUMBER(0))
    return builder.shuffle_vector(first, first, LANE_NUMBERS([0] * WIDTH))


@instruction(lambda total, a, b: total)
def add_product(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    """total + a · b, which "contract" lets the processor do in one step."""
    product = builder.fmul(a, b, flags=["contract"])
    return builder.fadd(total, product, flags=["contract"])


@instruction(lambda vector: float64)
def sum_of_lanes(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """The sum of the lanes, by folding them in half three times."""
    for half in (4, 2, 1):
        partners = [lane ^ half for lane in range(WIDTH)]  # each is `half` lanes away
        swapped = builder.shuffle_vector(vector, vector, LANE_NUMBERS(partners))
        vector = builder.fadd(vector, swapped)
    return builder.extract_element(vector, LANE_NUMBER(0))


@instruction(lambda x: int64)
def alarm(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """0 for a finite x, and some other whole number for inf or nan.

    It is the bits of x - x, which is the cheapest such test to run across lanes.
    """
    return builder.bitcast(builder.fsub(x, x), ir.IntType(64))


@instruction(lambda address, *arguments: int64)
def call(builder: ir.IRBuilder, address: ir.Value, *arguments: ir.Value) -> ir.Value:
    """Run the C function that lies at an address."""
    kind = ir.FunctionType(address.type, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)
