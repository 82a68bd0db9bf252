"""The command line, as it is typed."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation, backends, sweep
from playground.cli import main
from playground.errors import BackendError
from playground.formats import stills
from tests.loops import COUNTER, NOISY, ROOT, SAMPLES, counts, decoded, mostly_exhaustive
from tests.media.footage import SHOW, film, numbered

STARTS = """\
format = 1
size = "16x8"
step = "a = a * gain"
[fields]
a = "gain"
b = "2 * a"
[params]
gain = 1
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line among some presets, and gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    for name, text in {
        "noisy": NOISY,
        "counter": COUNTER,
        "starts": STARTS,
        "bad": STARTS.replace("* gain", "* gian"),
    }.items():
        (tmp_path / f"{name}.toml").write_text(text)

    def command(line):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        output, errors = capsys.readouterr()
        code = stop.value.code
        return (1, output, errors + code) if isinstance(code, str) else (code, output, errors)

    return command


@pytest.fixture
def spawn(tmp_path):
    """Starts an endless render in a process of its own."""
    (tmp_path / "counter.toml").write_text(COUNTER)
    started = []

    def start(output, size="32"):
        line = f"-m playground render counter.toml -o {output} --steps 100000000 --size {size} --backend cpu"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
        started.append(
            subprocess.Popen(
                [sys.executable, *line.split()],
                cwd=tmp_path,
                env=environment,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def wait(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_render_writes_the_page_that_python_writes(run, tmp_path):
    assert run("render noisy.toml -o look.html --size 16 --steps 3 --backend cpu")[:2] == (
        0,
        "Wrote look.html\n",
    )
    Simulation("noisy.toml", (16, 16), backend="cpu").save("same.html", steps=3)
    assert (tmp_path / "look.html").read_bytes() == (tmp_path / "same.html").read_bytes()
    assert "--size sets its field" in run("render noisy.toml -o look.html --output-size 64")[2]


def test_render_gives_what_python_gives(run, backend):
    options = f"--size 40X24 --seed 9 --set coupling=0.5 --set 'filter = Blur' --backend {backend} --steps 30"
    code, output, errors = run(f"render noisy.toml -o 'new folder/é.npz' {options}")
    assert (code, output) == (0, "Wrote new folder/é.npz\n")
    assert "100%" in errors
    sim = Simulation("noisy.toml", (24, 40), 9, backend)
    sim.params.update(coupling=0.5, filter="blur")
    sim.step(30)
    assert (np.load("new folder/é.npz")["a"] == sim.fields["a"]).all()


def test_a_saved_frame_carries_on_like_an_unbroken_run(run, backend, tmp_path):
    for source, output, steps in (
        ("noisy.toml", "a.png", 9),
        ("a.png", "a.png", 8),
        ("noisy.toml", "b.png", 17),
    ):
        assert run(f"render {source} -o {output} --steps {steps} --size 32 --backend {backend}")[0] == 0
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def test_starting_values_see_parameters_and_pictures(run):
    run("render starts.toml -o a.npz --steps 0 --set gain=3")
    assert (np.load("a.npz")["b"] == 6).all()
    Image.new("L", (5, 50), 51).save("a=b.png")
    run("render starts.toml -o a.npz --steps 0 --image a=a=b.png")
    np.testing.assert_allclose(np.load("a.npz")["b"], 0.4, rtol=1e-6)


def test_options_change_a_saved_frame_without_starting_it_again(run):
    run("render starts.toml -o a.png --steps 2 --set gain=2")
    Image.new("L", (16, 8), 255).save("white.png")
    run("render a.png -o a.npz --steps 1 --set gain=10 --image b=white.png")
    assert (np.load("a.npz")["a"][0, 0], np.load("a.npz")["b"][0, 0]) == (80, 1)


def test_numbered_frames_are_plain_and_fall_on_every_kth_step(run, tmp_path):
    assert run("render counter.toml -o 100%/f_%05d.png --steps 10 --every 3 --size 16")[0] == 0
    paths = sorted((tmp_path / "100%").iterdir())
    assert [path.name for path in paths] == ["f_00000.png", "f_00001.png", "f_00002.png"]
    assert counts(np.asarray(Image.open(path)) for path in paths) == [3, 6, 9]
    assert stills.read_state(paths[0]) is None


@pytest.mark.parametrize("suffix", ["mp4", "webm", "GIF"])
def test_video_replaces_the_file_at_the_output_size(run, tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_text("old")
    _, _, errors = run(
        f"render counter.toml -o a.{suffix} --steps 8 --every 2 --size 16 --output-size 842x595"
    )
    frames, _ = decoded(f"a.{suffix}")
    assert (counts(frames), frames[0].shape) == ([2, 4, 6, 8], (596, 842, 3))
    assert "padded to 842x596" in errors


def test_a_still_may_be_8k(run, tmp_path):
    assert run("render counter.toml -o a.png --steps 1 --size 16 --output-size 7680x4320 --plain")[0] == 0
    assert (Image.open("a.png").size, stills.read_state(tmp_path / "a.png")) == ((7680, 4320), None)


def test_a_take_renders_to_its_end_at_any_size(run):
    assert run(f"render '{SAMPLES}/performance-1.take' -o a.mp4 --output-size 120x80")[0] == 0
    assert np.shape(decoded("a.mp4")[0]) == (24, 80, 120, 3)


def test_a_pattern_is_rendered_and_printed_as_a_preset(run, tmp_path):
    (tmp_path / "mine.toml").write_text(run(f"check '{SAMPLES}/lenia.json' --pattern B2 --text")[1])
    run(f"render '{SAMPLES}/lenia.json' --pattern 'blob major' -o a.npz --steps 2")
    run("render mine.toml -o b.npz --steps 2")
    assert np.load("a.npz")["a"].any()
    assert (np.load("a.npz")["a"] == np.load("b.npz")["a"]).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("render ftt -o a.png --steps 1", "did you mean 'fft'"),
        ("render gone.toml -o a.png --steps 1", "no such file"),
        ("render bad.toml -o a.png --steps 1", "bad.toml:3:17: unknown name 'gian'"),
        ("render fft -o a.jpg --steps 1", "must end in"),
        ("render fft -o a%d.npz --steps 1", "must end in .png"),
        ("render starts.toml -o a.mp4 --steps 9 --set gain=1e30", "infinite at step 1"),
        ("render fft -o a.mp4", "--steps"),
        ("render fft -o a.png --steps -1", "--steps"),
        ("render fft -o a.mp4 --steps 1 --every 0", "--every"),
        ("render fft -o a.mp4 --steps 1 --fps nan", "--fps"),
        ("render fft -o a.mp4 --steps 1 --depth 16", "numbered frames"),
        ("render fft -o a.png --steps 1 --size big", "WIDTHxHEIGHT"),
        ("render fft -o a.png --steps 1 --size 99999x8", "out of range"),
        ("render fft -o a.png --steps 1 --output-size 0x0", "out of range"),
        ("render fft -o a.png --steps 1 --seed -1", "seed"),
        ("render fft -o a.png --steps 1 --set coupling", "NAME=VALUE"),
        ("render fft -o a.png --steps 1 --set coupeling=1", "did you mean 'coupling'"),
        ("render fft -o a.png --steps 1 --set coupling=0,5", "such as 0.5"),
        ("render fft -o a.png --steps 1 --image photo.jpg", "FIELD=PATH"),
        ("render fft -o a.png --steps 1 --image a=bad.toml", "not a PNG"),
        (f"render fft -o a.png --steps 1 --image q='{SAMPLES}/frame-1.png'", "unknown field 'q'"),
        ("render fft -o a.png --steps 1 --view q", "unknown view 'q'"),
        ("render fft -o a.png --steps 1 --backend metal", "unknown back end"),
        ("render fft -o a.png --steps 1 --pattern Orbium", "pattern file"),
        ("render fft -o bad.toml/a.mp4 --steps 1", "not a folder"),
        (
            "render starts.toml -o a.png --steps 99 --set gain=1000",
            "field 'a' became NaN or infinite at step 12",
        ),
        (f"render '{SAMPLES}/fields.npz' -o a.png", "no preset to run them in"),
        ("check bad.toml", "did you mean 'gain'"),
        ("check .", "folder"),
        ("rendr fft -o a.png", "did you mean 'render'"),
        ("fft --display vulkan", "unknown display route"),
        ("fft --size 16", "playground render"),
        ("", "playground render"),
    ],
)
def test_a_mistake_gets_a_short_message_and_harms_nothing(run, tmp_path, line, message):
    (tmp_path / "a.png").write_text("old")
    before = set(tmp_path.iterdir())
    code, _, errors = run(line)
    assert code != 0
    assert message in errors
    assert len(errors.splitlines()) <= 5
    assert (set(tmp_path.iterdir()), (tmp_path / "a.png").read_text()) == (before, "old")


@pytest.mark.parametrize(
    ("line", "use"),
    [
        ("render show.toml --input photo=v.mp4 --seconds 1 -o v.mp4", "input photo"),
        ("render show.toml --input photo=link.png -o new/../p1.png", "input photo"),
        ("render show.toml --input photo=p1.png --steps 2 -o p%d.png", "input photo"),
        ("render own.toml -o p1.png", "input photo"),
        ("render starts.toml --image a=a.npz -o a.npz", "start of a"),
        ("render starts.toml --audio song.webm -o song.webm", "sound"),
        ("sweep show.toml --input photo=p1.png --vary seed=1,2 --steps 1 -o p1.png", "input photo"),
        ("sweep p1.png --vary seed=1,2 --steps 1 -o p1.png", "source"),
    ],
)
def test_an_output_never_replaces_an_input(run, tmp_path, line, use):
    (tmp_path / "show.toml").write_text(SHOW)
    (tmp_path / "own.toml").write_text(SHOW.replace('"picture"', '"picture", file = "p1.png"'))
    assert run("render starts.toml -o p1.png --backend cpu")[0] == 0
    (tmp_path / "link.png").symlink_to("p1.png")
    film(tmp_path / "v.mp4", numbered(3))
    np.savez(tmp_path / "a.npz", a=np.ones((8, 16)))
    shutil.copy(ROOT / "tests/live/songs/slow-85.opus", tmp_path / "song.webm")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    status, _, errors = run(f"{line} --backend cpu")
    assert status == 1 and f"that would replace the {use};" in errors
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_a_saved_frame_carries_on_in_place_but_python_keeps_its_inputs_too(run):
    for source in ("starts.toml", "a.png"):
        assert run(f"render {source} --steps 2 -o a.png --backend cpu")[0] == 0
    sim = Simulation.from_text(SHOW, backend="cpu")
    sim.inputs["photo"] = "a.png"
    for write in (sim.save, sim.copy().save, lambda path: sweep(sim, {"seed": [1]}, 1, output=path)):
        with pytest.raises(PlaygroundError, match="would replace the input photo"):
            write("a.png")
    assert Simulation("a.png", backend="cpu").steps == 4
    sim.inputs["photo"] = None
    sim.save("a.png")
    assert Simulation("a.png", backend="cpu").steps == 0


def test_a_sound_alone_is_answered_with_a_whole_command(run, tmp_path):
    (tmp_path / "song.wav").touch()
    assert "playground fft --audio song.wav" in run("render song.wav -o a.mp4")[2]


def test_a_video_keeps_its_frames_up_to_a_divergence(run):
    assert run("render starts.toml -o a.mp4 --steps 99 --set gain=1000")[0] == 1
    assert len(decoded("a.mp4")[0]) == 11


def test_cuda_by_name_never_falls_back_and_info_says_why(run, monkeypatch):
    def no_gpu():
        raise BackendError("the card is unplugged")

    monkeypatch.setattr(backends, "describe_cuda", no_gpu)
    monkeypatch.setattr(backends, "may_have_gpu", lambda: False)
    assert run("render fft -o a.png --steps 1 --backend cuda") == (1, "", "error: the card is unplugged")
    code, output, _ = run("info")
    assert code == 0
    assert "cpu, because the card is unplugged" in output
    assert "none, because there is no display" in output
    assert np.__version__ in output


def test_the_reports(run):
    assert "  interference " in run("presets")[1]
    assert "#2  Blob major (B2)" in run(f"presets '{SAMPLES}/lenia.json'")[1]
    assert "parameters: coupling, noise, filter" in run("check noisy.toml")[1]
    assert "__global__" in run("check noisy.toml --cuda")[1]
    assert "@compute" in run("check noisy.toml --wgsl")[1]
    assert all(word in run("--help")[1] for word in ("render", "presets", "info", "check", "--backend"))


@pytest.mark.parametrize("number", mostly_exhaustive([signal.SIGINT, signal.SIGTERM], signal.SIGINT))
def test_a_signal_finishes_the_video(spawn, tmp_path, number):
    process = spawn("a.mp4")
    wait((tmp_path / "a.mp4").exists)
    process.send_signal(number)
    output, _ = process.communicate(timeout=90)
    assert process.returncode == 128 + number
    assert f": {len(decoded(tmp_path / 'a.mp4')[0])} frame" in output


@pytest.mark.parametrize("name", mostly_exhaustive(["a.mp4", "a.webm", "a.gif"], "a.mp4"))
def test_a_killed_video_plays(spawn, tmp_path, name):
    process = spawn(f"{name} --every 1")
    wait(lambda: (tmp_path / name).exists() and (tmp_path / name).stat().st_size > 20_000)
    process.kill()
    process.wait()
    seen = counts(decoded(tmp_path / name)[0])
    assert len(seen) > 10
    assert seen == [step % 50 for step in range(1, len(seen) + 1)]


def test_a_kill_mid_write_leaves_no_broken_picture(spawn, tmp_path):
    process = spawn("f%d.png", size="1024")
    wait(lambda: (tmp_path / "f1.png").exists() and any(tmp_path.glob(".*.part")))
    process.kill()
    process.wait()
    assert all(np.asarray(Image.open(path)).shape == (1024, 1024, 3) for path in tmp_path.glob("*.png"))


def test_the_command_line_loads_no_window_or_video_library():
    code = "import sys, playground.cli; sys.exit(bool({'dearpygui', 'OpenGL', 'av'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.mark.parametrize(
    "locale",
    [
        pytest.param({"PYTHONIOENCODING": "cp1252"}, id="windows", marks=pytest.mark.exhaustive),
        pytest.param({"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, id="ascii"),
    ],
)
def test_output_is_utf8_in_any_locale(tmp_path, locale):
    def typed(*words):
        environment = {**os.environ, "PYTHONPATH": str(ROOT), **locale}
        command = [sys.executable, "-m", "playground", *words]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)

    text = f'title = "Café ∇"\n{STARTS}'.encode()
    (tmp_path / "é.toml").write_bytes(text)
    (tmp_path / "bad.toml").write_bytes(text.replace(b"* gain", "* ∇".encode()))
    assert typed("check", "é.toml", "--text").stdout == text
    assert typed("check", "é.toml").stdout.decode().startswith("é.toml is OK: Café ∇")
    assert "∇" in typed("check", "bad.toml").stderr.decode()


def test_without_dear_pygui_only_the_window_is_missing(tmp_path):
    def typed(line):
        program = "import sys; sys.modules['dearpygui'] = None; from playground.cli import main; main()"
        command, environment = [sys.executable, "-c", program, *line.split()], {"PYTHONPATH": str(ROOT)}
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
        )

    assert "error: there is no window, as Dear PyGui" in typed("fft").stderr
    assert "none, because there is no window, as Dear PyGui" in typed("info").stdout
    typed("render fft --size 16 --steps 1 -o frame.png").check_returncode()
    assert Image.open(tmp_path / "frame.png").size == (16, 16)


@pytest.mark.parametrize(
    ("source", "size", "shape"),
    [("kdv", "64", (1, 64)), ("kdv", "64x64", (64, 64)), ("starts.toml", "64", (64, 64))],
)
def test_one_number_is_a_lines_length(run, source, size, shape):
    assert not run(f"render {source} --size {size} --backend cpu -o first.npz")[0]
    assert Simulation("first.npz", backend="cpu").shape == shape
    assert not run("render first.npz --size 32 --backend cpu -o again.npz")[0]
    assert Simulation("again.npz", backend="cpu").shape == (min(shape[0], 32), 32)


def test_check_takes_a_dtype(run):
    assert "double" in run("check starts.toml --dtype float64 --cuda")[1]
    assert "double" not in run("check starts.toml --cuda")[1]
    assert "float16" in run("check starts.toml --dtype float16")[2]


def test_a_colour_map_that_two_collections_have_is_taken_quietly(caplog):
    Simulation.from_text(STARTS + '[views]\na = { show = "a", colors = "RdBu" }', backend="cpu").frame()
    assert not caplog.records
