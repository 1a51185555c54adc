"""Eight float32 lanes as one value inside kernels, with `+`, `-`, `*` and `/`.

Loops as short as a sentence never reach the body that LLVM's vectoriser writes for them. These intrinsics emit
portable LLVM vector code instead. `load` and `store` take a C-contiguous float32 array and a flat index, and touch
eight elements from there: pad rows with `padded`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from syntalign.runtime.jit import before_compiling, cgutils, config, inlined, intrinsic, types

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
_CACHE_LINE = 64

# A value of the vector type, for annotations.
Lanes = Any
# Numba's type for it, once a kernel is compiled.
_lanes: Any = None


@inlined
def padded(length: int) -> int:
    """The length rounded up to whole vectors."""
    return (length + LANES - 1) // LANES * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no vector of a padded row straddles two."""
    size = math.prod(shape)
    buffer = np.zeros(size + _CACHE_LINE // 4, np.float32)
    skip = -buffer.ctypes.data % _CACHE_LINE // 4
    return buffer[skip : skip + size].reshape(shape)


def _holds_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if config.BOUNDSCHECK:
        for lane in (0, LANES - 1):
            cgutils.do_boundscheck(context, builder, builder.add(index, index.type(lane)), array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), _VECTOR.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, LANES), order))


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return (_lanes(array, index), generate) if _holds_floats(array) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.none(array, index, _lanes), generate) if _holds_floats(array) else None


@intrinsic
def broadcast(typing: Any, value: Any) -> Any:
    """Any number, as float32, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar = context.cast(builder, arguments[0], signature.args[0], types.float32)
        first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), scalar, _INDEX(0))
        return _shuffled(builder, first, [0] * LANES)

    return _lanes(value), generate


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for distance in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [lane ^ distance for lane in range(LANES)]))
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(_lanes), generate


def _llvm_call(name: str) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(_VECTOR, [_VECTOR] * len(arguments))
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)

    return generate


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, in one instruction where the processor has it."""
    return _lanes(_lanes, _lanes, _lanes), _llvm_call("llvm.fmuladd.v8f32")


@intrinsic
def square_root(typing: Any, vector: Any) -> Any:
    return _lanes(_lanes), _llvm_call("llvm.sqrt.v8f32")


def _choice(comparison: str) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, *arguments), *arguments)

    return generate


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return _lanes(_lanes, _lanes), _choice(">")


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    return _lanes(_lanes, _lanes), _choice("<")


@intrinsic
def transpose_block(typing: Any, source: Any, start: Any, stride: Any, result: Any, to: Any, to_stride: Any) -> Any:
    """Copy the 8 by 8 block at `source[start]` to `result[to]`, rows as columns. A stride is a row's length."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def row_address(first: int, row: int) -> Any:
            array, corner, step = arguments[first : first + 3]
            index = builder.add(corner, builder.mul(step, step.type(row)))
            return _address(context, builder, types.none(signature.args[first], types.intp), (array, index))

        def mixed(upper: Any, lower: Any, order: list[int]) -> Any:
            return builder.shuffle_vector(upper, lower, ir.Constant(ir.VectorType(_INDEX, LANES), order))

        rows = [builder.load(row_address(0, row), align=4, typ=_VECTOR) for row in range(LANES)]
        for size in (1, 2, 4):  # Exchange the off-diagonal quarters of ever larger squares.
            upper_order = [LANES + lane - size if lane & size else lane for lane in range(LANES)]
            lower_order = [LANES + lane if lane & size else lane + size for lane in range(LANES)]
            rows = [
                mixed(rows[row & ~size], rows[row | size], lower_order if row & size else upper_order)
                for row in range(LANES)
            ]
        for row, vector in enumerate(rows):
            builder.store(vector, row_address(3, row), align=4)
        return context.get_dummy_value()

    signature = types.none(source, types.intp, types.intp, result, types.intp, types.intp)
    return (signature, generate) if _holds_floats(source) and _holds_floats(result) else None


@intrinsic
def first_equal(typing: Any, array: Any, index: Any, key: Any) -> Any:
    """Which of the eight int32 values from `array[index]` is the first to equal the key; the last lane if none is."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(_INDEX, LANES)
        floats = builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)
        keys = _shuffled(builder, builder.insert_element(integers(ir.Undefined), arguments[2], _INDEX(0)), [0] * LANES)
        equal = builder.icmp_signed("==", builder.bitcast(floats, integers), keys)
        bits = builder.zext(builder.bitcast(equal, ir.IntType(LANES)), context.get_value_type(types.intp))
        return builder.cttz(builder.or_(bits, bits.type(1 << LANES - 1)), cgutils.true_bit)

    fits = isinstance(array, types.Array) and array.dtype == types.int32 and array.layout == "C"
    return (types.intp(array, index, types.int32), generate) if fits else None


@intrinsic
def count_ones(typing: Any, bits: Any) -> Any:
    """The number of set bits in an int64."""
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _define_operator(instruction: str, *symbols: Callable[..., Any]) -> None:
    from numba.extending import lower_builtin, type_callable

    def result_type(typing: Any) -> Any:
        return lambda left, right: _lanes if left == right == _lanes else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    for symbol in symbols:
        type_callable(symbol)(result_type)
        lower_builtin(symbol, type(_lanes), type(_lanes))(generate)


@before_compiling
def _define_lanes() -> None:
    from numba.core.types import Type
    from numba.extending import models, register_model

    class LanesType(Type):
        pass

    global _lanes
    _lanes = LanesType("float32x8")
    register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
    _define_operator("fadd", operator.add, operator.iadd)
    _define_operator("fsub", operator.sub, operator.isub)
    _define_operator("fmul", operator.mul, operator.imul)
    _define_operator("fdiv", operator.truediv, operator.itruediv)
