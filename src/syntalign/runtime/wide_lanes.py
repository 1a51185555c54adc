"""As many float32 lanes as the processor's widest register holds, for rows as long as a word's vector.

Unlike those of `simd.py`, these sums depend on the processor in their last bits.
"""

from typing import Any

from llvmlite import ir

from syntalign.runtime.jit import before_compiling, cgutils, intrinsic, processor_has, types
from syntalign.runtime.simd import LANES, address, holds_floats, new_vector_type, repeated

WIDE = 16 if processor_has("avx512f") else LANES
_VECTOR = ir.VectorType(ir.FloatType(), WIDE)

# A value of the vector type, for annotations.
Wide = Any
# Numba's type for it, once a kernel is compiled.
_wide: Any = None


@intrinsic
def load_wide(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, signature, arguments, WIDE), align=4, typ=_VECTOR)

    return (_wide(array, index), generate) if holds_floats(array) else None


@intrinsic
def store_wide(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], address(context, builder, signature, arguments, WIDE), align=4)
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)  # As in `simd.store`.
        return context.get_dummy_value()

    return (types.none(array, index, _wide), generate) if holds_floats(array) else None


@intrinsic
def broadcast_wide(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return repeated(builder, context.cast(builder, arguments[0], signature.args[0], types.float32), WIDE)

    return _wide(value), generate


@intrinsic
def multiply_add_wide(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDE}f32"), arguments)

    return _wide(_wide, _wide, _wide), generate


@intrinsic
def store_totals(typing: Any, array: Any, index: Any, vectors: Any) -> Any:
    """Store the sum of each vector's lanes, from a flat index on. The tuple's length is a power of two."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def neighbours_added(left: Any, right: Any, lanes: int) -> Any:
            orders = (ir.VectorType(ir.IntType(32), lanes)(list(range(odd, 2 * lanes, 2))) for odd in (0, 1))
            return builder.fadd(*(builder.shuffle_vector(left, right, order) for order in orders))

        sums, lanes = cgutils.unpack_tuple(builder, arguments[2]), WIDE
        while len(sums) * lanes > len(vectors):
            if len(sums) == 1:
                sums, lanes = sums * 2, lanes // 2
            sums = [neighbours_added(left, right, lanes) for left, right in zip(sums[::2], sums[1::2], strict=True)]
        for number, vector in enumerate(sums):
            place = arguments[0], builder.add(arguments[1], arguments[1].type(number * lanes))
            builder.store(vector, address(context, builder, signature, place, lanes), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, vectors), generate) if holds_floats(array) else None


@before_compiling
def _define_wide() -> None:
    global _wide
    _wide = new_vector_type("wide float32", _VECTOR)
