"""Opens pages from files in a real Firefox, through WebDriver BiDi. Its WebGPU runs on lavapipe.

Playwright drives only its own build of Firefox, or one newer than Debian's.
"""

import itertools
import json
import re
import shutil
import subprocess
from contextlib import contextmanager

from tests.web import browser

PREFERENCES = {
    "dom.webgpu.enabled": True,
    "dom.webgpu.allow-in-parent": True,
    "gfx.webgpu.ignore-blocklist": True,
    "network.dns.disabled": True,  # with no proxy either, it can call nobody
    "network.proxy.type": 0,
}


def find():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def launched(profile):
    from websockets.sync.client import connect

    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [find(), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with (
        (profile / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            with connect(
                f"{_address(process, profile / 'log')}/session", max_size=None, proxy=None
            ) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def _address(process, log):
    """Waits until Firefox says where it listens."""
    for _ in range(browser.PATIENCE // 50):
        if found := re.search(r"listening on (ws://127\.0\.0\.1:\d+)\n", log.read_text(errors="replace")):
            return found[1]
        try:
            process.wait(0.05)
            break
        except subprocess.TimeoutExpired:
            pass
    raise RuntimeError(f"Firefox did not start: {log.read_text(errors='replace')}")


class Firefox:
    """A BiDi session, which keeps the errors that its pages log."""

    def __init__(self, socket):
        self._socket, self._numbers, self.errors = socket, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(browser.PATIENCE / 1000)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        if reply["type"] == "error":
            raise RuntimeError(f"{method}: {reply['message']}")
        return reply["result"]


class Tab(browser.Scripted):
    def __init__(self, firefox, url, script="", viewport=browser.SMALL):
        self._firefox, self._context = firefox, firefox.send("browsingContext.create", type="tab")["context"]
        firefox.send(
            "script.addPreloadScript", functionDeclaration=f"() => {{ {script} }}", contexts=[self._context]
        )
        self.send("browsingContext.setViewport", viewport=viewport)
        self.send("browsingContext.navigate", url=url, wait="complete")

    def send(self, method, **params):
        return self._firefox.send(method, context=self._context, **params)

    def evaluate(self, function, argument=None):
        reply = self._firefox.send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify([await ({function})({json.dumps(argument)})]))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        if reply["type"] == "exception":
            raise RuntimeError(reply["exceptionDetails"]["text"])
        return json.loads(reply["result"]["value"])[0]
