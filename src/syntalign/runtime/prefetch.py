"""A hint to the processor to start loading memory that a kernel will soon need."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from syntalign.runtime.jit import cgutils, intrinsic, types

_WORD = ir.IntType(32)
_READ, _WRITE, _OUTER_CACHES, _ALL_CACHES, _DATA = _WORD(0), _WORD(1), _WORD(2), _WORD(3), _WORD(1)


def _hint(purpose: ir.Constant, caches: ir.Constant = _ALL_CACHES) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
        address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _WORD, _WORD, _WORD])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, purpose, caches, _DATA])
        return context.get_dummy_value()

    return generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of a C-contiguous array's element, by its flat index. It never faults."""
    return types.none(array, index), _hint(_READ)


@intrinsic
def prefetch_to_write(typing: Any, array: Any, index: Any) -> Any:
    """The same, and take the line from other cores now, so that a store need not wait for that."""
    return types.none(array, index), _hint(_WRITE)


@intrinsic
def prefetch_for_later(typing: Any, array: Any, index: Any) -> Any:
    """Only as far as the second-level cache, which can wait for more lines at once."""
    return types.none(array, index), _hint(_READ, _OUTER_CACHES)
