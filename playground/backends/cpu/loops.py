"""The loops that NumPy has no fast form of, compiled by Numba and cached on disk.

Each releases the interpreter lock. Those that take `first` fill a band of rows that starts there.
"""

from typing import Any

import numpy as np

from playground.backends.cpu.jit import compiled, inlined, items_at

EDGES = ("wrap", "zero", "clamp", "reflect")
SCANS = ("sum", "max", "smear")
_FAR = np.float32(2**30)  # beyond this a position has no fraction left, and would overflow an index


@inlined
def _accumulate(target: np.ndarray, source: np.ndarray, weight: float) -> None:
    for index in range(target.size):
        target[index] += weight * source[index]


@inlined
def _inside(index: int, count: int, edge: int) -> int:
    """The cell that an index stands for, or -1 for the zero beyond an edge."""
    if 0 <= index < count:
        return index
    if edge == 0:
        return index % count
    if edge == 1:
        return -1
    if edge == 2:
        return 0 if index < 0 else count - 1
    return min(index % (2 * count), (-1 - index) % (2 * count))


@inlined
def _whole(number: float) -> int:
    return int(number) if abs(number) < _FAR else 0


@compiled
def collect(addresses: np.ndarray, out: np.ndarray) -> None:
    """Copy the floats at some addresses into one array."""
    for index in range(out.size):
        out[index] = items_at(addresses[index], out)[0]


