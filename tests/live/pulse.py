"""A real PulseAudio of our own, whose loudspeaker and microphone are null sinks."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from playground.media.sounds import RATE
from tests.live.music import stereo

TOOLS = ("pulseaudio", "pacat", "pactl")
_RAW = ("--raw", "--format=s16le", f"--rate={RATE}", "--channels=2")


def is_installed():
    return all(map(shutil.which, TOOLS))


class Pulse:
    """What is played into `speakers` is the computer's sound, and into `room`, the microphone's."""

    def __init__(self, folder):
        self.folder, self.address = folder, f"unix:{folder}/socket"
        private = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"), str(folder))
        self.environment = os.environ | private | {"PULSE_SERVER": self.address}
        protocol = f"module-native-protocol-unix socket={folder}/socket auth-anonymous=1"
        options = ("--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no")
        self.process = subprocess.Popen(
            ["pulseaudio", "-n", *options, "-L", protocol],
            env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        )  # fmt: skip

    def prepare(self):
        while not (self.folder / "socket").exists():
            assert self.process.poll() is None, "PulseAudio did not start"
            time.sleep(0.01)
        self.plug_in("speakers")
        self.plug_in("room")
        self.control("set-default-sink", "speakers")
        self.control("set-default-source", "room.monitor")

    def control(self, *words):
        return subprocess.check_output(["pactl", *words], env=self.environment, text=True, timeout=60).strip()

    def plug_in(self, name):
        """Gives the number by which `unplug` knows it."""
        described = f"sink_properties=device.description={name.title()}"
        options = (f"sink_name={name}", described, f"rate={RATE}", "format=float32le", "norewinds=1")
        return self.control("load-module", "module-null-sink", *options)

    def unplug(self, number):
        self.control("unload-module", number)

    def listeners(self):
        return len(self.control("list", "short", "source-outputs").splitlines())

    @contextmanager
    def client(self, *options, **pipes):
        with subprocess.Popen(["pacat", *_RAW, *options], env=self.environment, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def playing(self, sound, sink="speakers", *, raw_floats=False):
        with tempfile.TemporaryFile() as file:
            file.write(np.repeat(sound, 2).astype("<f4").tobytes() if raw_floats else stereo(sound).tobytes())
            file.seek(0)
            with self.client("-d", sink, *["--format=float32le"] * raw_floats, stdin=file):
                yield

    @contextmanager
    def recording(self):
        """Gives a function for the left channel of all that the speakers have played so far."""
        path = self.folder / "recorded"
        with (
            path.open("wb") as file,
            self.client("--record", "-d", "speakers.monitor", "--latency-msec=20", stdout=file),
        ):
            yield lambda: np.fromfile(path, "<i2")[::2] / 32_768


@contextmanager
def pulse_audio():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        server = Pulse(Path(folder))
        try:
            server.prepare()
            yield server
        finally:
            server.process.kill()
            server.process.wait()
