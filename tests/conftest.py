"""Fixtures that every test shares: the back ends, and folders that keep tests out of the user's own."""

import itertools
import os
import re
import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from playground import Simulation, backends
from playground.errors import BackendError
from tests.live.pulse import is_installed, pulse_audio

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Compiled kernels are keyed by their content, so one cache can serve every run.
os.environ.setdefault("PLAYGROUND_CACHE", str(Path(tempfile.gettempdir()) / "tensor-playground-test-cache"))
# The tests' screens are Xvfb's, whatever the desktop is.
for variable in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
    os.environ.pop(variable, None)


@cache
def why_no_gpu():
    try:
        backends.describe_cuda()
    except BackendError as error:
        return str(error)
    return None


# A software adapter takes seconds to compile a step, so it runs only these of the WebGPU tests: every
# operation, random programs, and the executor's features. A hardware adapter runs them all.
ON_A_SOFTWARE_ADAPTER = re.compile(
    r"""
      backends/webgpu/ | test_fetching | test_clock | test_conventions | test_noise | analysis/test_measures
    | timeline/test_(history|takes) | engine/test_batch.py::(?!test_random)
    | test_a_step_gives_numpys_answer\[webgpu-(?!edges[12]|cosine).*-64x32
    | test_averages | whole_and_zoomed\[shrunk-webgpu-opengl | test_programs.py::.*deposit
    | test_a_batch_has_the_mean_gradient_of_its_lone_runs.*shape0
    | test_movie_kinds.py::.*(chart|logo) | test_patches
    """,
    re.VERBOSE,
)
# "hardware" runs all the WebGPU tests and no others, and fails without such an adapter.
# "any" takes any adapter.
ONLY_WEBGPU = os.environ.get("PLAYGROUND_TEST_WEBGPU")


@cache
def webgpu_device():
    from playground.backends.webgpu.device import current

    return current()


def pytest_collection_modifyitems(config, items):
    if ONLY_WEBGPU not in (None, "hardware", "any"):
        raise pytest.UsageError('PLAYGROUND_TEST_WEBGPU must be "hardware" or "any"')
    if ONLY_WEBGPU:
        config.hook.pytest_deselected(items=[item for item in items if not item.get_closest_marker("webgpu")])
        items[:] = [item for item in items if item.get_closest_marker("webgpu")]


def check_webgpu(item):
    try:
        device = webgpu_device()
    except (BackendError, ImportError) as error:
        (pytest.fail if ONLY_WEBGPU or os.environ.get("CI") else pytest.skip)(str(error))
    if device.is_software and ONLY_WEBGPU == "hardware":
        pytest.fail(f"a hardware adapter is required, but there is only {device.description}")
    if device.is_software and not ONLY_WEBGPU and not ON_A_SOFTWARE_ADAPTER.search(item.nodeid):
        pytest.skip("too slow for a software adapter")


def pytest_runtest_setup(item):
    if item.get_closest_marker("webgpu"):
        check_webgpu(item)
    if item.get_closest_marker("gpu") and why_no_gpu():
        if os.environ.get("PLAYGROUND_REQUIRE_GPU"):
            pytest.fail(f"a GPU is required, but {why_no_gpu()}")
        pytest.skip(why_no_gpu())


@pytest.fixture(autouse=True)
def private_data_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_DATA", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(
    scope="session",
    params=[
        "cpu",
        pytest.param("cuda", marks=pytest.mark.gpu),
        pytest.param("webgpu", marks=pytest.mark.webgpu),
    ],
)
def backend(request):
    return request.param


@pytest.fixture
def pulse(monkeypatch):
    """A PulseAudio of the test's own, which is the only one that the product and its windows then see."""
    if not is_installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("sound tests need pulseaudio, pacat and pactl")
    with pulse_audio() as server:
        monkeypatch.setenv("PULSE_SERVER", server.address)
        yield server


@pytest.fixture
def simulate(backend, tmp_path):
    """Starts a Simulation from a preset's text."""
    numbers = itertools.count()

    def start(text, shape=None, **options):
        path = tmp_path / f"preset{next(numbers)}.toml"
        path.write_text(text, encoding="utf-8")
        return Simulation(path, shape=shape, backend=backend, **options)

    return start