@compiled
def convolve(
    a: np.ndarray, kernel: np.ndarray, reach: np.ndarray, edge: int, first: int, line: np.ndarray,
    out: np.ndarray,
) -> None:  # fmt: skip
    """Convolve with a kernel of any size, centred at size // 2, and zero beyond its `reach` down and right.

    `line` has room for a row of `a` and a row of the kernel.
    """
    height, (rows, cols) = a.shape[0], kernel.shape
    down, right = min(_whole(reach[0]), rows // 2), min(_whole(reach[1]), cols // 2)
    for row in range(out.shape[0]):
        target = out[row]
        target[:] = 0
        for i in range(rows // 2 - down, min(rows, rows // 2 + down + 1)):
            source = _inside(first + row + rows // 2 - i, height, edge)
            if source < 0:
                continue
            _extend(a[source], right, edge, line)
            for j in range(cols // 2 - right, min(cols, cols // 2 + right + 1)):
                if kernel[i, j] != 0:
                    _accumulate(target, line[right + cols // 2 - j :], kernel[i, j])


@inlined
def _extend(source: np.ndarray, margin: int, edge: int, line: np.ndarray) -> None:
    """Copy a row, with a margin at each end by the edge's rule."""
    middle = line[margin:]
    for col in range(source.size):
        middle[col] = source[col]
    for index in range(2 * margin):
        place = index if index < margin else source.size + index
        col = _inside(place - margin, source.size, edge)
        line[place] = source[col] if col >= 0 else line.dtype.type(0)


@compiled
def deposit(
    amounts: np.ndarray, cols: np.ndarray, rows: np.ndarray, edge: int, sums: np.ndarray, out: np.ndarray
) -> None:
    """Add flat arrays up in float64 `sums`, on one thread so that the order is fixed."""
    sums[:] = 0
    height, width = sums.shape
    for cell in range(amounts.size):
        left, top = np.floor(cols[cell]), np.floor(rows[cell])
        across, down = np.float64(cols[cell] - left), np.float64(rows[cell] - top)
        for below in range(2):
            i = _inside(_whole(top) + below, height, edge)
            share = amounts[cell] * (down if below else 1 - down)
            for beside in range(2):
                j = _inside(_whole(left) + beside, width, edge)
                if i >= 0 and j >= 0:
                    sums[i, j] += share * (across if beside else 1 - across)
    for i in range(height):
        for j in range(width):
            out[i, j] = sums[i, j]


@inlined
def _lines_lie_apart(a: np.ndarray) -> bool:
    """Whether to take one line at a time, with its running value in a register, or all together."""
    return a.shape[1] == 1 or abs(a.strides[1]) > abs(a.strides[0])


@inlined
def _joined(kind: int, before: Any, value: Any, weight: Any) -> Any:
    same = type(before)  # or Numba would make every result a float, and round large integers
    if kind == 0:
        return same(before + value)
    if kind == 1:
        return same(value) if value > before or value != value else before
    return same(before * (1.0 - weight) + 1.0 * weight * value)


@compiled
def scan(
    a: np.ndarray, weight: np.ndarray, kind: int, exclusive: int, carry: np.ndarray, out: np.ndarray
) -> None:
    """Scan down axis 0 of 2-D views. `carry` has room for each line's running value.

    A smear starts from the carry that it is given, and moves it towards each cell by its `weight`, 1 - k.
    """
    for line in range(a.shape[1] if kind < 2 else 0):
        carry[line] = 0
        if kind == 1:
            carry[line] = a[0, line]
    if _lines_lie_apart(a):
        for line in range(a.shape[1]):
            running = carry[line]
            for index in range(a.shape[0]):
                before, running = running, _joined(kind, running, a[index, line], weight[index, line])
                out[index, line] = before if exclusive else running
            carry[line] = running
        return
    for index in range(a.shape[0]):
        for line in range(a.shape[1]):
            before = carry[line]
            carry[line] = _joined(kind, before, a[index, line], weight[index, line])
            out[index, line] = before if exclusive else carry[line]


@compiled
def smear_carry(a: np.ndarray, weight: np.ndarray, carry: np.ndarray, total: np.ndarray) -> None:
    """Sets `carry` to the value that a smear down axis 0 comes back round to."""
    carry[: a.shape[1]], total[: a.shape[1]] = 0, 0
    if _lines_lie_apart(a):
        for line in range(a.shape[1]):
            running = whole = 0.0
            for index in range(a.shape[0]):
                running = _joined(2, running, a[index, line], weight[index, line])
                whole = _joined(2, whole, 1.0, weight[index, line])
            carry[line], total[line] = running, whole
    else:
        for index in range(a.shape[0]):
            for line in range(a.shape[1]):
                carry[line] = _joined(2, carry[line], a[index, line], weight[index, line])
                total[line] = _joined(2, total[line], 1.0, weight[index, line])
    for line in range(a.shape[1]):
        carry[line] /= total[line]


@compiled
def box_rows(a: np.ndarray, reach: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """Wrapped means along rows, as differences of the float64 running sums that `sums` has room for."""
    radius = _whole(reach[0])
    count, span = a.shape[1], 2 * radius + 1
    for row in range(a.shape[0]):
        total = 0.0
        for index in range(count):
            sums[index] = total
            total += a[row, index]
        start = 0
        while start < count:  # in stretches within which neither end of the window wraps
            (laps, entering), (back, leaving) = (
                divmod(start + radius + 1, count),
                divmod(start - radius, count),
            )
            length = min(count - start, count - entering, count - leaving)
            target, later, earlier = out[row, start : start + length], sums[entering:], sums[leaving:]
            for index in range(length):
                target[index] = (later[index] - earlier[index] + (laps - back) * total) * (1 / span)
            start += length


@compiled
def box_cols(a: np.ndarray, reach: np.ndarray, total: np.ndarray, out: np.ndarray) -> None:
    """Wrapped means down columns, from float64 sums that slide down them in `total`."""
    radius = _whole(reach[0])
    count, span = a.shape[0], 2 * radius + 1
    total = total[: a.shape[1]]
    total[:] = 0
    for offset in range(min(span, count)):
        _accumulate(total, a[(offset - radius) % count], float(span // count + (offset < span % count)))
    for row in range(count):
        entering, leaving = a[(row + radius + 1) % count], a[(row - radius) % count]
        for col in range(a.shape[1]):
            out[row, col] = total[col] * (1 / span)
            total[col] += np.float64(entering[col]) - leaving[col]


@inlined
def _extended(sums: np.ndarray, count: int, cells: int, edge: int) -> float:
    """The sum of a line's first cells, for any number of them, as an edge that does not wrap extends it."""
    total = sums[count]
    if 0 <= cells <= count:
        return sums[cells]
    if edge == 1:
        return 0.0 if cells < 0 else total
    if edge == 2:
        return cells * sums[1] if cells < 0 else total + (cells - count) * (total - sums[count - 1])
    laps, rest = divmod(cells, 2 * count)
    return 2 * laps * total + (sums[rest] if rest <= count else 2 * total - sums[2 * count - rest])


@compiled
def box_lines(a: np.ndarray, reach: np.ndarray, edge: int, sums: np.ndarray, out: np.ndarray) -> None:
    """Means down axis 0 of 2-D views, between edges. `sums` has room for a line and one more, in float64."""
    count, radius = a.shape[0], _whole(reach[0])
    for line in range(a.shape[1]):
        sums[0] = 0
        for index in range(count):
            sums[index + 1] = sums[index] + a[index, line]
        for index in range(count):
            inside = _extended(sums, count, index + radius + 1, edge) - _extended(
                sums, count, index - radius, edge
            )
            out[index, line] = inside / (2 * radius + 1)


@compiled
def texture(
    picture: np.ndarray, first: int, stride: int, count: int, reach: np.ndarray,
    cols: np.ndarray, rows: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Sample a picture's bytes through a tent filter, at flat arrays of places."""
    across, down = reach[0], reach[1]
    for cell in range(out.size):
        col, row, total, weights = cols[cell], rows[cell], 0.0, 0.0
        left, right = int(np.floor(col - across)) + 1, int(np.ceil(col + across))
        for i in range(int(np.floor(row - down)) + 1, int(np.ceil(row + down))):
            line, share = min(max(i, 0), picture.shape[0] - 1), down - abs(i - row)
            for j in range(left, right):
                weight = share * (across - abs(j - col))
                total += weight * picture[line, first + stride * min(max(j, 0), count - 1)]
                weights += weight
        out[cell] = total / weights


@inlined
def _level(value: np.float32, top: np.float32) -> np.uint32:
    clipped = min(value, np.float32(1)) if value > 0 else np.float32(0)  # NaN shows as 0
    return np.uint32(np.int32(clipped * top + np.float32(0.5)))


@compiled
def colour(values: np.ndarray, palette: np.ndarray, out: np.ndarray) -> None:
    for cell in range(out.size):
        out[cell] = palette[_level(values[cell], np.float32(palette.size - 1))]


@compiled
def pack(red: np.ndarray, green: np.ndarray, blue: np.ndarray, out: np.ndarray) -> None:
    top = np.float32(255)
    for cell in range(out.size):
        out[cell] = (
            _level(red[cell], top) | _level(green[cell], top) << 8 | _level(blue[cell], top) << 16 | 255 << 24
        )


@compiled
def rgb24(pixels: np.ndarray, out: np.ndarray) -> None:
    flat = pixels.ravel()
    for index in range(flat.size):
        for channel in range(3):
            out[3 * index + channel] = flat[index] >> 8 * channel


@compiled
def yuv420p(pixels: np.ndarray, out: np.ndarray) -> None:
    """Convert to BT.709 in limited range, as kernels/cuda/pixels.cu does. An odd edge is repeated."""
    (rows, cols), blocks = pixels.shape, out.size // 6
    across = (cols + 1) // 2
    sums = np.empty((3, 2 * across), np.int32)
    reds, greens, blues = sums[0], sums[1], sums[2]
    for pair in range(blocks // across):
        sums[:] = 0
        for row in (2 * pair, 2 * pair + 1):
            line, luma = pixels[min(row, rows - 1)], out[2 * row * across :]
            for col in range(cols):
                red, green, blue = line[col] & 255, line[col] >> 8 & 255, line[col] >> 16 & 255
                luma[col] = np.int32(11966 * red + 40254 * green + 4064 * blue + (33 << 15)) >> 16
                reds[col], greens[col], blues[col] = reds[col] + red, greens[col] + green, blues[col] + blue
            luma[2 * across - 1] = luma[cols - 1]
        sums[:, -1] = sums[:, cols - 1]
        to_blue, to_red = out[4 * blocks + pair * across :], out[5 * blocks + pair * across :]
        for col in range(across):
            red, green = reds[2 * col] + reds[2 * col + 1], greens[2 * col] + greens[2 * col + 1]
            blue = blues[2 * col] + blues[2 * col + 1]
            to_blue[col] = np.int32(28785 * blue - 6596 * red - 22189 * green + (257 << 17)) >> 18
            to_red[col] = np.int32(28785 * red - 26145 * green - 2640 * blue + (257 << 17)) >> 18
