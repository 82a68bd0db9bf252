"""A field that is lent to another library keeps its values, whatever the loop does next."""

import gc
import weakref
from importlib.util import find_spec

import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from playground.backends import dlpack
from tests.ops.test_exchange import run_alone

TEXT = """format = 1
size = "45x32"
step = "u, z, c = u + 1, z * 1j, c + u"
[fields]
u = "noise()"
z = "x + 1j * y"
c = "[x, y, 7]"
"""


def test_a_lent_field_outlasts_steps_and_its_simulation(backend):
    sim = Simulation.from_text(TEXT, backend=backend)
    sim.step(3)
    lent, expected = {name: sim.lend(name) for name in sim.fields}, dict(sim.fields)
    sim.step(5)
    with pytest.raises(PlaygroundError, match="unknown field"):
        sim.lend("v")
    del sim
    gc.collect()
    Simulation.from_text(TEXT, seed=1, backend=backend).step(2)  # which would reuse any memory set free
    for name, each in lent.items():
        assert each.__dlpack_device__()[0] == (dlpack.CUDA if backend == "cuda" else 1)
        np.testing.assert_array_equal(np.asarray(each), expected[name], strict=True)


class Exported:
    def __init__(self, values, device):
        self.capsule = dlpack.capsule(values.ctypes.data, values.shape, values.dtype, device, values)

    def __dlpack__(self, **options):
        return self.capsule


def test_a_capsule_shares_its_memory_and_keeps_its_owner_until_the_consumer_lets_go():
    values = np.arange(24, dtype="c8").reshape(2, 3, 4)
    owner, pinned_host_memory = weakref.ref(values), (3, 5)
    taken = np.from_dlpack(Exported(values, pinned_host_memory))
    assert np.shares_memory(taken, values) and taken.__dlpack_device__() == pinned_host_memory
    np.testing.assert_array_equal(taken, values, strict=True)
    del values
    assert owner() is not None
    del taken
    assert owner() is None


def test_a_capsule_that_nobody_takes_lets_go_too():
    owner = weakref.ref(values := np.zeros(4))
    Exported(values, (dlpack.CUDA, 0))
    del values
    assert owner() is None


# Each library's import, how it takes an array, where that then lies, and how it comes to the host.
BORROWERS = {
    "torch": ("import torch", "torch.from_dlpack(a)", "a.data_ptr()", "a.cpu().numpy()"),
    "cupy": ("import cupy", "cupy.from_dlpack(a)", "a.data.ptr", "a.get()"),
    "jax": ("import jax.dlpack", "jax.dlpack.from_dlpack(a)", "a.unsafe_buffer_pointer()", "np.asarray(a)"),
}
SCRIPT = """
import gc, os, numpy as np
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
from playground import Simulation, ops
{}
take, place, fetch = lambda a: {}, lambda a: {}, lambda a: {}
sim = Simulation.from_text(TEXT, backend="cuda")
sim.step(3)
expected, taken = dict(sim.fields), dict()
for name in expected:
    taken[name] = take(lent := sim.lend(name))
    assert place(taken[name]) == lent.__cuda_array_interface__["data"][0]
np.testing.assert_array_equal(ops.cummax(sim.lend("u"), 1).get(), np.maximum.accumulate(expected["u"], 1))
del lent
for _ in range(3):
    gc.collect()
    sim.step(5)
    others = [sim.lend(name) for name in expected]
del sim
for name, each in taken.items():
    np.testing.assert_array_equal(fetch(each + each), 2 * expected[name], strict=True)
"""


@pytest.mark.gpu
@pytest.mark.parametrize("library", BORROWERS)
def test_another_library_uses_a_field_in_place(library):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    run_alone(f"TEXT = {TEXT!r}" + SCRIPT.format(*BORROWERS[library]))
