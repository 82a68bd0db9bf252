"""Cameras and the screen, each read by a thread of its own that keeps only the latest picture."""

import os
import re
import struct
import sys
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from playground.errors import InputError
from playground.media.frames import Frame

CAMERA, SCREEN = "camera", "screen"
STALLED = 3.0  # seconds with no picture
_STARTING = 5.0  # seconds that a device may take to give its first
_RETRY = 2.0  # seconds between tries at one that has gone
_CLOSING = 1.0  # seconds that closing waits for a device that has hung
_NAP = 0.002  # seconds between asks, where a device answers "try again" and does not wait
_QUERY_CAPABILITIES, _VIDEO_CAPTURE = 0x80685600, 1  # of Video4Linux
_AT_ONCE = {"probesize": "32", "fflags": "nobuffer"}  # or the first pictures come seconds late
_RATE = {"framerate": "30"}
_HD = {**_RATE, "video_size": "1280x720"}


class CameraDevice(NamedTuple):
    format: str  # FFmpeg's
    url: str
    modes: tuple[Mapping[str, str], ...] = ({},)  # options to open it with, the best first


def is_device(source: object) -> bool:
    """Whether a source names a camera or the screen. A file of such a name is written ./camera."""
    return isinstance(source, str) and bool(re.fullmatch(r"screen|camera(:.*)?", source.strip().lower()))


def find_camera(number: int) -> CameraDevice:
    import av.device

    kind = {"win32": "dshow", "darwin": "avfoundation"}.get(sys.platform, "v4l2")
    try:
        listed = av.device.enumerate_input_devices(kind)
    except av.FFmpegError:  # as when there is none
        listed = []
    names = [
        each.name
        for each in listed
        if "audio" not in each.media_types
        and not each.description.startswith("Capture screen")
        and (kind != "v4l2" or _gives_pictures(each.name))
    ]
    if number >= len(names):
        raise InputError(
            f"there is no camera:{number}; the last is camera:{len(names) - 1}"
            if names
            else "no camera was found"
        )
    if kind == "v4l2":  # uncompressed, most give only a few large pictures a second
        names.sort(key=lambda name: (len(name), name))
        return CameraDevice(kind, names[number], ({**_HD, "input_format": "mjpeg"}, {}))
    return CameraDevice(
        kind, f"video={names[number]}" if kind == "dshow" else names[number], (_HD, _RATE, {})
    )


def _gives_pictures(node: str) -> bool:
    """Whether a Video4Linux node has pictures. FFmpeg also lists a camera's node for metadata."""
    import fcntl

    try:
        with open(node, "rb", buffering=0) as file:  # noqa: PTH123
            answer = fcntl.ioctl(file, _QUERY_CAPABILITIES, bytes(104))
    except OSError:
        return True  # so that opening it says what is wrong
    whole_device, this_node = struct.unpack_from("=2I", answer, 84)
    return bool((this_node or whole_device) & _VIDEO_CAPTURE)


def find_screen() -> CameraDevice:
    if sys.platform == "win32":
        return CameraDevice("gdigrab", "desktop", ({**_RATE, "draw_mouse": "0"},))
    if sys.platform == "darwin":
        return CameraDevice("avfoundation", "Capture screen 0", (_RATE,))
    if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        raise InputError(
            "the screen cannot be captured under Wayland, where it would be black; log in with X11, "
            "or share it through OBS's virtual camera"
        )
    if not (display := os.environ.get("DISPLAY")):
        raise InputError("there is no screen to capture: that needs X11, and DISPLAY is not set")
    return CameraDevice("x11grab", display, ({**_RATE, "draw_mouse": "0"},))


class LiveFrame(Frame):
    def __init__(self, frame: Frame, kind: str, closed: threading.Event) -> None:
        super().__init__(frame.layout, frame.planes)
        self.kind, self._closed = kind, closed

    @property
    def is_live(self) -> bool:
        """Whether its device is still on."""
        return not self._closed.is_set()


