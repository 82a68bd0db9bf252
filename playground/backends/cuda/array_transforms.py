"""Runs the planner's passes on arrays of any rank: our kernels where they can, cuFFT where not."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from playground.backends.cuda import array_launches as launches
from playground.backends.cuda import cufft
from playground.backends.cuda.device import Device, Memory, current
from playground.core.codegen.cuda.target import Tuning
from playground.core.ir.types import blocks_for
from playground.core.schedule.fft import TALLEST, Pass, Stockham

Dtype = np.dtype[Any]
_SMALL_FACTORS = (2 * 3 * 5 * 7 * 11 * 13) ** 16
TUNING = Tuning(strip=4, row_lines=1, col_lines=4)
TALL_TUNINGS = (replace(TUNING, col_lines=32), replace(TUNING, col_lines=64))


class Transform:
    def __init__(self, device: Device, dtype: Dtype, passes: Sequence[Pass], scale: float) -> None:
        self._device = device
        self._complex, self._real = np.result_type(dtype, np.complex64), np.finfo(dtype).dtype
        self._steps: list[Callable[[int, int], None]] = []  # each from one pointer to another
        self._sizes: list[int] = []  # of their results, in bytes
        own = [self._own(each) for each in passes]
        # Between the two axes of an image, the spectrum lies in strips, as it does in a loop.
        strips = [0, TUNING.strip, 0] if all(own) and _is_image(passes) else [0] * (len(passes) + 1)
        for index, (work, fft) in enumerate(zip(passes, own, strict=True)):
            factor = scale if index == len(passes) - 1 else 1.0
            if not fft:
                self._add_cufft(work, factor)
            elif fft.columns and work.length > TALLEST:
                down, along = work.halves()
                self._add_own(down, 1.0, TALL_TUNINGS[0])
                self._add_own(along, factor, TALL_TUNINGS[1], parts=down.length)
            else:
                self._add_own(work, factor, TUNING, (strips[index], strips[index + 1]))
        between = self._sizes[:-1]
        self._scratch = [Memory(device, max(between[turn::2])) for turn in range(min(2, len(between)))]

    def _own(self, work: Pass) -> Stockham | None:
        """With nothing to fuse, a length with a large factor is not worth seconds of compiling."""
        if self._complex != np.complex64 or _SMALL_FACTORS % work.length:
            return None
        return Stockham.of(work, self._device.properties.shared_bytes)

    def _add_own(
        self, work: Pass, scale: float, tuning: Tuning, strips: tuple[int, int] = (0, 0), parts: int = 1
    ) -> None:
        fft = self._own(work)
        assert fft
        rows = work.outer * work.length if fft.columns else work.outer
        cols = (work.inner, work.inner) if fft.columns else (work.before, work.after)
        (function,) = self._device.load(
            [launches.transform(work, fft, self._device.properties, tuning, strips, parts)]
        )
        table, strip = self._device.twiddles(fft.radices), strips[1] or 1
        self._steps.append(lambda source, target: function(source, target, table.pointer, rows, *cols, scale))
        self._sizes.append(8 * rows * blocks_for(cols[1], strip) * strip)

    def _add_cufft(self, work: Pass, scale: float) -> None:
        source, target = (
            self._real if work.real and side else self._complex for side in (not work.inverse, work.inverse)
        )
        count, spoils = work.outer * work.inner, work.real and work.inverse
        if work.inner > 1 or spoils:
            self._add_transpose((work.outer, work.before, work.inner), source, 1.0)
        plan = cufft.Plan(self._device, work._replace(outer=count, inner=1), self._complex)
        clear = self._device.load([launches.real_ends(self._real, count)])[0] if spoils else None

        def enqueue(source: int, target: int) -> None:
            if clear:
                clear(source, count, work.length)
            plan(source, target)

        self._steps.append(enqueue)
        self._sizes.append(count * work.after * target.itemsize)
        if work.inner > 1 or scale != 1:
            self._add_transpose((work.outer, work.inner, work.after), target, scale)

    def _add_transpose(self, shape: tuple[int, int, int], dtype: Dtype, scale: float) -> None:
        """A scaled copy with the last two axes swapped."""
        outer, rows, cols = shape
        count, item = outer * rows * cols, dtype.itemsize
        axes = (outer, cols, rows) * 2 + (rows * cols * item, item, cols * item) + (0,) * 6
        (function,) = self._device.load([launches.gather(dtype, dtype, 3, "zero", count)])
        self._steps.append(lambda source, target: function(source, target, count, scale, *axes))
        self._sizes.append(count * item)

    def launch(self, source: int, target: int) -> None:
        """Enqueues the transform. The source is left as it is."""
        with self._device.active():
            for index, step in enumerate(self._steps):
                result = target if step is self._steps[-1] else self._scratch[index % 2].pointer
                step(source, result)
                source = result


def _is_image(passes: Sequence[Pass]) -> bool:
    """Whether this is a transform of rows, and of the columns that just those rows make up."""
    if len(passes) != 2:
        return False
    rows, cols = sorted(passes, key=lambda each: each.inner)
    return (
        rows.inner == 1 < cols.inner
        and rows.outer == cols.outer * cols.length
        and cols.inner in (rows.before, rows.after)
        and cols.length <= TALLEST
    )


def loaded(passes: Sequence[Pass], dtype: Dtype, scale: float) -> Transform:
    device, key = current(), (tuple(passes), dtype, float(scale))
    with device.active():
        if not (transform := device.transforms.get(key)):
            transform = device.transforms[key] = Transform(device, dtype, passes, scale)
        return transform
