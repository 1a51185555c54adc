"""Eight float32 lanes as one value inside kernels, with `+`, `-`, `*` and `/`.

Loops as short as a sentence never reach the body that LLVM's vectoriser writes for them. These intrinsics emit
portable LLVM vector code instead. `load` and `store` take a C-contiguous float32 array and a flat index, and touch
eight elements from there: pad rows with `padded`.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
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


def holds_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int = LANES) -> Any:
    """For intrinsics whose first arguments are an array and a flat index: a pointer to so many elements from there."""
    # Numba's `make_array` would copy every field to the stack, for LLVM to undo.
    field = partial(context.data_model_manager[signature.args[0]].get, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if config.BOUNDSCHECK:
        for lane in {0, lanes - 1}:
            cgutils.do_boundscheck(context, builder, builder.add(index, index.type(lane)), field("nitems"))
    first = builder.gep(field("data"), [index])
    return first if lanes == 1 else builder.bitcast(first, ir.VectorType(first.type.pointee, lanes).as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, LANES), order))


def repeated(builder: Any, scalar: Any, lanes: int = LANES) -> Any:
    """For intrinsics: a vector with this value in every lane."""
    first = builder.insert_element(ir.VectorType(scalar.type, lanes)(ir.Undefined), scalar, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, lanes)(None))


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return (_lanes(array, index), generate) if holds_floats(array) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], address(context, builder, signature, arguments), align=4)
        # No instruction, but LLVM unrolls no loop that holds one. For a few vectors, unrolling only costs.
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        return context.get_dummy_value()

    return (types.none(array, index, _lanes), generate) if holds_floats(array) else None


@intrinsic
def element(typing: Any, array: Any, index: Any) -> Any:
    """A value of any C-contiguous array by its flat index, with no test for a negative one. Integers are int64."""
    result = types.int64 if isinstance(array.dtype, types.Integer) else array.dtype

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(address(context, builder, signature, arguments, 1))
        return context.cast(builder, value, array.dtype, result)

    return (result(array, index), generate) if array.layout == "C" else None


@intrinsic
def put(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """The counterpart of `element`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], address(context, builder, signature, arguments, 1))
        return context.get_dummy_value()

    return (types.none(array, index, array.dtype), generate) if array.layout == "C" else None


@intrinsic
def broadcast(typing: Any, value: Any) -> Any:
    """Any number, as float32, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return repeated(builder, context.cast(builder, arguments[0], signature.args[0], types.float32))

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


_multiply_add = _llvm_call("llvm.fmuladd.v8f32")


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, in one instruction where the processor has it."""
    return _lanes(_lanes, _lanes, _lanes), _multiply_add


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
def at_least(typing: Any, left: Any, right: Any) -> Any:
    """An integer with a bit for each lane in which left >= right."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">=", *arguments), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_lanes, _lanes), generate


@intrinsic
def transpose_block(typing: Any, source: Any, start: Any, stride: Any, result: Any, to: Any, to_stride: Any) -> Any:
    """Copy the 8 by 8 block at `source[start]` to `result[to]`, rows as columns. A stride is a row's length."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # Hidden from LLVM, which would count up each of the 16 addresses in a caller's loop, and run out of registers.
        hide = ir.FunctionType(cgutils.intp_t, [cgutils.intp_t])
        corners = {first: builder.asm(hide, "", "=r,0", [arguments[first + 1]], side_effect=False) for first in (0, 3)}

        def row_address(first: int, row: int) -> Any:
            array, corner, step = arguments[first], corners[first], arguments[first + 2]
            index = builder.add(corner, builder.mul(step, step.type(row)))
            return address(context, builder, types.none(signature.args[first], types.intp), (array, index))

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
    return (signature, generate) if holds_floats(source) and holds_floats(result) else None


