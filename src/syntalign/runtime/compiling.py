"""Compiling a kernel to an object file that runs without Numba.

Numba compiles the kernel as a C callback. A second callback, the entry, builds its arguments from a buffer of words,
releases the GIL, calls it, and writes its results to the buffer. LLVM then emits both as one file.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce, wraps
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import BaseTuple
from numba.core.types.misc import VarArg
from numba.extending import intrinsic, lower_builtin, type_callable, typeof_impl

# Fused multiply-add, and none of the fastmath flags that break tests for infinity. Without allocation there is no
# reference counting, which makes calls cheaper and compiling quicker.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
_RESULTS = {type(None): types.none, bool: types.boolean, int: types.int64, float: types.float64}
_ADDRESS = cgutils.voidptr_t


def callee(function: Callable[..., Any], **options: bool) -> Any:
    return numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS, **options)


def define_callees(kind: type) -> None:
    """Let kernels call the objects of a class, each of which has a `dispatcher`."""
    typeof_impl.register(kind)(lambda value, context: numba.typeof(value.dispatcher))


def define_intrinsic(function: Callable[..., Any]) -> None:
    """The function takes a typing context and types, and returns a signature and a generator of code, or None."""

    @type_callable(function)
    def typer(typing: Any) -> Any:
        define = partial(function, typing)
        return wraps(define)(lambda *given: (define(*given) or [None])[0])

    @lower_builtin(function, VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return function(context.typing_context, *signature.args)[1](context, builder, signature, arguments)


def load_helpers(needed: list[str]) -> None:
    """Numba shows LLVM most of its C functions when it first decorates a function, and the rest when it compiles."""
    numba.njit(lambda: None)
    if not all(map(llvm.address_of_symbol, needed)):
        numba.cfunc(types.none())(lambda: None)


def machine_code(
    function: Any, arguments: tuple[Any, ...], result: Any, fields: tuple[type, ...], processor: tuple[str, str, str]
) -> tuple[bytes, bool]:
    """A line of symbols and the object file, and whether other processes can use them too."""
    kinds = [_RESULTS[field] for field in fields]
    returned = BaseTuple.from_types(kinds, result if hasattr(result, "_make") else None) if kinds else None
    signature = (returned or _RESULTS[result])(*map(numba.typeof, arguments))
    compiled = numba.cfunc(signature, **_OPTIONS)(function)
    entry = _entry(compiled.native_name, signature)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.link_in(llvm.parse_assembly(entry.inspect_llvm()))
    module.link_in(_keeping_exceptions())
    module.get_function(compiled.native_name).add_function_attribute("alwaysinline")
    machine = _target_machine(*processor)
    _trim(module, entry.native_name, machine)
    needed = [each.name for each in module.functions if each.is_declaration and not each.name.startswith("llvm.")]
    # Numba refers to a large or strided global array by its address, where it copies others into the code.
    is_portable = not any(each.name.startswith("numba.dynamic") for each in module.global_variables)
    names = " ".join([entry.native_name, *needed])
    return names.encode() + b"\n" + machine.emit_object(module), is_portable


def _entry(name: str, signature: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, buffer: Any) -> Any:
        def words() -> Iterator[Any]:
            return (builder.gep(buffer[0], [cgutils.intp_t(8 * number)]) for number in count())

        def call(name: str, result: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [value.type for value in values])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

        given = words()
        arguments = [_read(context, builder, kind, given) for kind in signature.args]
        thread = call("PyEval_SaveThread", _ADDRESS)
        result = call(name, context.get_value_type(signature.return_type), *arguments)
        call("PyEval_RestoreThread", ir.VoidType(), thread)
        _write(context, builder, signature.return_type, result, words())
        return context.get_dummy_value()

    run = intrinsic(lambda typing, buffer: (types.none(buffer), generate))
    return numba.cfunc(types.none(types.voidptr), **_OPTIONS)(lambda buffer: run(buffer))


def _read(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    def at(address: Any, llvm_type: Any) -> Any:
        return builder.bitcast(address, llvm_type.as_pointer())

    if kind == types.none:
        return context.get_dummy_value()
    if isinstance(kind, BaseTuple):
        return context.make_tuple(builder, kind, [_read(context, builder, part, words) for part in kind])
    if not isinstance(kind, types.Array):
        return context.unpack_value(builder, kind, at(next(words), context.get_data_type(kind)))
    # NumPy's PyArrayObject: Python's header, then the data, the number of axes, the shape and the strides.
    header = builder.gep(builder.load(at(next(words), _ADDRESS)), [cgutils.intp_t(object.__basicsize__)])
    data, shape, strides = (builder.load(builder.gep(at(header, _ADDRESS), [cgutils.intp_t(i)])) for i in (0, 2, 3))
    axes, element = ir.ArrayType(cgutils.intp_t, kind.ndim), context.get_data_type(kind.dtype)
    array = context.make_array(kind)(context, builder)
    array.data, array.itemsize = at(data, element), cgutils.intp_t(context.get_abi_sizeof(element))
    array.shape, array.strides = builder.load(at(shape, axes)), builder.load(at(strides, axes))
    array.nitems = reduce(builder.mul, cgutils.unpack_tuple(builder, array.shape), cgutils.intp_t(1))
    return array._getvalue()


def _write(context: Any, builder: Any, kind: Any, value: Any, words: Iterator[Any]) -> None:
    if isinstance(kind, BaseTuple):
        for number, part in enumerate(kind):
            _write(context, builder, part, builder.extract_value(value, number), words)
    elif kind != types.none:
        context.pack_value(builder, kind, value, builder.bitcast(next(words), context.get_data_type(kind).as_pointer()))


def _keeping_exceptions() -> Any:
    """A callback sets its exception, and then prints and clears it with this function. Ours leaves it to be raised."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [_ADDRESS]), "PyErr_WriteUnraisable")
    ir.IRBuilder(function.append_basic_block()).ret_void()
    kept = llvm.parse_assembly(str(module))
    kept.triple = llvm.get_process_triple()
    return kept


def _trim(module: Any, entry: str, machine: Any) -> None:
    """Drop unused arguments, and the handling of exceptions that cannot occur, which would need Numba's helpers."""
    for function in module.functions:
        if not function.is_declaration and function.name != entry:
            function.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_ipsccp_pass()
    passes.add_dead_arg_elimination_pass()
    passes.add_simplify_cfg_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))


def _target_machine(triple: str, name: str, features: str) -> Any:
    """With Numba's own choices, so that the instructions are those that it would run."""
    config, target = numba.config, llvm.Target.from_triple(triple)
    if not config.ENABLE_AVX:
        features = features.replace("+avx", "-avx")
    return target.create_target_machine(
        cpu=name if config.CPU_NAME is None else config.CPU_NAME,
        features=features if config.CPU_FEATURES is None else config.CPU_FEATURES,
        opt=int(config.OPT),
        reloc="static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default",
        codemodel="jitdefault",
        jit=True,
    )
