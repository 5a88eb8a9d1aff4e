"""Machine-level operations that numba does not form by itself."""

from typing import Any

from llvmlite import ir
from numba import extending, types

_intrinsic: Any = extending.intrinsic
CACHE_LINE = 64  # bytes
_INT = ir.IntType(32)
_BYTES = ir.IntType(8).as_pointer()


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _room(builder: Any, item: Any, size: int) -> Any:
    with builder.goto_entry_block():
        room = builder.alloca(ir.ArrayType(item, size))
        room.align = CACHE_LINE
    return builder.bitcast(room, item.as_pointer())


@_intrinsic
def add_four(typing_context: Any, table: Any, index: Any, scale: Any, values: Any) -> Any:
    """table.flat[index : index + 4] += scale * values, as one vector instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        four = ir.VectorType(ir.DoubleType(), 4)
        place = builder.bitcast(_address(context, builder, table, *arguments[:2]), four.as_pointer())
        scales = four(None)
        vector = four(None)
        for k in range(4):
            scales = builder.insert_element(scales, arguments[2], _INT(k))
            vector = builder.insert_element(vector, builder.extract_value(arguments[3], k), _INT(k))
        builder.store(builder.fadd(builder.load(place, align=8), builder.fmul(scales, vector)), place, align=8)

    return types.void(table, types.intp, types.float64, values), generate


@_intrinsic
def prefetch(typing_context: Any, table: Any, index: Any) -> Any:
    """Start to bring table.flat[index] into the processor's cache, for writing. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = builder.bitcast(_address(context, builder, table, *arguments), _BYTES)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [place, _INT(1), _INT(3), _INT(1)])  # to write, to keep, and data

    return types.void(table, types.intp), generate


@_intrinsic
def registers(typing_context: Any, terms: Any) -> Any:
    """Room for len(terms) floats on the stack, which the compiler can keep in registers, unlike an array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _room(builder, ir.DoubleType(), len(terms))

    return types.CPointer(types.float64)(terms), generate


@_intrinsic(prefer_literal=True)
def stack(typing_context: Any, size: Any, like: Any) -> Any:
    """Room on the stack for a constant number of values of the type of `like`. It compiles faster than an array."""
    item = types.unliteral(like)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _room(builder, context.get_data_type(item), size.literal_value)

    return types.CPointer(item)(size, like), generate
