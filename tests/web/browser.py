"""Opens pages from files in a real Chromium, whose WebGPU runs on the processor."""

import base64
import shutil

import numpy as np

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
WEBGPU = [
    "--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--enable-features=Vulkan",
    "--use-vulkan=swiftshader", "--use-angle=swiftshader",
]  # fmt: skip
STAND_IN_DEVICES = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
PATIENCE = 120_000  # ms
SMALL = {"width": 560, "height": 240}  # every pixel is drawn by the processor


def chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(playwright, screenshots=True):
    """It is much quicker if its emulated card need not composite, but a screenshot then lacks the canvas."""
    args = [*QUIET, *WEBGPU, *STAND_IN_DEVICES, *([] if screenshots else ["--disable-gpu-compositing"])]
    return playwright.chromium.launch(executable_path=chromium(), args=args)


class Scripted:
    """What a test can do with a page in any browser. A subclass has `evaluate(function, argument)`."""

    def call(self, method, *args):
        return self.evaluate("([method, args]) => playground[method](...args)", [method, args])

    def field(self, name):
        encoded = self.evaluate(
            """async (name) => {
                const bytes = new Uint8Array((await playground.field(name)).buffer);
                return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
            }""",
            name,
        )
        return np.frombuffer(base64.b64decode(encoded), np.float32)

    def until(self, condition):
        """The page's policy forbids the `eval` that Playwright's own wait needs."""
        self.evaluate(
            f"""async () => {{
                for (const end = performance.now() + {PATIENCE}; !(await ({condition})); ) {{
                    if (performance.now() > end) throw new Error("it never came true");
                    await new Promise((resolve) => setTimeout(resolve, 20));
                }}
            }}"""
        )

    @property
    def message(self):
        return self.evaluate("() => document.querySelector('#message').textContent")


class Tab(Scripted):
    """A page in Chromium, with all that it has asked for and complained of."""

    def __init__(self, context):
        self.page, self.requests, self.errors = context.new_page(), [], []
        self.page.set_default_timeout(PATIENCE)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda entry: entry.type == "error" and self.errors.append(entry.text))
        self.evaluate = self.page.evaluate
