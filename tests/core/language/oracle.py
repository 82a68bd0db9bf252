"""The language again, slowly, in float64 NumPy and SciPy: it shares no code with the product."""

import colorsys

import numpy as np
from scipy import fft, ndimage, signal, special

NUMPY_NAMES = """pi sin cos tan sinh cosh tanh exp log sqrt abs sign floor ceil round arctan2 hypot minimum
    maximum where real imag conj angle mod arcsin arccos arctan arcsinh arccosh arctanh expm1 log1p exp2 log2
    log10 interp sinc""".split()  # noqa: SIM905
EDGES = {"wrap": "grid-wrap", "zero": "grid-constant", "clamp": "nearest", "reflect": "reflect"}
MODES = EDGES | {"wrap": "wrap", "zero": "constant"}
PADS = {"wrap": "wrap", "zero": "constant", "clamp": "edge", "reflect": "symmetric"}
TURN = 2 * np.pi


def philox(counter, key):
    """Philox4x32-10 (Salmon and others, 2011): four words from four, each of which may be an array."""
    word = np.uint64(0xFFFFFFFF)
    a, b, c, d = (np.asarray(each).astype(np.int64).astype(np.uint64) & word for each in counter)
    for turn in range(10):
        low, high = (
            np.uint64(k + turn * w) & word for k, w in zip(key, (0x9E3779B9, 0xBB67AE85), strict=True)
        )
        p, q = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b, c, d = q >> np.uint64(32) ^ b ^ low, q & word, p >> np.uint64(32) ^ d ^ high, p & word
    return a, b, c, d


def mix(a, b, amount):
    return a * (1 - amount) + b * amount


def smoothstep(low, high, a):
    along = np.clip((a - low) / (high - low), 0, 1)
    return 3 * along**2 - 2 * along**3


def hsv(h, s, v):
    return np.vectorize(colorsys.hsv_to_rgb, [float] * 3)(h % 1, s, v)


def rgb_to_hsv(c):
    return np.vectorize(colorsys.rgb_to_hsv, [float] * 3)(*(1.0 * channel for channel in c))


def hue_shift(c, turns):
    h, s, v = rgb_to_hsv(c)
    return hsv(h + turns, s, v)


def _soft_light(b, s):
    if s <= 0.5:
        return b - (1 - 2 * s) * b * (1 - b)
    return b + (2 * s - 1) * ((16 * b**3 - 12 * b**2 + 4 * b if b <= 0.25 else b**0.5) - b)


# Of one backdrop and one source value, as in W3C Compositing and Blending Level 1.
BLENDS = {
    "multiply": lambda b, s: b * s,
    "screen": lambda b, s: 1 - (1 - b) * (1 - s),
    "overlay": lambda b, s: 2 * b * s if b <= 0.5 else 1 - 2 * (1 - b) * (1 - s),
    "hard_light": lambda b, s: 2 * b * s if s <= 0.5 else 1 - 2 * (1 - b) * (1 - s),
    "soft_light": _soft_light,
    "color_dodge": lambda b, s: 0 if b == 0 else 1 if s == 1 else min(1, b / (1 - s)),
    "color_burn": lambda b, s: 1 if b == 1 else 0 if s == 0 else 1 - min(1, (1 - b) / s),
    "darken": min,
    "lighten": max,
    "difference": lambda b, s: abs(b - s),
    "exclusion": lambda b, s: b * (1 - s) + s * (1 - b),
}


def cumsum(a, axis, exclusive=False, reverse=False):
    total = np.flip(np.cumsum(np.flip(a, axis), axis), axis) if reverse else np.cumsum(a, axis)
    return total - a if exclusive else total


def cummax(a, axis, reverse=False):
    return np.flip(cummax(np.flip(a, axis), axis), axis) if reverse else np.maximum.accumulate(a, axis)


