"""Other libraries' arrays going in, and the result coming back to them."""

import subprocess
import sys
import textwrap
from importlib.util import find_spec

import numpy as np
import pytest

from playground import ops


def test_a_gpu_kernel_is_not_fetched_for_a_host_array():
    class Elsewhere:
        __cuda_array_interface__ = None

    with pytest.raises(TypeError, match="on the host"):
        ops.convolve2d(np.ones((4, 4)), Elsewhere())


def run_alone(script):
    """In a process of its own, which must also end quietly."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0 and "PyCUDA" not in done.stderr, done.stderr[-3000:]


def test_importing_loads_nothing_heavy():
    run_alone("""
        import sys, playground
        heavy = {"pycuda", "cuda", "numba", "scipy", "dearpygui"} & sys.modules.keys()
        assert playground.ops.fft and not heavy, heavy
    """)


# Each producer fills its array behind a long wait, on its own stream: reading too early finds zeros.
USERS = {
    "cupy": """
        import cupy
        wait = cupy.RawKernel('extern "C" __global__ void wait() {'
                              'for (long long t = clock64(); clock64() - t < 400000000;); }', "wait")
        a, values = cupy.zeros((8, 64), "f4"), cupy.asarray(HOST)
        assert (cupy.asarray(ops.cumsum(values[::-1, ::-2].T, 1)).get() == HOST[::-1, ::-2].T.cumsum(1)).all()
        class InterfaceOnly:
            __cuda_array_interface__ = property(lambda self: a.__cuda_array_interface__)
        for given in (a, a, InterfaceOnly()):
            a.fill(0)
            cupy.cuda.Device().synchronize()
            with cupy.cuda.Stream(non_blocking=True):
                wait((1,), (1,), ())
                a += values
                result = ops.cumsum(given, 1)
            assert ((cupy.asarray(result) * 2).get() == 2 * SUMS).all()
    """,
    "torch": """
        import torch
        a, values = torch.zeros(8, 64, device="cuda"), torch.as_tensor(HOST, device="cuda")
        assert (ops.cumsum(values.T[1:], 0).get() == HOST.T[1:].cumsum(0)).all()
        for _ in range(2):
            a.zero_()
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.cuda._sleep(400_000_000)
                a += values
                result = ops.cumsum(a, 1)
            assert ((torch.as_tensor(result, device="cuda") * 2).cpu().numpy() == 2 * SUMS).all()
        assert isinstance(ops.cumsum(values.cpu(), 1), np.ndarray)
        with pytest.raises(TypeError, match="bfloat16"):
            ops.fft(values.bfloat16())
    """,
    "jax": """
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax
        assert (ops.cumsum(jax.numpy.asarray(HOST) * 2, 1).get() == 2 * SUMS).all()
    """,
    **{
        f"pycuda.{start}": f"""
        import pycuda.{start}
        from pycuda import gpuarray
        a = gpuarray.to_gpu(HOST)
        assert (ops.cumsum(a.T, 0).get() == SUMS.T).all()
        assert (ops.cummax(ops.cumsum(a, 1), 1).get() == SUMS).all()
        assert (gpuarray.to_gpu(HOST).get() == a.get()).all()
        """
        for start in ("autoinit", "autoprimaryctx")
    },
}
PRELUDE = """
        import os, numpy as np, pytest
        from playground import ops
        HOST = np.arange(512, dtype="f4").reshape(8, 64)
        SUMS = HOST.cumsum(1)
"""


@pytest.mark.gpu
@pytest.mark.parametrize("user", USERS)
def test_a_script_hands_its_arrays_over_and_uses_the_result(user):
    if not find_spec(library := user.partition(".")[0]):
        pytest.skip(f"{library} is not installed")
    run_alone(PRELUDE + USERS[user])
