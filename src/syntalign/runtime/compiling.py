"""Compiling a kernel to an object file that runs without Numba.

Numba only translates the kernel and its callees for LLVM. An entry builds the arguments from a buffer of words, calls
the kernel, and writes its results to the buffer or returns its exception. LLVM then optimises and emits it all, once.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial, reduce, wraps
from inspect import iscode
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.codegen import CodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typed_passes import NopythonRewrites
from numba.core.types.containers import BaseTuple
from numba.core.types.misc import VarArg
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import lower_builtin, type_callable, typeof_impl

# Fused multiply-add, and none of the fastmath flags that break tests for infinity. Without allocation there is no
# reference counting, which makes calls cheaper and compiling quicker.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
_RESULTS = {type(None): types.none, bool: types.boolean, int: types.int64, float: types.float64}
_ADDRESS = cgutils.voidptr_t
_ENTRY = "entry_"
# Numba refers to a large or strided global array by its address, where it copies others into the code.
_HELD_ADDRESS = "numba.dynamic"


class _Draft(CodeLibrary):
    """A function's code as Numba wrote it. Numba's own library would optimise and emit it, and again in each caller."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self._text = ""
        self.callees: dict[Any, None] = {}

    def add_ir_module(self, module: Any) -> None:
        self._text = cgutils.normalize_ir_text(str(module))  # Without wrappers there is only one.

    def add_linking_library(self, library: Any) -> None:
        self.callees[library] = None

    def get_llvm_str(self) -> str:
        return self._text

    # Numba asks for these to call the function from Python, which we never do.

    @property
    def codegen(self) -> Any:
        return self

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _do_nothing(self, *arguments: Any) -> None:
        pass

    set_env = finalize = get_function = get_asm_str = _do_nothing


class _Drafting(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _Draft(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        (pipeline,) = super().define_pipelines()
        # These fuse operations on whole arrays, which would allocate, and inline the functions that it defines.
        defines_functions = any(map(iscode, self.state.func_id.code.co_consts))
        idle = [NopythonRewrites] if defines_functions else [NopythonRewrites, InlineClosureLikes]
        pipeline.passes = [each for each in pipeline.passes if each[0] not in idle]
        pipeline.finalize()
        return [pipeline]


def callee(function: Callable[..., Any], **options: bool) -> Any:
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, pipeline_class=_Drafting, **_OPTIONS, **options)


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


@global_compiler_lock
def machine_code(
    function: Any, arguments: tuple[Any, ...], result: Any, fields: tuple[type, ...], processor: tuple[str, str, str]
) -> tuple[bytes, bool]:
    """A line of symbols and the object file, and whether other processes can use them too."""
    kinds = [_RESULTS[field] for field in fields]
    returned = BaseTuple.from_types(kinds, result if hasattr(result, "_make") else None) if kinds else None
    signature = (returned or _RESULTS[result])(*map(numba.typeof, arguments))
    dispatcher = callee(function)
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature.args]
    entry = f"{_ENTRY}{os.urandom(16).hex()}"  # All kernels are loaded side by side, whichever process compiled them.
    module = llvm.parse_assembly(str(_entry(entry, compiled)))
    for library in _with_callees(compiled.library):
        module.link_in(llvm.parse_assembly(library.get_llvm_str()))
    module.verify()
    machine = _target_machine(*processor)
    _simplify(module, machine)
    _optimise(module, machine)
    is_portable = not any(each.name.startswith(_HELD_ADDRESS) for each in module.global_variables)
    names = " ".join([entry, *_needed(module)])
    return names.encode() + b"\n" + machine.emit_object(module), is_portable


def _with_callees(library: Any) -> list[Any]:
    """Numba's own libraries, which have such functions as `min`, already hold their callees."""
    found = [library]
    for each in found:
        found += [callee for callee in getattr(each, "callees", ()) if callee not in found]
    return found


def _entry(name: str, compiled: Any) -> Any:
    context, signature = compiled.target_context, compiled.signature
    module = compiled.library.create_ir_module(name)
    entry = ir.Function(module, ir.FunctionType(_ADDRESS, [_ADDRESS]), name)
    builder = ir.IRBuilder(entry.append_basic_block())

    def words() -> Iterator[Any]:
        return (builder.gep(entry.args[0], [cgutils.intp_t(8 * number)]) for number in count())

    given = words()
    arguments = [_read(context, builder, kind, given) for kind in signature.args]
    kernel = context.declare_function(module, compiled.fndesc)
    status, result = context.call_conv.call_function(
        builder, kernel, signature.return_type, signature.args, arguments, attrs=("noinline",)
    )
    with builder.if_then(status.is_error, likely=False):
        builder.ret(builder.bitcast(status.excinfoptr, _ADDRESS))
    _write(context, builder, signature.return_type, result, words())
    builder.ret(_ADDRESS(None))
    return module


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


def _defined(module: Any) -> list[Any]:
    return [each for each in module.functions if not each.is_declaration and not each.name.startswith(_ENTRY)]


def _needed(module: Any) -> list[str]:
    return [each.name for each in module.functions if each.is_declaration and not each.name.startswith("llvm.")]


def _pass_builder(machine: Any) -> Any:
    options = llvm.create_pipeline_tuning_options(speed_level=int(numba.config.OPT))
    options.loop_vectorization = bool(numba.config.LOOP_VECTORIZE)
    options.slp_vectorization = bool(numba.config.SLP_VECTORIZE)
    return llvm.create_pass_builder(machine, options)


def _simplify(module: Any, machine: Any) -> None:
    """Each function alone. Without this, LLVM would not see how often a loop over a `range` turns, nor unroll it."""
    for function in _defined(module):
        builder = _pass_builder(machine)
        builder.getFunctionPassManager().run(function, builder)


def _optimise(module: Any, machine: Any) -> None:
    for variable in module.global_variables:
        if not (variable.is_declaration or variable.name.startswith(_HELD_ADDRESS)):
            variable.linkage = "internal"
    # An internal function with one caller would be inlined however large it is, which takes longer and gains nothing.
    for function in _defined(module):
        function.linkage = "linkonce_odr"
    builder = _pass_builder(machine)
    builder.getModulePassManager().run(module, builder)
    # Drop unused arguments, and the handling of exceptions that cannot occur.
    for function in _defined(module):
        function.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_ipsccp_pass()
    passes.add_dead_arg_elimination_pass()
    passes.add_simplify_cfg_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, _pass_builder(machine))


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
