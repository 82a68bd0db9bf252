"""A loss and its gradient through many steps, beside JAX and PyTorch; and the memory of a long horizon."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks.gpu import in_torch
from benchmarks.races import Race
from benchmarks.trials import Trial
from benchmarks.upkeep import Figure
from playground import Simulation
from playground.core.language.preset import Fit
from playground.core.schedule.plan import Buffer
from playground.learning.objective import Objective
from playground.learning.pool import StatePool

_STEPS = {
    "stencil": """
reaction = a * b * b
a, b = a + 0.2 * laplacian(a) - reaction + 0.04 * (1 - a), b + 0.1 * laplacian(b) + reaction - 0.1 * b""",
    "spectral": "a = tanh(irfft2(rfft2(a) * (1.1 * exp(-20 * f * f))) + 0.1 * b)",
    "neural": """
across, down = [[1, 0, -1], [2, 0, -2], [1, 0, -1]] / 8, [[1, 2, 1], [0, 0, 0], [-1, -2, -1]] / 8
a += (b > 0.225) * (second @ maximum(first @ [*a, *conv(a, across), *conv(a, down)] + bias, 0))""",
}
_LOSS = "mean((a - 0.5)**2)"
_BATCH, _CHANNELS, _HIDDEN = 8, 16, 128  # of the automaton, in which the same half of the cells always fire


class Case(NamedTuple):
    name: str
    side: int
    steps: int

    @property
    def is_neural(self) -> bool:
        return self.name == "neural"


def _starts(case: Case) -> dict[str, np.ndarray]:
    random, grid = np.random.default_rng(0), (case.side, case.side)
    a, b = (random.random(shape, np.float32) for shape in (grid + (_CHANNELS,) * case.is_neural, grid))
    return {"a": 0.5 + 0.1 * a, "b": 0.2 + 0.05 * b}


def _weights(case: Case) -> dict[str, np.ndarray]:
    shapes = {"first": (_HIDDEN, 3 * _CHANNELS), "bias": (_HIDDEN,), "second": (_CHANNELS, _HIDDEN)}
    normal = np.random.default_rng(1).standard_normal
    return {name: 0.02 * normal(shape, np.float32) for name, shape in shapes.items() if case.is_neural}


def _started(backend: str, case: Case) -> Simulation:
    weights = _weights(case)
    lines = [
        f"format = 1\nstep = '''{_STEPS[case.name]}'''",
        f"fields.a = {{ start = '0', channels = {_CHANNELS} }}" if weights else "fields.a = 0",
        "fields.b = 0",
        *(f"inputs.{name} = 'array'" for name in weights),
    ]
    sim = Simulation.from_text("\n".join(lines), (case.side, case.side), backend=backend, inputs=weights)
    sim.fields.update(_starts(case))
    return sim


def ours(backend: str, case: Case) -> Trial:
    sim = _started(backend, case)
    if not case.is_neural:
        both = partial(sim.grad, _LOSS, "a", case.steps)
        return Trial(both()[1]["a"], lambda count: [both()[0] for _ in range(count)])
    session, fit = (
        sim._engine.session,
        Fit(f"mean({_LOSS}, axis=2)", tuple(_weights(case)), case.steps, batch=_BATCH),
    )
    objective = Objective(session, fit)
    pool = StatePool(session.env, list(session.settings.updates()), session.backend.grid, fit)
    env = pool.drawn(session.env)
    for leaf, _ in objective.backprop.problem.updates:  # the peers' batch is on the card already
        stack = session.backend.runtime.allocate(Buffer.of(leaf, session.backend.grid, members=_BATCH))
        session.backend.runtime.write(stack, env.arrays[leaf])
        env.arrays[leaf] = stack
    run = partial(objective.backprop.run, env)
    return Trial(objective.variables[0].joined(run().gradients), lambda count: [run() for _ in range(count)])


def _given(case: Case) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """What a peer's gradient is taken by, and the other arrays that its step reads."""
    a, b = _starts(case).values()
    if case.is_neural:
        return list(_weights(case).values()), [np.stack([a] * _BATCH), (b > 0.225)[..., None]]
    frequency = np.hypot(np.fft.fftfreq(case.side)[:, None], np.fft.rfftfreq(case.side))
    return [a], [b, 1.1 * np.exp(-20 * frequency**2)]


