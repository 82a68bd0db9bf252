"""The operations, and the attributes that some of them carry. `specs.py` says what each one means."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

import numpy as np

from playground.core.ir.types import Shape
from playground.errors import InputError


class Op(Enum):
    # Leaves
    CONST = auto()
    PARAM = auto()
    INPUT = auto()
    TABLE = auto()
    PALETTE = auto()
    STEP = auto()
    COL = auto()
    ROW = auto()

    # Elementwise
    BROADCAST = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    NEGATIVE = auto()
    REMAINDER = auto()
    FLOOR_DIVIDE = auto()
    POWER = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    EQUAL = auto()
    NOT_EQUAL = auto()
    AND = auto()
    OR = auto()
    WHERE = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    ABS = auto()
    SIGN = auto()
    FLOOR = auto()
    CEIL = auto()
    ROUND = auto()
    SQRT = auto()
    EXP = auto()
    EXPM1 = auto()
    LOG = auto()
    LOG1P = auto()
    SIN = auto()
    COS = auto()
    TAN = auto()
    SINH = auto()
    COSH = auto()
    TANH = auto()
    ARCTAN2 = auto()
    HYPOT = auto()
    COMPLEX = auto()
    REAL = auto()
    IMAG = auto()
    CONJ = auto()

    # One cell at a time, but with a table, a seed or other cells to read
    RANDOM = auto()
    ROLL = auto()
    SAMPLE = auto()
    GATHER = auto()
    ELEMENT = auto()
    MATMUL = auto()
    CONVOLVE = auto()
    TEXTURE = auto()
    LOOKUP = auto()
    PACK_RGB = auto()

    # Collective
    SUM = auto()
    MIN = auto()
    MAX = auto()
    SCAN = auto()
    BOX = auto()
    STENCIL = auto()
    DEPOSIT = auto()
    FFT2 = auto()
    FFT = auto()

    # Only before lowering
    WIDTH = auto()
    HEIGHT = auto()
    FX = auto()
    FY = auto()
    CHOOSE = auto()
    TAPS = auto()
    CONV = auto()
    VARIABLE = auto()
    GRADIENT = auto()

    # Only the compiler makes these
    STEP_IN_EPOCH = auto()
    TO_FLOAT32 = auto()
    TO_FLOAT64 = auto()
    COPY = auto()
    LIBRARY_FFT = auto()
    BOX_OF_SUMS = auto()
    FIXED_DEPOSIT = auto()
    FROM_FIXED = auto()
    SPREAD = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and every pass looks operations up

    def __str__(self) -> str:
        return self.name.lower()


Edge = Literal["wrap", "zero", "clamp", "reflect"]
Edges = Edge | tuple[Edge, Edge]  # a pair is of two that differ: above and below, and at the sides
Method = Literal["auto", "direct", "separable", "fft"]


def each_axis(edges: Edges) -> tuple[Edge, Edge]:
    return edges if isinstance(edges, tuple) else (edges, edges)


class Pace(NamedTuple):
    """A layer's pace: it takes `steps` in every `cycle` of its stack's. One of those may take several."""

    steps: int
    cycle: int
    substep: int

    def count(self, step: int) -> int:
        """The layer's own step count, at this substep of one of the stack's steps."""
        return step * self.steps // self.cycle + self.substep


class Random(NamedTuple):
    stream: int  # which call in the preset this is
    moving: bool  # whether it is new at every step
    seed: int = 0  # a layer's own, whose bits flip those of the run's
    paces: tuple[Pace, ...] = ()  # from the outermost stack's steps to those of its own layer


class Scan(NamedTuple):
    """The kind and direction of a scan. A "wide" one is a sum in float64."""

    kind: Literal["sum", "max", "smear", "wide"]
    axis: int
    reverse: bool = False
    exclusive: bool = False


class Box(NamedTuple):
    axis: int
    edge: Edge


class Stencil(NamedTuple):
    rows: int
    cols: int
    edge: Edge


class Conv(NamedTuple):
    method: Method
    edge: Edges


class Matmul(NamedTuple):
    """Which channel of a matrix-vector product a node is. One product's channels are computed together."""

    channel: int
    transposed: bool


class Texture(NamedTuple):
    """The layout of a picture's samples in rows of bytes, and its tent filter's reach, in samples."""

    first: int
    stride: int
    cols: int
    across: float
    down: float


class Fft2(NamedTuple):
    """The attribute of `FFT2`, a transform along both axes."""

    inverse: bool
    real: bool  # between a real field and a half spectrum
    shape: Shape | None = None  # the preset's `s=`, which lowering checks and drops


class Fft(NamedTuple):
    """The attribute of `FFT`, a transform along one axis."""

    axis: int
    inverse: bool
    real: bool
    normalised: bool = False  # whether it divides by its length


@dataclass(frozen=True, repr=False)
class CentredArray:
    """The attribute of `TABLE`: a kernel or a pattern, centred in a field that is zero elsewhere."""

    data: bytes
    shape: Shape
    wraps: bool  # a kernel larger than the field folds onto it; a pattern would be ruined

    @classmethod
    def of(cls, values: np.ndarray, *, wraps: bool) -> "CentredArray":
        return cls(values.astype(np.float64).tobytes(), (values.shape[0], values.shape[1]), wraps)

    def __repr__(self) -> str:
        return f"{self.shape[1]}x{self.shape[0]} cells"

    def check_fits(self, grid: Shape) -> None:
        if not self.wraps and (self.shape[0] > grid[0] or self.shape[1] > grid[1]):
            raise InputError(
                f"the pattern is {self.shape[1]}x{self.shape[0]} cells, larger than the "
                f"{grid[1]}x{grid[0]} field; choose a larger size"
            )

    def array(self, grid: Shape, dtype: Any = np.float32) -> np.ndarray:
        """The whole field, at this size."""
        rows, cols = (
            (np.arange(n) - n // 2 + side // 2) % side for n, side in zip(self.shape, grid, strict=True)
        )
        field: np.ndarray = np.zeros(grid, dtype)
        np.add.at(field, np.ix_(rows, cols), np.frombuffer(self.data).reshape(self.shape))
        return field


@dataclass(frozen=True, repr=False)
class Palette:
    """The attribute of `PALETTE`: a colour map as one row, of RGBA8 pixels or of one channel's levels."""

    data: bytes
    dtype: type = np.uint32

    @property
    def shape(self) -> Shape:
        return 1, len(self.data) // 4

    def __repr__(self) -> str:
        return f"{self.shape[1]} colours"

    def array(self, grid: Shape, dtype: Any = None) -> np.ndarray:
        return np.asarray(np.frombuffer(self.data, self.dtype).reshape(self.shape), dtype)
