"""Two machine-level operations that numba does not form by itself."""

from typing import Any

from llvmlite import ir
from numba import extending, types

_intrinsic: Any = extending.intrinsic


@_intrinsic
def add_four(typing_context: Any, table: Any, index: Any, scale: Any, values: Any) -> Any:
    """table[index : index + 4] += scale * values, as one vector instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        four = ir.VectorType(ir.DoubleType(), 4)
        data = context.make_array(table)(context, builder, arguments[0]).data
        place = builder.bitcast(builder.gep(data, [arguments[1]]), four.as_pointer())
        scales = vector = four(None)
        for k in range(4):
            scales = builder.insert_element(scales, arguments[2], ir.IntType(32)(k))
            vector = builder.insert_element(vector, builder.extract_value(arguments[3], k), ir.IntType(32)(k))
        builder.store(builder.fadd(builder.load(place, align=8), builder.fmul(scales, vector)), place, align=8)

    return types.void(table, types.intp, types.float64, values), generate


@_intrinsic
def registers(typing_context: Any, terms: Any) -> Any:
    """Room for len(terms) floats on the stack, which the compiler can keep in registers, unlike an array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(ir.ArrayType(ir.DoubleType(), len(terms)))
        return builder.bitcast(room, ir.DoubleType().as_pointer())

    return types.CPointer(types.float64)(terms), generate
