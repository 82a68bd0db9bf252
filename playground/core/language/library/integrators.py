"""Integrators: fourth-order steps in time."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from playground.core.ir import vectors
from playground.core.ir.graph import Node, as_node
from playground.core.ir.types import MisuseError
from playground.core.language.library.maths import abs_, exp, where
from playground.core.language.library.registry import Callback, FunctionArg, State, function, state

INTEGRATORS = "Integrators"
_SERIES_WITHIN, _SERIES_TERMS = 2, 20  # nearer zero than this, the closed forms of phi cancel to noise


def _each(combine: Callable[..., Node], *states: Any) -> Any:
    """Map a function over each channel of each part of some states. A lone value stands for every part."""
    counts = {len(state) for state in states if isinstance(state, tuple)}
    if not counts:
        return vectors.each(combine, *states)
    if len(counts) > 1:
        raise MisuseError(
            f"the tuples do not match: they have {' and '.join(map(str, sorted(counts)))} values"
        )
    parts = (state if isinstance(state, tuple) else (state,) * max(counts) for state in states)
    return tuple(vectors.each(combine, *group) for group in zip(*parts, strict=True))


def called_on(f: Callback, u: Any) -> Any:
    """Call the user's function on a state. A tuple is spread over its arguments, unless it takes only one."""
    return f.call(*u) if isinstance(u, tuple) and f.arity != 1 else f.call(u)


def _rate(slope: Callback, u: Any) -> Any:
    found = state(called_on(slope, u), f"{slope.name}'s result ")
    if isinstance(u, tuple) and isinstance(found, vectors.Vector):
        found = found.channels
    if isinstance(found, tuple) != isinstance(u, tuple):
        raise MisuseError(f"{slope.name} must give as many values as it is given")
    return found


@function(INTEGRATORS)
def rk4(slope: FunctionArg, u: State, dt: State) -> Any:
    """One Runge-Kutta step of u' = slope(u). `slope` is a function, and `u` a value or a tuple of them."""

    def ahead(share: float, rate: Any) -> Any:
        return _each(lambda u, rate, dt: u + share * dt * rate, u, rate, dt)

    k1 = _rate(slope, u)
    k2 = _rate(slope, ahead(0.5, k1))
    k3 = _rate(slope, ahead(0.5, k2))
    k4 = _rate(slope, ahead(1, k3))
    return ahead(1 / 6, _each(lambda k1, k2, k3, k4: k1 + 2 * k2 + 2 * k3 + k4, k1, k2, k3, k4))


def _phis(z: Node) -> tuple[Node, Node, Node]:
    """The functions phi_1 to phi_3 of exponential integrators: phi_k(z) is the sum of z**j / (j + k)!."""
    series = [as_node(0)]
    for power in range(_SERIES_TERMS + 2, 0, -1):
        series.append(series[-1] * z + 1 / math.factorial(power))
    closed = [exp(z)]
    for power in range(3):
        closed.append((closed[-1] - 1 / math.factorial(power)) / z)
    first, second, third = (where(abs_(z) < _SERIES_WITHIN, series[-k], closed[k]) for k in (1, 2, 3))
    return first, second, third


@function(INTEGRATORS)
def etdrk4(L: State, nonlinear: FunctionArg, U: State, dt: State) -> Any:
    """One step of U' = L U + nonlinear(U), exact in its linear part however stiff (Cox and Matthews). `U` is
    usually a spectrum, and `L` a function of frequency."""

    def halfway(u: Node, rate: Node, L: Node, dt: Node) -> Node:
        return exp(0.5 * dt * L) * u + 0.5 * dt * _phis(0.5 * dt * L)[0] * rate

    def whole(u: Node, first: Node, second: Node, third: Node, last: Node, L: Node, dt: Node) -> Node:
        phi1, phi2, phi3 = _phis(dt * L)
        weights = dt * (phi1 - 3 * phi2 + 4 * phi3), 2 * dt * (phi2 - 2 * phi3), dt * (4 * phi3 - phi2)
        return exp(dt * L) * u + weights[0] * first + weights[1] * (second + third) + weights[2] * last

    rate = partial(_rate, nonlinear)
    first = rate(U)
    second = rate(a := _each(halfway, U, first, L, dt))
    third = rate(_each(halfway, U, second, L, dt))
    last = rate(_each(halfway, a, _each(lambda first, third: 2 * third - first, first, third), L, dt))
    return _each(whole, U, first, second, third, last, L, dt)
