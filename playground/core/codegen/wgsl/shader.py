"""Builds one WGSL shader: its bindings, its entry point, and what that uses of kernels/wgsl/."""

import re
from collections.abc import Iterable
from functools import cache
from string import Template

from playground.core.codegen.cells import block
from playground.core.codegen.wgsl.target import Binding, ComputePass, ConstantTable, Limits
from playground.core.ir.types import blocks_for
from playground.errors import OutOfMemoryError
from playground.resources import KERNELS

THREADS = 256  # in a workgroup, unless a kernel has reason for another number

_BUILT_INS = (
    "@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u, "
    "@builtin(local_invocation_index) thread: u32"
)

_FOLDER = KERNELS.parent / "wgsl"
_COMMENT = re.compile(r"^ *//.*\n", re.MULTILINE)
# A declaration starts at the margin, and runs on over indented lines and a closing brace.
_DECLARATION = re.compile(r"^(?:fn|struct|var<private>) (\w+).*(?:\n[ }].*)*", re.MULTILINE)
_WORD = re.compile(r"(?<![.\w])[A-Za-z_]\w*")


def only_if(condition: str, lines: list[str]) -> list[str]:
    """Wrap lines in an `if`, unless the condition is empty."""
    return block(f"if {condition}", lines) if condition and lines else lines


def check_fits(nbytes: int, limits: Limits) -> None:
    if nbytes > limits.binding_bytes:
        raise OutOfMemoryError(
            f"this needs an array of {blocks_for(nbytes, 1 << 20)} MB, and WebGPU here allows "
            f"{limits.binding_bytes >> 20} MB; choose a smaller size"
        )


class Resources:
    """The scratch and the tables that a plan's passes share."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.scratch_bytes: list[int] = []
        self.tables: dict[ConstantTable, int] = {}
        self._taken = 0

    def next_dispatch(self) -> None:
        self._taken = 0

    def scratch(self, nbytes: int) -> Binding:
        """Reserve a scratch buffer that nothing else in this dispatch has."""
        check_fits(nbytes, self.limits)
        place, self._taken = self._taken, self._taken + 1
        self.scratch_bytes[place : place + 1] = [max([nbytes, *self.scratch_bytes[place : place + 1]])]
        return Binding("scratch", place, writes=True)

    def table(self, content: bytes, *, roots: bool = False) -> Binding:
        return Binding("table", self.tables.setdefault(ConstantTable(content, roots), len(self.tables)))


class Shader:
    """A shader being written. Declarations and bindings that its entry point does not use are left out."""

    def __init__(self, limits: Limits, members: int = 0) -> None:
        self._limits, self._members = limits, members
        self._declared = {"member": "var<private> member: u32;"}
        self._bindings: dict[str, Binding] = {}
        self._instances: dict[object, str] = {}
        self.first: list[str] = []  # statements that the entry point begins with
        self.last: list[str] = []

    def declare(self, name: str, text: str) -> str:
        self._declared[name] = text
        return name

    def has(self, name: str) -> bool:
        return name in self._declared

    def new_name(self, stem: str) -> str:
        return f"{stem}{len(self._declared)}"

    def function(self, name: str, signature: str, lines: Iterable[str]) -> str:
        return self.declare(name, "\n".join(block(f"fn {name}{signature}", lines)))

    def instance(self, template: str, **values: object) -> str:
        """Declare one of the library's templates with its $names filled in, and return its name."""
        key = template, *values.items()
        if key not in self._instances:
            name = self._instances[key] = f"{template}_{len(self._instances)}"
            text = Template(_library()[template]).substitute(values)
            self.declare(name, text.replace(template, name, 1))
        return self._instances[key]

    def bind(self, name: str, binding: Binding, type: str) -> str:
        space = "uniform" if binding.kind == "ahead" else f"storage, read{'_write' * binding.writes}"
        self._bindings[name] = binding
        return self.declare(name, f"var<{space}> {name}: {type};")

    def finish(self, entry: str, body: list[str], groups: int, threads: int = THREADS) -> ComputePass:
        """Add the entry point. In its body, `group` numbers the workgroup, and `thread` its thread."""
        layers = blocks_for(groups, self._limits.workgroups)
        across = blocks_for(groups, layers)
        start = [
            f"let group = id.y * {across}u + id.x;",
            *([f"if group >= {groups}u {{ return; }}"] if across * layers > groups else []),
            f"unknown_zero = groups.x - {across}u;",
            "member = id.z;",
        ]
        head = f"@compute @workgroup_size({threads})\nfn {entry}({_BUILT_INS})"
        main = "\n".join(block(head, [*start, *self.first, *body, *self.last]))
        used = _linked(main, self._declared)
        bound = [name for name in self._bindings if name in used]
        for number, name in enumerate(bound):
            used[name] = f"@group(0) @binding({number}) {used[name]}"
        source = "\n".join([*used.values(), main, ""])
        return ComputePass(
            source, entry, (across, layers, self._members or 1), tuple(map(self._bindings.__getitem__, bound))
        )

    def for_each(self, entry: str, count: int, body: list[str]) -> ComputePass:
        """Add an entry point that runs the body for each `item`, with a thread for each."""
        threads = min(THREADS, blocks_for(count, 32) * 32)
        lines = [f"let item = group * {threads}u + thread;", *block(f"if item < {count}u", body)]
        return self.finish(entry, lines, blocks_for(count, threads), threads)


@cache
def _library() -> dict[str, str]:
    """The text of each declaration in kernels/wgsl/, by its name."""
    files = (_COMMENT.sub("", path.read_text(encoding="utf-8")) for path in sorted(_FOLDER.glob("*.wgsl")))
    return {found[1]: found[0] for text in files for found in _DECLARATION.finditer(text)}


def _linked(entry: str, own: dict[str, str]) -> dict[str, str]:
    """The declarations that an entry point uses, directly or not, of a shader's own and the library's."""
    known, pending = _library() | own, [entry]
    used: set[str] = set()
    while pending:
        found = (set(_WORD.findall(pending.pop())) & known.keys()) - used
        used |= found
        pending += [known[name] for name in found if name in own or "$" not in known[name]]
    return {name: text for name, text in known.items() if name in used and "$" not in text}
