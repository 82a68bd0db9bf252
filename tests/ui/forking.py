"""Starts windows as forks of a warm parent, which has done their imports and loaded their compiled code.

Each window is still a process of its own, so nothing passes from one test to the next. The parent never
opens a display or a device. It reads one request from each line of its input, and answers with a line.
"""

import gc
import json
import os
import runpy
import subprocess
import sys
import time
from contextlib import contextmanager


class Fork:
    """What the tests use of `subprocess.Popen`, for a child of the warm parent."""

    def __init__(self, ask, arguments, environment, logs):
        self._ask, self.returncode = ask, None
        self.pid = ask({"arguments": arguments, "environment": environment, "logs": list(map(str, logs))})

    def poll(self):
        if self.returncode is None:
            self.returncode = self._ask({"poll": self.pid})
        return self.returncode

    def wait(self, timeout):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            assert time.monotonic() < deadline, "the window did not end"
            time.sleep(0.01)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:  # until it is reaped, the pid is its own
            os.kill(self.pid, number)


@contextmanager
def warm_parent(folder):
    """Gives a function that runs `python -m ARGUMENTS` there: `fork(arguments, environment, logs)`."""
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as parent:

        def ask(request):
            print(json.dumps(request), file=parent.stdin, flush=True)
            return json.loads(parent.stdout.readline())

        yield lambda *request: Fork(ask, *request)


def warm_up():
    """Leaves `ui.window` unimported, as it takes the list of features, to which tests add."""
    os.environ["PYOPENGL_PLATFORM"] = "glx"
    for module in ("cli", "ui.features", "ui.keyboard", "display.opengl"):
        __import__(f"playground.{module}")
    from playground import Simulation
    from playground.analysis.analyser import Analyser
    from playground.api import opening
    from playground.formats import presets
    from playground.workspace.preset_memory import SIX_MODES

    presets.listing()
    for mode in SIX_MODES:
        Simulation(mode, (32, 32), backend="cpu").step(2)
    engine, analyser = opening.start("fft", "cpu", shape=(32, 32)), Analyser()
    engine.frame()
    engine.frame(analyser.view(engine.preset.fields["a"].signal), analyser.controls)
    gc.freeze()  # or the collector would touch, and so copy, every page in every child


def serve():
    """Returns the request for a window in its child, and None in the parent once its input ends."""
    for request in map(json.loads, sys.stdin):
        if "poll" in request:
            ended, status = os.waitpid(request["poll"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else None
        elif not (answer := os.fork()):
            return request
        print(json.dumps(answer), flush=True)
    return None


def become(arguments, environment, logs):
    for number, path in enumerate([os.devnull, *logs]):
        opened = os.open(path, os.O_WRONLY if number else os.O_RDONLY)
        os.dup2(opened, number)
        os.close(opened)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = arguments
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    warm_up()
    if window := serve():
        become(**window)
