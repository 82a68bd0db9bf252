"""What only a real card can show: agreement with the CPU, the tuner, memory and a clean exit."""

import subprocess
import sys
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from playground import PlaygroundError, ops
from playground.core.codegen.cuda.target import Tuning
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.accuracy import relative_error, tolerance
from tests.backends.loops import EVERYTHING, LENIA, STENCILS
from tests.core.language.texts import preset
from tests.ops.parity import check_transform, random

pytestmark = pytest.mark.gpu


def start(text, shape, backend="cuda"):
    return Engine(State(text, "test.toml", shape), backend)


def bits(engine):
    return {name: engine.field(name).tobytes() for name in engine.preset.fields}


def errors_against_the_cpu(text, shape, steps):
    ours = start(text, shape)
    theirs = Engine(ours.state(), "cpu")
    ours.advance(steps)
    theirs.advance(steps)
    return [relative_error(ours.field(name), theirs.field(name)) for name in ours.preset.fields]


@pytest.mark.parametrize(
    "shape",
    [
        (8, 8),
        (8, 16384),
        (16384, 8),
        (16381, 9),
        (11, 16381),
        (15625, 10),
        (12, 15625),
        (1080, 1920),
        (1021, 2048),
        (374, 1366),
    ],
    ids=str,
)
def test_every_kind_of_kernel_agrees_with_the_cpu(shape):
    assert max(
        errors_against_the_cpu(EVERYTHING.replace("warp(b, k * mean(a * a))", "b * mean(a * a)"), shape, 2)
    ) < 2 * tolerance(np.prod(shape))


@pytest.mark.parametrize(
    "shape", [(256, 256), (2160, 3840), (4096, 4096), (8192, 1024), (1024, 8192)], ids=str
)
def test_the_fused_loop_agrees_with_the_cpu(shape):
    assert max(errors_against_the_cpu(LENIA, shape, 3)) < tolerance(np.prod(shape))


@pytest.mark.parametrize(
    "shape", [(1080, 1920), (2160, 3840), (1009, 1366), (8192, 24), (24, 16384)], ids=str
)
@pytest.mark.parametrize("text", [EVERYTHING, STENCILS], ids=["everything", "stencils"])
def test_a_consumer_cards_shared_memory_is_enough(monkeypatch, text, shape):
    from playground.backends.cuda.device import current

    monkeypatch.setattr(current(), "properties", replace(current().properties, shared_bytes=48 * 1024))
    text = text.replace("warp(b, k * mean(a * a))", "b * mean(a * a)")
    assert max(errors_against_the_cpu(text, shape, 9 if text == STENCILS else 2)) < 2 * tolerance(
        np.prod(shape)
    )


def test_the_largest_size_runs():
    engine = start(
        preset("a = irfft2(rfft2(a) * exp(-2j * pi * (3 * fx + 5 * fy)))", a="(col == 9) * (row == 16383)"),
        (16384, 16384),
    )
    engine.advance(2)
    peak = engine.preset.expression("max(abs(a - (col == 15) * (row == 9)))")
    assert engine.evaluate([peak])[0] < 1e-4


@pytest.mark.parametrize("text", [LENIA, EVERYTHING, STENCILS], ids=["lenia", "everything", "stencils"])
def test_no_tuning_changes_a_bit(text):
    from playground.backends.cuda.tuner import FUSION_ROUND, PATCH_ROUNDS, TILE_ROUNDS

    session = start(text, (120, 256))._session
    tunings = [Tuning(2, 2, 2), Tuning(1, 4, 1, 128, 64), Tuning(8, 1, 16, 64, 128)]
    tunings += [
        replace(tunings[0], **change)
        for change in (
            *(change for each in (FUSION_ROUND, *PATCH_ROUNDS, *TILE_ROUNDS) for change in each),
            {"blocked_steps": 0},
            {"line_cost": 400, "scan_cost": 60, "hoist_above": 48},
        )
    ]
    assert len({session.loop.trial(tuning, session.env)[1] for tuning in tunings}) == 1


