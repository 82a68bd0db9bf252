"""Writes one line's FFT for some threads: butterflies in registers, exchanged through workgroup memory.

The inverse takes the radices in the opposite order. So a transform ends with each thread holding just the
points that the opposite one starts from, and work can go between the two with no exchange.

Whatever two transforms in one kernel may share is made `exact`. A compiler reorders arithmetic according to
how often a value is used, and a transform must round alike in whichever kernel it is.
"""

from collections.abc import Callable, Sequence

from playground.core.codegen import butterflies
from playground.core.codegen.wgsl.expressions import literal
from playground.core.codegen.wgsl.shader import Shader, only_if
from playground.core.ir.types import blocks_for
from playground.core.schedule.fft import RadixPlan

PerPoint = Callable[[int, str], list[str]]  # statements, for a point's slot in `v` and its index on the line


class LineFft:
    """Writes the FFT of one line.

    A thread's points are the array `v`. It is thread `rank` of its line, which has `room` points of
    `exchange`, from `base`. `table` is as `RadixPlan.twiddles` lays it out.
    """

    def __init__(self, shader: Shader, plan: RadixPlan, room: int) -> None:
        self._shader, self._plan, self._room = shader, plan, room
        self.length = plan.chirped or plan.length
        self.space = plan.radices[0]  # the radix that decides which points a thread holds, on either side
        self.frequency = self.space if plan.chirped else plan.radices[-1]
        shader.declare("Points", f"alias Points = array<vec2f, {plan.points}>;")
        for name, inverse in (("forward", False), ("backward", True)):
            self._function(name, self._passes(inverse))
        if plan.chirped:
            self._function("chirped", self._bluestein())

    def _function(self, name: str, lines: list[str]) -> None:
        self._shader.function(name, "(given: Points) -> Points", ["var v = given;", *lines, "return v;"])

    def transform(self, inverse: bool) -> list[str]:
        """Transform `v`, unnormalised. Swapping the parts before and after makes an inverse."""
        call = [f"v = {'chirped' if self._plan.chirped else 'backward' if inverse else 'forward'}(v);"]
        swap = [f"v[{slot}] = v[{slot}].yx;" for slot in range(self._plan.points)] * inverse
        return [*swap, *call, *swap]

    def each(self, side: int, statements: PerPoint, length: int = 0) -> list[str]:
        """Write statements for each point that a thread holds on one side: `space` or `frequency`."""
        length, stride = length or self.length, self._plan.length // side

        def of_batch(batch: int, first: int) -> list[str]:
            lines = []
            for r in range(side):
                if (offset := first + r * stride) < length:
                    some = offset + min(self._plan.threads, stride - first) > length
                    lines += only_if(
                        f"rank < {length - offset}" * some, statements(batch * side + r, f"(rank + {offset})")
                    )
            return lines

        return self._batches(side, of_batch)

    def half_turn(self, slot: int, index: str) -> str:
        """The twiddle of a real transform, -i exp(-pi i k / length), at a point on the frequency side."""
        plan, (batch, r) = self._plan, divmod(slot, self.frequency)
        if plan.chirped:
            return f"table[{3 * plan.length + self.length} + {index}]"
        first = f"table[rank + {2 * plan.length + batch * plan.threads}]"
        return f"exact2({turned(first, r, 2 * self.frequency)})"

    def _batches(self, radix: int, statements: Callable[[int, int], list[str]]) -> list[str]:
        """Write statements for each of a thread's butterflies, which is number `rank + first` of the line."""
        count, threads, lines = self._plan.length // radix, self._plan.threads, []
        for batch in range(blocks_for(count, threads)):
            left = count - batch * threads
            lines += only_if(f"rank < {left}" * (left < threads), statements(batch, batch * threads))
        return lines

    def _passes(self, inverse: bool) -> list[str]:
        radices, span, lines = self._plan.radices[:: -1 if inverse else 1], 1, []
        for number, radix in enumerate(radices):
            lines += self._butterflies(number, radix)
            if number + 1 < len(radices):
                lines += self._exchange(number, radix, radices[number + 1], span, inverse)
            span *= radix
        return lines

    def _butterflies(self, number: int, radix: int) -> list[str]:
        def of_batch(batch: int, first: int) -> list[str]:
            name, slots = f"b{number}_{batch}", [f"v[{batch * radix + r}]" for r in range(radix)]
            results = " ".join(f"{slot} = {name}[{r}];" for r, slot in enumerate(slots))
            return [f"let {name} = {butterfly(self._shader, slots)};", results]

        return self._batches(radix, of_batch)

    def _exchange(self, number: int, radix: int, following: int, span: int, inverse: bool) -> list[str]:
        """Pass the points between two rounds. Earlier rounds have finished transforms of length `span`."""
        length, done = self._plan.length, span * radix
        stride = length // following
        # A gap after each group puts neighbouring threads' writes in different banks, where there is room.
        small = 16 % done == 0 and stride % 16 == 0
        group = 16 if small else done
        gap = span if small else 1 - done % 2 if span == 1 else (span - done) % 16
        gap *= length + length // group * gap <= self._room

        def place(index: str) -> str:
            return f"base + {index}" + f" + {index} / {group}u * {gap}u" * bool(gap)

        def give(batch: int, first: int) -> list[str]:
            name, j = f"to{number}_{batch}", f"u32(rank + {first})"
            start = f"let {name} = {place(f'({j} / {span}u * {done}u)')} + {j} % {span}u;"
            return [
                start,
                *(f"exchange[{name} + {r * span}u] = v[{batch * radix + r}];" for r in range(radix)),
            ]

        # Only powers 1, 2, 3 and multiples of 4 are fetched, and before the barriers, which hide the wait.
        powers = inverse * length - 1
        twiddles = [
            f"let w{number}_{batch}_{r} = table[{powers + r * done}u + u32(rank + {first}) % {done}u];"
            for batch, first in enumerate(range(0, stride, self._plan.threads))
            for r in range(1, following)
            if r < 4 or r % 4 == 0
        ]

        def take(batch: int, first: int) -> list[str]:
            name, w = f"from{number}_{batch}", f"w{number}_{batch}_"
            lines = [f"let {name} = {place(f'u32(rank + {first})')};"]
            for r in range(following):
                point = f"exchange[{name} + {r * (stride + stride // group * gap)}u]"
                twiddle = f"{w}{r}" if r < 4 or r % 4 == 0 else f"complex_product({w}{r % 4}, {w}{r - r % 4})"
                lines.append(f"v[{batch * following + r}] = {f'times({point}, {twiddle})' if r else point};")
            return lines

        barrier = "workgroupBarrier();"
        return [*twiddles, barrier, *self._batches(radix, give), barrier, *self._batches(following, take)]

    def _bluestein(self) -> list[str]:
        """Transform any length, as a convolution with a chirp. A thread keeps the same points."""
        plan, chirp = self._plan, 3 * self._plan.length
        spectrum = chirp + 2 * self.length
        return [
            "v = Points();",
            *self.each(
                self.space, lambda slot, k: [f"v[{slot}] = times(given[{slot}], table[{chirp} + {k}]);"]
            ),
            "v = forward(v);",
            *self.each(
                plan.radices[-1],
                lambda slot, k: [f"v[{slot}] = times(v[{slot}], table[{spectrum} + {k}]).yx;"],
                plan.length,
            ),
            "v = backward(v);",
            *self.each(
                self.space, lambda slot, k: [f"v[{slot}] = times(v[{slot}].yx, table[{chirp} + {k}]);"]
            ),
        ]


def _arithmetic() -> butterflies.SourceArithmetic:
    return butterflies.SourceArithmetic("let {} = {};", literal, "fma(vec2f({}), {}, {})")


def turned(point: str, k: int, count: int) -> str:
    """An expression for a point times exp(-2 pi i k / count)."""
    return butterflies.turned(_arithmetic(), point, k, count)


def butterfly(shader: Shader, points: Sequence[str]) -> str:
    """An expression for the transform of these points, as an array."""
    name, type = f"butterfly{len(points)}", f"array<vec2f, {len(points)}>"
    if not shader.has(name):
        code, given = _arithmetic(), [f"p{index}" for index in range(len(points))]
        results = ", ".join(butterflies.butterfly(code, given))
        signature = f"({', '.join(f'{each}: vec2f' for each in given)}) -> {type}"
        shader.function(name, signature, [*code.lines, f"return {type}({results});"])
    return f"{name}({', '.join(points)})"
