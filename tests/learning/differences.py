"""Holds gradients to central differences in float64."""

from dataclasses import replace

import numpy as np

from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op

NUDGE = 1e-7


def exact_state(engine):
    """The engine's arrays and numbers, in float64."""
    env = engine.session.env
    arrays = {node: np.asarray(array) for node, array in env.arrays.items()}
    wide = {
        node: each.astype(np.result_type(each, float)) if each.dtype.kind in "fc" else each
        for node, each in arrays.items()
    }
    return Environment(wide, dict(env.params), env.seed, env.step)


def read_loss(settings, text):
    return settings.lowered([settings.preset.loss(text)])[0]


def loss_after(engine, loss, env, steps, precision=np.float64):
    updates = engine.settings.updates(engine.masks)
    for _ in range(steps):
        after = interpret(list(updates.values()), engine.shape, env, precision)
        env = replace(env, arrays=env.arrays | dict(zip(updates, after, strict=True)), step=env.step + 1)
    return interpret([loss], engine.shape, env, precision)[0].item()


def direction(leaf, shape, seed=0):
    real, imag = np.random.default_rng(seed).normal(size=(2, *leaf.shape(shape)))
    return real + 1j * imag if leaf.type.complex else real


def moved(env, changes):
    arrays = {leaf: env.arrays[leaf] + each for leaf, each in changes.items() if leaf.op is Op.INPUT}
    params = {
        leaf.attr: env.params[leaf.attr] + each.item()
        for leaf, each in changes.items()
        if leaf.op is Op.PARAM
    }
    return replace(env, arrays=env.arrays | arrays, params=env.params | params)


def slope(function, env, directions):
    """The derivative of a function of the state along some directions at once."""
    above, below = (
        function(moved(env, {leaf: sign * NUDGE * each for leaf, each in directions.items()}))
        for sign in (1, -1)
    )
    return (above - below) / (2 * NUDGE)


def along(gradient, direction):
    return np.sum((np.conj(np.asarray(gradient)) * direction).real, dtype=float)
