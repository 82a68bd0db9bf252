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

INDEX, INT, POINTER = ir.IntType(64), ir.IntType(32), ir.PointerType()
FLOAT, DOUBLE = ir.FloatType(), ir.DoubleType()
REALS = {"float32": FLOAT, "float64": DOUBLE}  # by precision


def compiled(write: Callable[[], ir.Module], key: object) -> Callable[..., Callable[..., None]]:
    """Compile the module that `write` gives. Returns a finder of its functions, by name and types.

    Writing a module takes longer than loading its code, so its text is cached too, under `key`.
    """
    path = cache.entry("kernels", f"{_writers()} {write.__module__} {key!r}")
    return _loaded(cache.recall_or_build(path, lambda: str(write()).encode()).decode())


@lru_cache(maxsize=64)
def function(write: Callable[..., None], kinds: tuple[ir.Type, ...], *options: Any) -> Callable[..., None]:
    """Compile one function of indices and pointers. `write` is given its arguments, and then the options."""

    def module() -> ir.Module:
        unit = ir.Module()
        body = ir.Function(unit, ir.FunctionType(ir.VoidType(), kinds), "main")
        code = ir.IRBuilder(body.append_basic_block())
        write(*(IrValue(code, item) for item in body.args), *options)
        code.ret_void()
        return unit

    find = compiled(module, (write.__module__, write.__name__, options))
    return find("main", *[ctypes.c_int64] * len(kinds))


@lru_cache(maxsize=1)
def _writers() -> str:
    """A digest of all the code that writes modules."""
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
class IrValue:
    """An index, a float or a vector of floats. Arithmetic on it writes instructions."""

    code: ir.IRBuilder
    item: Any

    def like(self, other: "IrValue | float") -> Any:
        return other.item if isinstance(other, IrValue) else self.item.type(other)

    def _apply(self, op: str, other: "IrValue | float") -> "IrValue":
        write = getattr(self.code, op if self.item.type == INDEX else f"f{op}")
        return IrValue(self.code, write(self.item, self.like(other)))

    def __add__(self, other: "IrValue | float") -> "IrValue":
        return self._apply("add", other)

    def __sub__(self, other: "IrValue | float") -> "IrValue":
        return self._apply("sub", other)

    def __mul__(self, other: "IrValue | float") -> "IrValue":
        return self._apply("mul", other)

    def __neg__(self) -> "IrValue":
        return IrValue(self.code, self.code.fneg(self.item))

    def at_most(self, other: "IrValue | int") -> "IrValue":
        lower = self.code.icmp_signed("<", self.item, self.like(other))
        return IrValue(self.code, self.code.select(lower, self.item, self.like(other)))

    def halved(self) -> "IrValue":
        return IrValue(self.code, self.code.lshr(self.item, INDEX(1)))

    def wrapped(self, count: int) -> "IrValue":
        """This index modulo `count`, if it is less than twice that."""
        inside = self.code.icmp_signed("<", self.item, INDEX(count))
        return IrValue(self.code, self.code.select(inside, self.item, (self - count).item))

    def equals(self, other: int) -> Any:
        return self.code.icmp_signed("==", self.item, self.like(other))

    def intrinsic(self, name: str, *others: "IrValue") -> "IrValue":
        """Call one of LLVM's functions of vectors of floats, such as "fabs"."""
        kind, given = self.item.type, [each.item for each in (self, *others)]
        return IrValue(self.code, _call(self.code, f"{name}.{_name_of(kind)}", kind, *given))

    def first_lanes(self, lanes: int) -> Any:
        """A mask of as many lanes as this index counts."""
        count = IrValue(self.code, self.code.trunc(self.at_most(lanes).item, INT)).splat(lanes).item
        return self.code.icmp_signed("<", count.type(list(range(lanes))), count)

    def shuffled(self, other: "IrValue", picks: Sequence[int]) -> "IrValue":
        """Pick lanes from this vector followed by the other."""
        mask = ir.Constant(ir.VectorType(INT, len(picks)), list(picks))
        return IrValue(self.code, self.code.shuffle_vector(self.item, other.item, mask))

    def splat(self, lanes: int) -> "IrValue":
        """Put this number in every lane."""
        empty = ir.VectorType(self.item.type, 1)(None)
        single = IrValue(self.code, self.code.insert_element(empty, self.item, INDEX(0)))
        return single.shuffled(single, [0] * lanes)

    def interleaved(self, other: "IrValue") -> "IrValue":
        lanes = self.item.type.count
        return self.shuffled(other, [lane + part * lanes for lane in range(lanes) for part in (0, 1)])

    @contextmanager
    def counting(self, step: "IrValue | int" = 1) -> Iterator["IrValue"]:
        """Write a loop from 0 up to this value, which must be positive, and give its index."""
        code, before = self.code, self.code.block
        code.branch(body := code.append_basic_block())
        code.position_at_end(body)
        index = IrValue(code, code.phi(INDEX))
        yield index
        following = (index + step).item
        index.item.add_incoming(INDEX(0), before)
        index.item.add_incoming(following, code.block)
        code.cbranch(code.icmp_signed("<", following, self.item), body, after := code.append_basic_block())
        code.position_at_end(after)

    def fold(
        self, step: int, starts: Sequence["IrValue"], body: Callable[..., Sequence["IrValue"]]
    ) -> Sequence["IrValue"]:
        """Write such a loop that carries values. `body` takes the index and them, and gives the next."""
        code, before = self.code, self.code.block
        with self.counting(step) as index:
            carried = [code.phi(start.item.type) for start in starts]
            results = body(index, *(IrValue(code, each) for each in carried))
            for each, start, result in zip(carried, starts, results, strict=True):
                each.add_incoming(start.item, before)
                each.add_incoming(result.item, code.block)
        return results

    def branch(self, least: int, enough: Callable[[], Any], fewer: Callable[[], Any]) -> Any:
        """Write one thing for when this index is at least so much, and one for when not. Give its value."""
        code, found = self.code, {}
        with code.if_else(code.icmp_signed(">=", self.item, INDEX(least)), likely=True) as branches:
            for branch, write in zip(branches, (enough, fewer), strict=True):
                with branch:
                    found[code.block] = value = write()
        if value is None:
            return None
        merged = code.phi(value.item.type)
        for block, each in found.items():
            merged.add_incoming(each.item, block)
        return IrValue(code, merged)