def _convolution(sign: int) -> Any:
    def convolve(typing: Any, array: Any, taps: Any, values: Any, result: Any, width: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def place(index: Any, shift: int, lanes: int = LANES) -> Any:
                return address(
                    context, builder, signature, (arguments[0], builder.add(index, index.type(shift))), lanes
                )

            def add_vectors(lane: Any, vectors: int) -> None:
                """Loads are the limit. So several vectors share each tap, and LLVM merges their equal loads."""
                first = builder.add(arguments[2], lane)
                results = [place(builder.add(arguments[3], lane), vector * LANES) for vector in range(vectors)]
                parts: list[list[Any]] = []
                for part in range(4):
                    sums = [_VECTOR(None) if part else builder.load(at, align=4, typ=_VECTOR) for at in results]
                    for tap in range(part, 2 * LANES, 4):
                        weight = repeated(builder, builder.load(place(arguments[1], tap, 1)))
                        for vector in range(vectors):
                            at = place(first, vector * LANES + sign * (tap + 1 - LANES))
                            operands = weight, builder.load(at, align=4, typ=_VECTOR), sums[vector]
                            sums[vector] = _multiply_add(context, builder, signature, operands)
                    parts.append(list(map(builder.fadd, parts.pop(), sums)) if part % 2 else sums)
                for at, total in zip(results, map(builder.fadd, *parts), strict=True):
                    builder.store(total, at, align=4)

            width = arguments[4]
            with cgutils.for_range_slice(builder, width.type(0), width, width.type(4 * LANES)) as (lane, _):
                *cases, after = (builder.append_basic_block() for _ in range(5))
                switch = builder.switch(builder.sub(width, lane), cases[-1])
                for vectors, case in enumerate(cases, 1):
                    switch.add_case(width.type(vectors * LANES), case)
                    builder.position_at_end(case)
                    add_vectors(lane, vectors)
                    builder.branch(after)
                builder.position_at_end(after)
            return context.get_dummy_value()

        return (types.none(array, *[types.intp] * 4), generate) if holds_floats(array) else None

    return intrinsic(convolve)


# For each k below a padded width, both add `array[taps + c] * array[values + k -+ (c - 7)]` over 16 taps c to
# `array[result + k]`.
convolve, correlate = _convolution(-1), _convolution(1)


@intrinsic
def first_equal(typing: Any, array: Any, index: Any, key: Any) -> Any:
    """Which of the eight int32 values from `array[index]` is the first to equal the key; the last lane if none is."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(_INDEX, LANES)
        floats = builder.load(address(context, builder, signature, arguments), align=4, typ=_VECTOR)
        equal = builder.icmp_signed("==", builder.bitcast(floats, integers), repeated(builder, arguments[2]))
        bits = builder.zext(builder.bitcast(equal, ir.IntType(LANES)), context.get_value_type(types.intp))
        return builder.cttz(builder.or_(bits, bits.type(1 << LANES - 1)), cgutils.true_bit)

    fits = isinstance(array, types.Array) and array.dtype == types.int32 and array.layout == "C"
    return (types.intp(array, index, types.int32), generate) if fits else None


@intrinsic
def count_ones(typing: Any, bits: Any) -> Any:
    """The number of set bits in an int64."""
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def lowest_one(typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit in an int64 that is not 0."""
    return types.int64(types.int64), lambda _, builder, signature, arguments: builder.cttz(*arguments, cgutils.true_bit)


def _define_operator(instruction: str, *symbols: Callable[..., Any]) -> None:
    from numba.extending import lower_builtin, type_callable

    def result_type(typing: Any) -> Any:
        return lambda left, right: _lanes if left == right == _lanes else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    for symbol in symbols:
        type_callable(symbol)(result_type)
        lower_builtin(symbol, type(_lanes), type(_lanes))(generate)


def new_vector_type(name: str, vector: ir.VectorType) -> Any:
    """A type of Numba's whose values are such LLVM vectors."""
    from numba.core.types import Type
    from numba.extending import models, register_model

    class VectorType(Type):
        pass

    register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, vector))
    return VectorType(name)


@before_compiling
def _define_lanes() -> None:
    global _lanes
    _lanes = new_vector_type("float32x8", _VECTOR)
    _define_operator("fadd", operator.add, operator.iadd)
    _define_operator("fsub", operator.sub, operator.isub)
    _define_operator("fmul", operator.mul, operator.imul)
    _define_operator("fdiv", operator.truediv, operator.itruediv)