def test_tuning_leaves_the_run_alone_and_is_remembered(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PLAYGROUND_CACHE", str(tmp_path))
    tuned, plain = start(LENIA, (64, 96)), start(LENIA, (64, 96))
    tuned.advance(5)
    tuned._session.loop.finish(tuned._session.env)
    tuned.advance(6)
    plain.advance(11)
    assert bits(tuned) == bits(plain)
    assert not caplog.records
    remembered = start(LENIA, (64, 96))._session.loop
    assert remembered.done and remembered.best == tuned._session.loop.best


def test_steps_are_recorded_only_if_they_recur_once_no_more_graphs_can_be_kept(monkeypatch):
    from playground.backends.cuda import device, runtime

    usual = start(LENIA, (64, 64))
    usual.advance(23)
    monkeypatch.setattr(runtime, "KEPT_GRAPHS", 1)
    engine, captures, capture = start(LENIA, (64, 64)), [], device.Device.capture
    monkeypatch.setattr(
        device.Device, "capture", lambda *given, **how: captures.append(1) or capture(*given, **how)
    )
    counts = []
    for steps in (1, 2, 8, 4, 4, 4):
        engine.advance(steps)
        counts.append(len(captures))
    assert counts == [1, 1, 1, 1, 2, 2]
    assert bits(engine) == bits(usual)


def test_moving_a_slider_never_compiles(monkeypatch):
    engine = start(EVERYTHING, (32, 48))
    engine.advance(2)
    engine.frame()
    monkeypatch.delattr("playground.backends.cuda.runtime.CudaRuntime.load")
    engine.apply(commands.SetParams({"k": 0.3}))
    expected = Engine(engine.state(), "cpu")
    engine.advance()
    expected.advance()
    assert np.abs(engine.frame().astype(int) - expected.frame()).max() <= 2


def test_memory_that_the_card_lacks_is_refused_and_the_loop_runs_on():
    from playground.backends.cuda.device import Memory, current
    from playground.backends.cuda.memory import DeviceArray

    engine = start(LENIA, (64, 64))
    with pytest.raises(PlaygroundError, match="not enough GPU memory"):
        Memory(current(), 1 << 42)
    with pytest.raises(PlaygroundError, match="not enough GPU memory"):
        DeviceArray(current(), (1 << 20, 1 << 20), np.dtype(np.float32))
    engine.advance(3)
    assert engine.step == 3


def test_exit_is_silent_after_use_from_several_threads():
    script = f"""
        import threading, numpy
        from playground.formats.state import State
        from playground.engine.engine import Engine
        def run():
            engine = Engine(State({EVERYTHING!r}, "test.toml", (22, 32)), "cuda")
            engine.advance(3)
            kept.append(engine)
        kept = []
        run()
        for work in (run, lambda: numpy.asarray(kept[0].state().fields["a"]), kept.pop):
            thread = threading.Thread(target=work)
            thread.start(), thread.join()
        print(kept[0].step)
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "3\n", "")


def test_after_a_lasting_error_the_loop_carries_on_on_the_cpu_and_exits_cleanly():
    script = f"""
        import time
        from playground.backends.cuda.device import current
        from playground.core.codegen.cuda.target import Launch
        from playground.workspace import thread
        from playground.workspace.client import EngineClient
        from playground.engine.engine import Engine
        from playground.errors import PlaygroundError
        from playground.formats.state import State
        from playground.timeline.history import History

        def frames_until(done):
            while not done():
                client.flush()
                time.sleep(0.01)
                for call in client.poll():
                    try:
                        call()
                    except PlaygroundError as error:
                        said.append(str(error))

        def trap(engine):
            source = 'extern "C" __global__ void stop(int) {{ __trap(); }}'
            (kernel,) = current().load([Launch("stop", source, "i", 1, 1)])
            with current().active():
                kernel(0)

        thread._KEYFRAME_INTERVAL = 0.1
        engine, said = Engine(State({LENIA!r}, "test.toml", (32, 32)), "cuda"), []
        History(engine)
        client = EngineClient(engine)
        frames_until(lambda: client.snapshot.step > 60)
        client.call(trap)
        frames_until(lambda: said)
        step = client.snapshot.step
        frames_until(lambda: client.snapshot.step > step + 5)
        client.close()
        print(engine.backend, step > 30, said[0].startswith("Carrying on from step"))
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stdout) == (0, "cpu True True\n"), done.stderr


@pytest.mark.parametrize(("shape", "axis"), [((4375, 3), 0), ((2, 8192, 5), 1), ((4200, 1), 0)], ids=str)
@pytest.mark.parametrize("name", ["fft", "ifft"])
def test_tall_columns_take_two_passes_to_numpys_answer(name, shape, axis):
    check_transform("cuda", getattr(ops, name), random(shape, np.complex64), axis=axis)
