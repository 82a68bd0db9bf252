"""A JACK server of our own, and a MIDI controller on it. As a program, it is that controller."""

import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from playground.live import midi

ROOT = Path(__file__).parents[2]


def environment():
    """For a server that no other program uses."""
    return {
        "JACK_DEFAULT_SERVER": f"playground-{secrets.token_hex(4)}",
        "JACK_NO_START_SERVER": "1",
        "JACK_NO_AUDIO_RESERVATION": "1",
    }


def _end(process):
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    process.kill()


@contextmanager
def server(period=1024):
    """The one that the environment names."""
    name = os.environ["JACK_DEFAULT_SERVER"]
    command = [
        "jackd",
        "-n",
        name,
        "-r",
        "-S",
        "-d",
        "dummy",
        "-r",
        "48000",
        "-p",
        str(period),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()
            _end(process)


@contextmanager
def controller(name="Knobs"):
    """Gives a function that sends messages, each a sequence of bytes."""
    command = [sys.executable, "-m", "tests.live.jack", name]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline(), "the controller did not start"
            yield lambda *messages: print(
                *(bytes(each).hex() for each in messages), file=process.stdin, flush=True
            )
        finally:
            process.stdin.close()
            _end(process)


def _be_controller(name):
    deadline = time.monotonic() + 60
    while not (running := midi._JackServer.running()):
        assert time.monotonic() < deadline, "JACK did not start"
        time.sleep(0.1)
    library = midi._library()
    port = library.MidiOut(library.get_compiled_api_by_name("jack"), name).open_virtual_port("out")
    print("ready", flush=True)
    for line in sys.stdin:
        for message in line.split():
            port.send_message(bytes.fromhex(message))
    if running.gone:
        os._exit(0)  # its port cannot be closed
    port.close_port()
    port.delete()


if __name__ == "__main__":
    _be_controller(sys.argv[1])