class Camera:
    """A camera or the screen (`camera`, `camera:N`, `screen`), which is on until this is closed or dropped.

    Make one only where the user has asked for it, and never for a file.
    """

    def __init__(self, source: str) -> None:
        self.kind, colon, number = source.strip().lower().partition(":")
        if colon and not re.fullmatch(r"\s*[0-9]{1,4}", number):
            raise InputError(f"a camera has a number, as in camera:1, not {number!r}")
        self.source = source
        self._capture = _Capture(self.kind, int(number or 0))
        # Not a `Worker`: Python waits for those as it exits, and a device can hang for ever.
        thread = threading.Thread(target=self._capture.run, name="playground-camera", daemon=True)
        thread.start()
        self._stop = weakref.finalize(self, _stop, self._capture.closed, thread)

    def close(self) -> None:
        """Turn the device off, and wait for its thread to end."""
        self._stop()

    @property
    def latest(self) -> LiveFrame | None:
        return self._capture.latest

    @property
    def refusal(self) -> str:
        """Why it could not be opened, if so."""
        return self._capture.refusal

    @property
    def is_stalled(self) -> bool:
        capture = self._capture
        return capture.lost or time.monotonic() - capture.heard > (STALLED if capture.latest else _STARTING)

    def wait(self) -> LiveFrame | None:
        """Wait for its first picture, or until there is little hope of one."""
        self._capture.answered.wait(_STARTING)
        return self.latest


def _stop(closed: threading.Event, thread: threading.Thread) -> None:
    closed.set()
    if thread is not threading.current_thread():  # on which the garbage collector may run
        thread.join(_CLOSING)


class _Capture:
    """All that the thread holds, so that a `Camera` can be dropped while it runs."""

    def __init__(self, kind: str, number: int) -> None:
        self._kind, self._number = kind, number
        self.latest: LiveFrame | None = None
        self.refusal, self.lost, self.heard = "", False, time.monotonic()
        self.answered, self.closed = threading.Event(), threading.Event()

    def run(self) -> None:
        try:
            device = find_screen() if self._kind == SCREEN else find_camera(self._number)
            self._read(device)
        except Exception as error:
            reason = getattr(error, "strerror", None) or error
            problem = (
                error if isinstance(error, InputError) else f"the {self._kind} cannot be opened: {reason}"
            )
        else:
            problem = f"the {self._kind} gives no pictures"
        if not self.latest:
            self.refusal = str(problem)
            self.answered.set()
            return
        while not self.closed.is_set():  # it may be plugged in again
            self.lost = True
            with suppress(Exception):
                if not self.closed.wait(_RETRY):
                    self._read(device)

    def _read(self, device: CameraDevice) -> None:
        from playground.media.movies import planes

        with _opened(device) as container:
            before = waiting = None
            for coming in self._frames(container):
                frame = coming
                if coming.interlaced_frame:  # it is shown a frame late, as deinterlacing needs the next
                    frame = planes.deinterlaced(before, waiting or coming, waiting and coming)
                    before, waiting = waiting, coming
                # The fourth byte of a screen's pixels is no alpha, whatever its format says.
                layout = planes.layout_of(frame, opaque=True)
                # A copy, since a device has only a few buffers, and rewind keeps frames.
                self.latest = LiveFrame(planes.from_ffmpeg(frame, layout, copy=True), self._kind, self.closed)
                self.lost, self.heard = False, time.monotonic()
                self.answered.set()

    def _frames(self, container: Any) -> Iterator[Any]:
        """FFmpeg's frames, until the device ends or is closed."""
        import av

        while not self.closed.is_set():
            try:
                for packet in container.demux(video=0):
                    if self.closed.is_set():
                        break
                    with suppress(av.InvalidDataError):  # a camera's JPEGs are often torn
                        yield from packet.decode()
                return
            except BlockingIOError:  # as macOS says between two frames
                self.closed.wait(_NAP)


def _opened(device: CameraDevice) -> Any:
    import av

    *better, plainest = ({**_AT_ONCE, **mode} for mode in device.modes)
    for options in better:
        with suppress(av.FFmpegError):
            return av.open(device.url, format=device.format, container_options=options)
    return av.open(device.url, format=device.format, container_options=plainest)