def _peer_step(xp: Any, case: Case, state: tuple[Any, ...], others: Sequence[Any]) -> tuple[Any, ...]:
    """One step, in JAX or PyTorch."""

    def laplacian(c: Any) -> Any:
        return sum(xp.roll(c, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * c

    def sobel(c: Any, along: int) -> Any:
        slope = xp.roll(c, -1, along) - xp.roll(c, 1, along)
        return (xp.roll(slope, 1, 3 - along) + 2 * slope + xp.roll(slope, -1, 3 - along)) / 8

    if case.is_neural:
        (a,), (first, bias, second, fires) = state, others
        hidden = xp.concatenate([a, sobel(a, 2), sobel(a, 1)], -1) @ first.T + bias
        return (a + fires * (xp.clip(hidden, 0, None) @ second.T),)
    a, b = state
    if case.name == "spectral":
        return xp.tanh(xp.fft.irfft2(xp.fft.rfft2(a) * others[0]) + 0.1 * b), b
    reaction = a * b * b
    return a + 0.2 * laplacian(a) - reaction + 0.04 * (1 - a), b + 0.1 * laplacian(b) + reaction - 0.1 * b


def _split(case: Case, wanted: Sequence[Any], given: Sequence[Any]) -> tuple[tuple[Any, ...], list[Any]]:
    """The first state, and the other arguments of `_peer_step`."""
    return ((given[0],), [*wanted, given[1]]) if case.is_neural else ((*wanted, given[0]), [given[1]])


def _in_jax(platform: str, case: Case, dtype: type, *, checkpoints: bool) -> Callable[[], np.ndarray]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", platform)
    jax.config.update("jax_enable_x64", dtype is np.float64)
    jax.config.update("jax_default_matmul_precision", "highest")

    def loss(wanted: Sequence[Any], given: Sequence[Any]) -> Any:
        first, others = _split(case, wanted, given)

        def step(state: Any, _: None) -> tuple[Any, None]:
            return _peer_step(jnp, case, state, others), None

        last, _ = jax.lax.scan(jax.checkpoint(step) if checkpoints else step, first, length=case.steps)
        return jnp.mean((last[0] - 0.5) ** 2)

    arrays = [[jnp.asarray(each, dtype) for each in group] for group in _given(case)]
    both = jax.jit(jax.value_and_grad(loss))
    return lambda: np.asarray(both(*arrays)[1][0])


def in_jax(platform: str, case: Case, *, checkpoints: bool = False) -> Trial:
    gradient = _in_jax(platform, case, np.float32, checkpoints=checkpoints)
    return Trial(gradient(), lambda count: [gradient().size for _ in range(count)])


def in_pytorch(case: Case) -> Trial:
    """The step is compiled, and the whole of both passes is one CUDA graph."""
    torch = in_torch.configured()
    wanted, given = (
        [torch.tensor(each, dtype=torch.float32).cuda() for each in group] for group in _given(case)
    )
    wanted, step = [each.requires_grad_() for each in wanted], torch.compile(partial(_peer_step, torch, case))

    def gradient() -> Any:
        state, others = _split(case, wanted, given)
        for _ in range(case.steps):
            state = step(state, others)
        return torch.autograd.grad(((state[0] - 0.5) ** 2).mean(), wanted)[0]

    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        first = gradient().cpu().numpy()
    with torch.cuda.graph(graph, stream=stream):
        found = gradient()

    def run(count: int, kept: object = gradient) -> None:  # the graph needs the tensors alive
        for _ in range(count):
            graph.replay()
            found.cpu()

    return Trial(first, run)


def expected(platform: str, case: Case) -> np.ndarray:
    return _in_jax(platform, case, np.float64, checkpoints=True)()


def race(backend: str, *, neural: bool = False) -> Race:
    side = 1024 if backend == "cuda" else 256
    cases = [Case("neural", 64, 64)] if neural else [Case("stencil", side, 256), Case("spectral", side, 64)]
    peers = {"JAX": partial(in_jax, backend), "JAX, checkpointed": partial(in_jax, backend, checkpoints=True)}
    return Race(
        f"A loss and its gradient, for {f'a batch of {_BATCH} automata' if neural else 'a loop'}",
        {f"{each.name.title()}, {each.side}x{each.side}, {each.steps} steps": each for each in cases},
        partial(ours, backend),
        partial(expected, backend),
        peers=peers | ({"PyTorch": in_pytorch} if backend == "cuda" else {}),
        target=1 if neural else 2,
    )


def memory(backend: str) -> list[Figure]:
    sim, done = _started(backend, case := Case("stencil", 512, 10_000)), threading.Event()
    runtime, process = sim._engine.session.backend.runtime, psutil.Process()

    def used() -> int:
        return -runtime.free_memory() if backend == "cuda" else process.memory_info().rss

    def watch() -> None:
        while not done.wait(0.01):
            seen.append(used())

    seen, watcher = [used()], threading.Thread(target=watch)
    watcher.start()
    try:
        sim.grad(_LOSS, "a", case.steps)
    finally:
        done.set()
        watcher.join()
    return [
        Figure(
            "Most memory for a gradient through 10,000 steps at 512x512, MB",
            (max(seen) - seen[0]) / 1e6,
            1000,
        )
    ]
