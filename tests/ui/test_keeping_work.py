"""Nothing that was made in the window is lost: to Esc, to quitting, to another size, or to a crash."""

import json
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from playground import Simulation, supervisor
from playground.formats import periodic
from playground.formats.sources import open_source
from playground.workspace import autosave
from tests.ui import known
from tests.ui.harness import PATIENCE, small

SUPERVISED = "playground"
LAVAPIPE = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))


@small
def test_esc_asks_and_the_next_run_brings_back_every_preset_that_was_tuned(launch):
    window = launch("low-pass", "--size", "32", "--set", "cutoff=0.2")
    window.press("Down", "Down", "Escape")
    window.in_modes("ending")
    window.press("Escape")
    window.in_modes()
    assert window.quit() == 0

    window = launch("fft", "--size", "32")
    window.press("ctrl+r")
    window.printed("Resumed at step")
    assert open_source(window.save()).preset.name == "band-pass"
    window.press("Up", "Up")
    assert open_source(window.save()).params["cutoff"] == 0.2
    window.press("Home")
    assert window.quit() == 0
    assert not list((autosave.folder().parent / "tunings").iterdir())


def test_another_size_resamples_what_has_developed_and_stays_chosen(launch, tmp_path):
    own = tmp_path / "own.toml"
    own.write_text(
        'format = 1\nsize = "128"\nstep = "a = roll(a, 1, 0)"\nfields = { a = "sin(pi * y)", wall = "col" }'
    )
    window = launch("fft", "--size", "128")
    window.press("o")
    window.typing_in("search")
    window.type(str(own))
    window.wait(lambda: window.inspect()["typing"].get("search") == str(own), "the typed path")
    window.press("Return")
    window.printed("Opened own.toml")
    window.press("space", "Right", "Up")
    assert open_source(window.save()).shape == (128, 128)
    window.press("Down", "Right")
    before = open_source(window.save())
    window.choose("size", "256×256")
    after = open_source(window.save())
    assert after.step == before.step > 0
    np.testing.assert_array_equal(after.fields["a"], periodic.resample(before.fields["a"], (256, 256)))
    np.testing.assert_array_equal(after.fields["wall"][0], np.arange(256))


@small
def test_a_fault_in_a_background_job_is_only_a_message(launch, monkeypatch):
    monkeypatch.setenv("BROKEN_SAVING", "1")
    window = launch("fft", "--size", "32", program="tests.ui.gated")
    window.complained("Something went wrong (ZeroDivisionError")  # the autosave
    window.press("2")
    window.printed("mode cross")
    assert window.quit() == 0
    window.expect_traceback = True


def supervised(launch, tmp_path, *options):
    (source := tmp_path / "counter.toml").write_text(known.COUNTER)
    window = launch(source, *options, program=SUPERVISED, ready=False)
    window.wait(lambda: list(autosave.folder().glob("*.png")), "an autosave")
    window.wait(lambda: notes_of(window).get("autosave"), "a note of the autosave")
    return window


def child_of(window):
    return psutil.Process(window.process.pid).children()[0]


def notes_of(window):
    return json.loads(Path(child_of(window).environ()["PLAYGROUND_SUPERVISOR"]).read_text())


@small
def test_after_a_crash_the_window_comes_back_from_its_autosave_but_not_for_ever(launch, tmp_path):
    window = supervised(launch, tmp_path)
    step = Simulation(notes_of(window)["autosave"], backend="cpu").steps
    for count in range(1, supervisor.MOST_RESTARTS + 1):
        child_of(window).send_signal(signal.SIGSEGV)
        window.printed("Resumed at step", count)
        window.wait(lambda: notes_of(window)["open"], "the new window's notes")
    assert f"Resumed at step {step:,}" in window.output and step > 0
    assert "The window crashed, so it has started again on cpu" in window.errors
    child_of(window).send_signal(signal.SIGSEGV)
    assert window.finish() == supervisor.CRASHED
    assert "so it stays closed" in window.errors


@small
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_program_stops_its_window(launch, number):
    window = launch("fft", "--size", "32", program=SUPERVISED, ready=False)
    window.printed("mode ")
    child = child_of(window)
    window.process.send_signal(number)
    assert window.finish() == (0 if number == signal.SIGTERM else -number)
    deadline = time.monotonic() + PATIENCE
    with suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@small
@pytest.mark.skipif(not LAVAPIPE, reason="needs Mesa's software Vulkan driver")
def test_after_a_lost_webgpu_device_the_cpu_carries_on(launch, tmp_path, monkeypatch):
    driver, manifest = tmp_path / "losing.so", json.loads(LAVAPIPE[0].read_text())
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", driver, Path(__file__).with_name("losing_driver.c")], check=True
    )
    monkeypatch.setenv("REAL_DRIVER", manifest["ICD"]["library_path"])
    manifest["ICD"]["library_path"] = str(driver)
    (tmp_path / "losing.json").write_text(json.dumps(manifest))
    monkeypatch.setenv("VK_ICD_FILENAMES", str(tmp_path / "losing.json"))
    monkeypatch.setenv("LOSE_WHEN", str(tmp_path / "lose"))
    window = supervised(launch, tmp_path, "--backend", "webgpu")
    (tmp_path / "lose").touch()
    window.complained("The GPU was lost, so it has started again on cpu")
    window.printed("Resumed at step")
    assert open_source(window.save()).step > 0
    assert window.quit() == 0
