"""What Numba lacks for sharing work among threads: words at raw addresses, atomics, and calls by address."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic

_WORD, _INT = ir.IntType(64), ir.IntType(32)


def _word_at(code: ir.IRBuilder, address: Any, index: Any) -> Any:
    return code.inttoptr(code.add(address, code.mul(index, _WORD(8))), _WORD.as_pointer())


def _processor(code: ir.IRBuilder) -> str:
    """What the code is for, such as "x86_64". Under emulation that is not what `platform` reports."""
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
    """For words that no other thread is looking at."""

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


@intrinsic
def call(_: Any, function: Any, words: Any) -> Any:
    """A C function of integers and pointers. It may take fewer than it is given."""

    def write(context: Any, code: Any, signature: Any, args: Any) -> None:
        given = cgutils.unpack_tuple(code, args[1])
        kind = ir.FunctionType(ir.VoidType(), [_WORD] * len(given))
        code.call(code.inttoptr(args[0], kind.as_pointer()), given)

    return types.void(types.int64, types.UniTuple(types.int64, len(words))), write


@intrinsic
def floats_at(_: Any, address: Any) -> Any:
    def write(context: Any, code: Any, signature: Any, args: Any) -> Any:
        return code.inttoptr(args[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.float32)(types.int64), write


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