def smear(a, k, axis, reverse=False):
    """Runs the recurrence round the ring until where it started is forgotten."""
    a, k = (np.moveaxis(each, axis, 0)[:: -1 if reverse else 1] for each in np.broadcast_arrays(a, k))
    out = np.zeros_like(a)
    for index in np.arange(len(a) + int(np.log(1e-12) / np.log(max(k.max(), 0.5)))) % len(a):
        out[index] = k[index] * out[index - 1] + (1 - k[index]) * a[index]
    return np.moveaxis(out[:: -1 if reverse else 1], 0, axis)


def _moved(a, down, right, edge):
    reach = abs(down), abs(right)
    padded = np.pad(a, [(each, each) for each in reach], PADS[edge])
    return padded[reach[0] - down :, reach[1] - right :][: len(a), : a.shape[1]]


def roll(a, shift, axis, edge="wrap"):
    return np.roll(a, shift, axis) if edge == "wrap" else _moved(a, *shift, edge)


def box(a, radius, edge="wrap"):
    reach = int(np.round(radius))
    for axis in (0, 1):
        shifts = [(0, shift) if axis else (shift, 0) for shift in range(-reach, reach + 1)]
        a = sum(_moved(a, *shift, edge) for shift in shifts) / (2 * reach + 1)
    return a


def conv(a, kernel, method=None, edge="wrap"):
    """The sum that defines it; only a kernel as large as the field goes through the spectrum."""
    kernel = np.asarray(kernel)
    down, right = (side // 2 for side in kernel.shape)
    if kernel.shape == a.shape:
        margins = [(side - 1 - side // 2, side // 2) for side in kernel.shape]
        return signal.fftconvolve(np.pad(a, margins, PADS[edge]), kernel, "valid")
    return sum(weight * _moved(a, i - down, j - right, edge) for (i, j), weight in np.ndenumerate(kernel))


def dct2(a):
    return fft.dctn(a, norm="ortho")


def idct2(a):
    return fft.idctn(a, norm="ortho")


def wavelength(a):
    power, f = np.abs(np.fft.fft2(a)) ** 2, np.hypot(*np.meshgrid(*map(np.fft.fftfreq, a.shape[::-1])))
    return power[f > 0].sum() / (power * f).sum()


def _power_and_frequency(a):
    f = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, a.shape[::-1])))
    return np.abs(np.fft.fft2(a - a.mean(), norm="forward")).ravel() ** 2, f.ravel()