@dataclass(frozen=True)
class IrArray:
    """Memory that holds items of one type. A wider type may be read or written at any item's place."""

    start: IrValue
    kind: ir.Type

    def address(self, index: IrValue | int) -> Any:
        offset = index.item if isinstance(index, IrValue) else INDEX(index)
        return self.start.code.gep(self.start.item, [offset], source_etype=self.kind)

    def load(self, index: IrValue | int, kind: ir.Type | None = None) -> IrValue:
        code = self.start.code
        return IrValue(code, code.load(self.address(index), align=4, typ=kind or self.kind))

    def store(self, index: IrValue | int, value: IrValue) -> None:
        self.start.code.store(value.item, self.address(index), align=4)

    def load_masked(self, index: IrValue, mask: Any, fill: IrValue) -> IrValue:
        """Load some lanes of a vector, and take the others from `fill`. Their memory need not exist."""
        kind, given = fill.item.type, (self.address(index), INT(4), mask, fill.item)
        return IrValue(fill.code, _call(fill.code, f"masked.load.{_name_of(kind)}.p0", kind, *given))

    def load_up_to(self, index: IrValue, count: IrValue, fill: IrValue) -> Any:
        """Load a vector of which only the first `count` lanes may exist."""
        kind = fill.item.type
        return count.branch(
            kind.count,
            lambda: self.load(index, kind),
            lambda: self.load_masked(index, count.first_lanes(kind.count), fill),
        )

    def store_up_to(self, index: IrValue, count: IrValue, value: IrValue) -> None:
        """Store at most the first `count` lanes of a vector."""
        kind = value.item.type

        def masked() -> None:
            given = value.item, self.address(index), INT(4), count.first_lanes(kind.count)
            _call(value.code, f"masked.store.{_name_of(kind)}.p0", ir.VoidType(), *given)

        count.branch(kind.count, lambda: self.store(index, value), masked)


def _name_of(vector: ir.VectorType) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def _call(code: ir.IRBuilder, name: str, result: ir.Type, *given: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in given])
    return code.call(code.module.declare_intrinsic(f"llvm.{name}", fnty=kind), given)
