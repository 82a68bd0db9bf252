"""LLVM, which comes with Numba: compiling its text, and writing that text with Python's own operators."""

import ctypes
import hashlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from playground import cache
from playground.core.codegen import butterflies

INDEX, FLOAT, POINTER = ir.IntType(64), ir.FloatType(), ir.PointerType()


def compiled(write: Callable[[], ir.Module], outline: object) -> Callable[..., Callable[..., None]]:
    """Finds a module's functions by name and argument types. Each keeps the machine code alive.

    Writing a module takes longer than loading its code, so its text is kept too, under its `outline`.
    """
    path = cache.entry("kernels", f"{_writers()} {write.__module__} {outline!r}")
    return _loaded(cache.recall_or_build(path, lambda: str(write()).encode()).decode())


@lru_cache(maxsize=1)
def _writers() -> str:
    """Changes with any of the code that writes modules."""
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(butterflies.__file__)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


@lru_cache(maxsize=32)
def _loaded(text: str) -> Callable[..., Callable[..., None]]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu = llvm.get_process_triple(), llvm.get_host_cpu_name()
    features = llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=1, jit=True)
    context = llvm.create_context()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(text, context), machine)
    weakref.finalize(engine, id, context)  # the collector must not free the two in the other order
    path = cache.entry("kernels", f"{llvm.llvm_version_info} {triple} {cpu} {features} {text}")
    engine.set_object_cache(lambda _, code: cache.remember(path, code), lambda _: cache.recall(path))
    engine.finalize_object()

    def find(name: str, *types: Any) -> Callable[..., None]:
        function: Any = ctypes.CFUNCTYPE(None, *types)(engine.get_function_address(name))
        function.owner = engine
        return function

    return find


def has_wide_vectors() -> bool:
    return bool(llvm.get_host_cpu_features().get("avx512f"))


@dataclass(frozen=True)
class Value:
    """An index, a float or a vector of floats. Arithmetic on it writes instructions."""

    code: ir.IRBuilder
    item: Any

    def like(self, other: "Value | float") -> Any:
        return other.item if isinstance(other, Value) else self.item.type(other)

    def _apply(self, op: str, other: "Value | float") -> "Value":
        write = getattr(self.code, op if self.item.type == INDEX else f"f{op}")
        return Value(self.code, write(self.item, self.like(other)))

    def __add__(self, other: "Value | float") -> "Value":
        return self._apply("add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._apply("sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._apply("mul", other)

    def __neg__(self) -> "Value":
        return Value(self.code, self.code.fneg(self.item))

    def at_most(self, other: "Value | int") -> "Value":
        lower = self.code.icmp_signed("<", self.item, self.like(other))
        return Value(self.code, self.code.select(lower, self.item, self.like(other)))

    def equals(self, other: int) -> Any:
        return self.code.icmp_signed("==", self.item, self.like(other))

    def shuffled(self, other: "Value", picks: Sequence[int]) -> "Value":
        """Lanes of this vector followed by the other."""
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), list(picks))
        return Value(self.code, self.code.shuffle_vector(self.item, other.item, mask))

    def splat(self, lanes: int) -> "Value":
        """A number in every lane."""
        empty = ir.VectorType(self.item.type, 1)(None)
        single = Value(self.code, self.code.insert_element(empty, self.item, INDEX(0)))
        return single.shuffled(single, [0] * lanes)

    def interleaved(self, other: "Value") -> "Value":
        lanes = self.item.type.count
        return self.shuffled(other, [lane + part * lanes for lane in range(lanes) for part in (0, 1)])

    @contextmanager
    def counting(self, step: "Value | int" = 1) -> Iterator["Value"]:
        """A loop from 0 up to this value, which must be positive."""
        code, before = self.code, self.code.block
        code.branch(body := code.append_basic_block())
        code.position_at_end(body)
        index = Value(code, code.phi(INDEX))
        yield index
        following = (index + step).item
        index.item.add_incoming(INDEX(0), before)
        index.item.add_incoming(following, code.block)
        code.cbranch(code.icmp_signed("<", following, self.item), body, after := code.append_basic_block())
        code.position_at_end(after)


@dataclass(frozen=True)
class Array:
    """Memory that holds items of one type. A wider type may be read or written at any item's place."""

    start: Value
    kind: ir.Type

    def address(self, index: Value | int) -> Any:
        offset = index.item if isinstance(index, Value) else INDEX(index)
        return self.start.code.gep(self.start.item, [offset], source_etype=self.kind)

    def load(self, index: Value | int, kind: ir.Type | None = None) -> Value:
        code = self.start.code
        return Value(code, code.load(self.address(index), align=4, typ=kind or self.kind))

    def store(self, index: Value | int, value: Value) -> None:
        self.start.code.store(value.item, self.address(index), align=4)