def radial_spectrum(a):
    (power, f), cols = _power_and_frequency(a), a.shape[1]
    return np.bincount(np.rint(f * cols).astype(int), power)[None, : cols // 2 + 1]


def peak_wavelength(a):
    power, f = _power_and_frequency(a)
    ring = np.rint(f * max(a.shape)).astype(int)
    near = abs(ring - np.bincount(ring, power).argmax()) <= 1
    return 1 / np.average(f[near], weights=power[near])


def _reduction(function):
    return lambda a, axis=None: function(a, axis, keepdims=np.ndim(a) > 0)


class Oracle:
    """Every public attribute is a name that an expression can use. The tests wrote the expressions."""

    def __init__(self, shape, n=0, seed=0, **values):
        self.height, self.width = shape
        self.row, self.col = np.indices(shape, float)
        self._shape, self._unit, self._seed, self._stream = shape, min(shape) / 2, seed, 0
        self._across, self._down = self.col - self.width // 2, self.row - self.height // 2
        self.x, self.y = self._across / self._unit, self._down / self._unit
        self.r, self.theta = np.hypot(self.x, self.y), np.arctan2(self.y, self.x)
        self.fx, self.fy = np.meshgrid(np.fft.fftfreq(self.width), np.fft.fftfreq(self.height))
        self.half_fx, self.half_fy = np.meshgrid(np.fft.rfftfreq(self.width), np.fft.fftfreq(self.height))
        self.f, self.half_f = np.hypot(self.fx, self.fy), np.hypot(self.half_fx, self.half_fy)
        self.n, self.t = n, n / 60
        self._names = {
            **{name: getattr(np, name) for name in [*NUMPY_NAMES, "array", "stack", "argmin", "argmax"]},
            **{name: getattr(np.fft, name) for name in ("rfft2", "fft2", "ifft2", "fftshift", "ifftshift")},
            **{name: _reduction(getattr(np, name)) for name in ("sum", "mean", "var", "std", "min", "max")},
            **{
                each.__name__: each
                for each in (mix, smoothstep, cumsum, cummax, smear, box, conv, roll, dct2, idct2)
            },
            **{name: getattr(self, name) for name in dir(self) if not name.startswith("_")},
            **{each.__name__: each for each in (hsv, rgb_to_hsv, hue_shift)},
            **{each.__name__: each for each in (wavelength, peak_wavelength, radial_spectrum, special.erf)},
            "histogram": lambda *args: np.histogram(*args)[0],
            **{name: np.vectorize(blend, [float]) for name, blend in BLENDS.items()},
            "luma": lambda c: np.average(c, 0, [299, 587, 114]),
            "fract": lambda a: a % 1,
            "step": lambda edge, x: np.heaviside(x - edge, 1),
            "clip": lambda a, min=None, max=None: np.clip(a, min, max),
            "choose": lambda choice, *branches: branches[choice],
            **values,
        }

    def __call__(self, expression):
        return np.broadcast_to(eval(expression, self._names) * 1.0, self._shape)

    def irfft2(self, spectrum):
        return np.fft.irfft2(np.broadcast_to(spectrum, self.half_f.shape), self._shape)

    def blur(self, a, sigma, edge="wrap"):
        if edge == "reflect":
            return self.blur(np.pad(a, [(0, side) for side in a.shape], "symmetric"), sigma)[
                : len(a), : a.shape[1]
            ]
        if edge != "wrap":
            return conv(a, self.blur(self.centred([[1]]), sigma), edge=edge)
        blurred = np.fft.ifft2(ndimage.fourier_gaussian(np.fft.fft2(a), sigma))
        return blurred if np.iscomplexobj(a) else blurred.real

    def laplacian(self, a, edge="wrap"):
        return ndimage.laplace(a, mode=MODES[edge])

    def poisson(self, a):
        point = np.zeros(a.shape)
        point[0, 0] = 1
        gains = np.fft.fft2(self.laplacian(point)).real
        gains[0, 0] = np.inf
        return np.fft.ifft2(np.fft.fft2(a) / gains).real

    def soften(self, a, edge="wrap"):
        return ndimage.convolve(a, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode=MODES[edge])

    def outline(self, a, edge="wrap"):
        return sum(abs(ndimage.sobel(a, axis, mode=MODES[edge])) for axis in (0, 1))

    def emboss(self, a, edge="wrap"):
        return ndimage.convolve(a, np.add.outer([-1, 0, 1], [-1, 0, 1]), mode=MODES[edge])

    def gradx(self, a, edge="wrap"):
        return np.gradient(np.pad(a, 1, PADS[edge]), axis=1)[1:-1, 1:-1]

    def grady(self, a, edge="wrap"):
        return self.gradx(a.T, edge).T

    def _window(self, name):
        return np.outer(*(signal.get_window(name, side) for side in self._shape))

    def hann(self):
        return self._window("hann")

    def hamming(self):
        return self._window("hamming")

    def blackman(self):
        return self._window("blackman")

    def _places(self, x, y):
        places = (y * self._unit + self.height // 2, x * self._unit + self.width // 2)
        return [np.broadcast_to(place, self._shape) for place in places]

    def _taps(self, x, y, edge, weight, offsets):
        """For each cell near the places: its flat index, with one past the end for a zero, and its weight."""
        (rows, cols), count = self._places(x, y), self.height * self.width
        numbers = np.arange(count, dtype=float).reshape(self._shape)
        for i, j in ((np.floor(rows) + i, np.floor(cols) + j) for i in offsets for j in offsets):
            index = ndimage.map_coordinates(numbers, (i, j), order=0, mode=EDGES[edge], cval=count)
            yield index.astype(int), weight(abs(rows - i)) * weight(abs(cols - j))

    def sample(self, a, x, y, edge="wrap", filter="linear"):
        if filter != "cubic":
            return ndimage.map_coordinates(
                a, self._places(x, y), order=int(filter == "linear"), mode=EDGES[edge]
            )

        def keys(d):
            return np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2)

        return sum(
            np.append(a, 0)[index] * weight for index, weight in self._taps(x, y, edge, keys, range(-1, 3))
        )

    def deposit(self, amount, x, y, edge="wrap"):
        out = np.zeros(self.height * self.width + 1, np.result_type(amount, float))
        for index, weight in self._taps(x, y, edge, lambda d: 1 - d, range(2)):
            np.add.at(out, index, amount * weight)
        return out[:-1].reshape(self._shape)

    def warp(self, a, rotate=0, zoom=1, dx=0, dy=0, edge="wrap"):
        source = (self._across - dx + 1j * (self._down - dy)) * np.exp(-1j * rotate) / zoom / self._unit
        return self.sample(a, source.real, source.imag, edge)

    def _draw(self, i, j, step):
        words = philox((i, j, step, self._stream), (self._seed % 2**32, self._seed >> 32))
        return [((word >> np.uint64(9)) + 0.5) / 2**23 for word in words[:2]]

    def uniform(self):
        first, _ = self._draw(self.col, self.row, self.n)
        self._stream += 1
        return first

    def noise(self):
        first, second = self._draw(self.col, self.row, self.n)
        self._stream += 1
        return np.sqrt(-2 * np.log(first)) * np.cos(TURN * second)

    def kaleid(self, a, sides=4, edge="reflect"):
        source = self.r * np.exp(1j * abs(np.angle(np.exp(1j * sides * self.theta))) / sides)
        return self.sample(a, source.real, source.imag, edge)

    def voronoi(self, scale=5, speed=0.3, blending=0.3):
        """Looks further than it should need to."""
        u, v = self.x * scale / 2, self.y * scale / 2
        i, j = np.mgrid[-2:3, -2:3].reshape(2, -1, 1, 1) + np.floor([u, v])[:, None]
        draws = self._draw(i, j, 0)
        self._stream += 1
        right, down = 0.5 + 0.32 * np.sin(TURN * np.array(draws) + speed * self.t)
        distances = np.hypot(i + right - u, j + down - v)
        return np.choose(distances.argmin(0), draws[0]) * (1 - blending * distances.min(0).clip(0, 1))

    def moving_noise(self, scale=4, speed=0.1, octaves=1, dx=0, dy=0):
        def height(phase, rate):
            return (1 + np.sin(TURN * (phase + (rate + 0.5) * speed * self.t))) / 2

        return self.value_noise(scale, octaves, dx, dy, height)

    def value_noise(self, scale=4, octaves=1, dx=0, dy=0, height=lambda first, _: first):
        layers = []
        for octave in range(octaves):
            u, v = (place * scale * 2**octave + 37.3 * octave for place in (self.x - dx, self.y - dy))
            corners = [(np.floor(u) + i, np.floor(v) + j) for i in (0, 1) for j in (0, 1)]
            layers.append(
                sum(
                    height(*self._draw(i, j, 0)) * smoothstep(1, 0, abs(u - i)) * smoothstep(1, 0, abs(v - j))
                    for i, j in corners
                )
            )
        self._stream += 1
        return 2 * np.average(layers, 0, 0.5 ** np.arange(octaves)) - 1

    def centred(self, cells):
        field = np.zeros(self._shape)
        top, left = (side // 2 - n // 2 for side, n in zip(self._shape, np.shape(cells), strict=True))
        field[top : top + len(cells), left : left + len(cells[0])] = cells
        return field

    def checkerboard(self, squares=8):
        return (-1) ** (
            (self._across * squares // min(self._shape)) + (self._down * squares // min(self._shape))
        )
