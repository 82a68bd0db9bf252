"""Compiles functions with Numba, and gives them raw memory, atomics and calls by address.

The machine code is kept in the project's cache. Numba's own fails on a damaged file, and its folder can be
moved only for the whole process.
"""

import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import ir
from numba import extending, types
from numba.core import caching, cgutils, compiler, serialize

from playground import cache

MOST_ARGUMENTS = 48  # that `call_with` passes
_FEW_ARGUMENTS = 6  # that go in registers
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_WORD, _INT = ir.IntType(64), ir.IntType(32)

intrinsic: Any = extending.intrinsic
inlined: Any = numba.njit(inline="always")


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function. It releases the interpreter lock, and divides by zero as NumPy does."""
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return dispatcher


@functools.cache
def address(function: Any, kinds: tuple[types.Type, ...]) -> int:
    """The address of a `compiled` function of integers and arrays.

    By Numba's convention it takes two addresses, for its result and its error, and then its arguments. An
    array is two words for its owner, its size, its item's size, its address, its shape and its strides.
    """
    function.compile(kinds)
    code = function.overloads[kinds]
    return int(code.library.get_pointer_to_function(code.fndesc.llvm_func_name))


class _Cache(caching.NullCache):
    """Stands in for Numba's cache, with one entry for each signature, and no index to damage or race for."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        content = cache.recall(self._entry(sig, target_context.codegen()))
        if content is None:
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(content))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # addresses that hold only in this process
            cache.remember(self._entry(sig, cres.codegen), serialize.dumps(cres._reduce()))

    def _entry(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        toolchain = sys.version, numba.__version__, llvmlite.__version__, codegen.magic_tuple(), _OPTIONS
        place = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        captured = serialize.dumps([cell.cell_contents for cell in function.__closure__ or ()])
        sources = _sources_digest(Path(inspect.getfile(function)).parent)
        return cache.entry("numba", repr((toolchain, place, captured, sources, signature)))


@functools.cache
def _sources_digest(folder: Path) -> str:
    """A digest of a folder's modules, since compiled code takes in what it calls from its neighbours."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()


def _word_at(code: ir.IRBuilder, address: Any, index: Any) -> Any:
    return code.inttoptr(code.add(address, code.mul(index, _WORD(8))), _WORD.as_pointer())


def _processor(code: ir.IRBuilder) -> str:
    """The processor that the code is for, such as "x86_64". Under emulation `platform` reports another."""
    return str(code.module.triple.partition("-")[0])


def _instruction(code: ir.IRBuilder, name: str, *args: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [arg.type for arg in args])
    code.call(cgutils.get_or_insert_function(code.module, kind, f"llvm.{name}"), args)


@intrinsic
def load(_: Any, address: Any, index: Any) -> Any:
    def write(context: Any, code: Any, signature: Any, args: Any) -> Any:
        return code.load_atomic(_word_at(code, *args), "seq_cst", 8)

    return types.int64(types.int64, types.int64), write


@intrinsic
def store(_: Any, address: Any, index: Any, word: Any) -> Any:
    """Store a word that no other thread is looking at."""

    def write(context: Any, code: Any, signature: Any, args: Any) -> None:
        code.store(args[2], _word_at(code, *args[:2]))

    return types.void(types.int64, types.int64, types.int64), write


def _atomic(operation: str) -> Any:
    def write(context: Any, code: Any, signature: Any, args: Any) -> Any:
        return code.atomic_rmw(operation, _word_at(code, *args[:2]), args[2], "seq_cst")

    return types.int64(types.int64, types.int64, types.int64), write


@intrinsic
def exchange(_: Any, address: Any, index: Any, word: Any) -> Any:
    return _atomic("xchg")


@intrinsic
def add(_: Any, address: Any, index: Any, amount: Any) -> Any:
    return _atomic("add")


def _call(code: ir.IRBuilder, function: Any, words: list[Any]) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_WORD] * len(words))
    code.call(code.inttoptr(function, kind.as_pointer()), words)


@intrinsic
def call(_: Any, function: Any, words: Any) -> Any:
    """Call a C function of integers and pointers. It may take fewer than it is given."""

    def write(context: Any, code: Any, signature: Any, args: Any) -> None:
        _call(code, args[0], cgutils.unpack_tuple(code, args[1]))

    return types.void(types.int64, types.UniTuple(types.int64, len(words))), write


@intrinsic
def call_with(_: Any, function: Any, words: Any, count: Any) -> Any:
    """Call such a function with the `count` words at an address, which has room for `MOST_ARGUMENTS`."""

    def write(context: Any, code: Any, signature: Any, args: Any) -> None:
        with code.if_else(code.icmp_signed("<=", args[2], _WORD(_FEW_ARGUMENTS))) as branches:
            for branch, passed in zip(branches, (_FEW_ARGUMENTS, MOST_ARGUMENTS), strict=True):
                with branch:
                    places = [_word_at(code, args[1], _WORD(index)) for index in range(passed)]
                    _call(code, args[0], list(map(code.load, places)))

    return types.void(types.int64, types.int64, types.int64), write


@intrinsic
def items_at(_: Any, address: Any, like: Any) -> Any:
    """A pointer to items of an array's type."""

    def write(context: Any, code: Any, signature: Any, args: Any) -> Any:
        return code.inttoptr(args[0], context.get_value_type(signature.return_type))

    return types.CPointer(like.dtype)(types.int64, like), write


@intrinsic
def pause(_: Any) -> Any:
    """Idles the core for a few tens of nanoseconds, in a loop that waits for another thread."""

    def write(context: Any, code: Any, signature: Any, args: Any) -> None:
        if _processor(code) == "x86_64":
            _instruction(code, "x86.sse2.pause")
        elif _processor(code) in ("aarch64", "arm64"):  # whose `yield` does nothing on most cores
            _instruction(code, "aarch64.isb", _INT(15))

    return types.void(), write


@intrinsic
def exchange_float_mode(_: Any, mode: Any) -> Any:
    """Sets this thread's MXCSR, and gives the old one. Other processors take denormals at full speed."""

    def write(context: Any, code: Any, signature: Any, args: Any) -> Any:
        if _processor(code) != "x86_64":
            return args[0]
        slot = cgutils.alloca_once(code, _INT)
        pointer = code.bitcast(slot, ir.IntType(8).as_pointer())
        _instruction(code, "x86.sse.stmxcsr", pointer)
        old = code.zext(code.load(slot), _WORD)
        code.store(code.trunc(args[0], _INT), slot)
        _instruction(code, "x86.sse.ldmxcsr", pointer)
        return old

    return types.int64(types.int64), write
