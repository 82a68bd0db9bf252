"""Says whether a window can open, and which route its pictures would take, without opening one."""

import ctypes
import os
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

from playground.errors import PlaygroundError, UnknownNameError

ROUTES = ("auto", "interop", "opengl", "portable")

_GLX_VENDOR = 1
_PLAIN_DPI = 96


class DisplayError(PlaygroundError, RuntimeError):
    """There is no screen, or a route cannot work on it."""


@dataclass(frozen=True)
class Screen:
    opengl: str | None  # who made the driver, where the window is drawn with OpenGL
    scale: float  # how much larger than usual the desktop draws its text


@dataclass(frozen=True)
class Choice:
    route: str
    reason: str


def checked_route(asked: str) -> str:
    route = asked.strip().lower()
    if route not in ROUTES:
        raise UnknownNameError("display route", asked, ROUTES)
    return route


def choose(backend: str, asked: str = "auto") -> Choice:
    """The route for the back end "cpu" or "cuda". `DisplayError` says why there is none."""
    route, opengl = checked_route(asked), screen().opengl
    if opengl is None:
        best = Choice("portable", "the window is not drawn with OpenGL on this system")
    elif backend != "cuda":
        best = Choice("opengl", "the fields are on the CPU")
    elif "NVIDIA" not in opengl:
        best = Choice("opengl", f"the screen is drawn by {opengl}, not by the NVIDIA card")
    else:
        best = Choice("interop", "CUDA and the screen share the NVIDIA driver")
    if route == "auto":
        return best
    if ROUTES.index(route) < ROUTES.index(best.route):
        raise DisplayError(f"the {route} display route cannot be used: {best.reason}")
    return Choice(route, "it was asked for")


@cache
def screen() -> Screen:
    """Dear PyGui aborts the process when it cannot make a window, so this is asked first."""
    if find_spec("dearpygui") is None:
        raise _no_window(
            "there is no window, as Dear PyGui is not installed (Intel Macs and Windows on ARM lack it)"
        )
    if sys.platform == "win32":
        ctypes.windll.user32.SetProcessDPIAware()  # or Windows stretches the window, and blurs it
        return Screen(None, ctypes.windll.user32.GetDpiForSystem() / _PLAIN_DPI)
    if sys.platform == "darwin":
        return Screen(None, 1)
    return _x11_screen()


def _x11_screen() -> Screen:
    if not (name := os.environ.get("DISPLAY")):
        raise _no_window("there is no display (DISPLAY is not set)")
    try:
        x11, glx = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGL.so.1")
    except OSError as error:
        raise _no_window(f"the display's libraries are missing ({error})") from None
    x11.XOpenDisplay.restype = glx.glXGetFBConfigs.restype = ctypes.c_void_p
    x11.XGetDefault.restype = glx.glXGetClientString.restype = ctypes.c_char_p
    # Left open: closing it would unload the OpenGL driver that the window is about to need.
    display = ctypes.c_void_p(x11.XOpenDisplay(None))
    if not display:
        raise _no_window(f"the display {name} does not answer")
    count = ctypes.c_int()
    if glx.glXQueryExtension(display, None, None):
        x11.XFree(
            ctypes.c_void_p(glx.glXGetFBConfigs(display, x11.XDefaultScreen(display), ctypes.byref(count)))
        )
    if not count.value:
        raise _no_window(f"the display {name} has no OpenGL")
    dpi = (x11.XGetDefault(display, b"Xft", b"dpi") or b"").partition(b".")[0]
    vendor = glx.glXGetClientString(display, _GLX_VENDOR) or b"an unknown driver"
    return Screen(vendor.decode(), int(dpi) / _PLAIN_DPI if dpi.isdigit() else 1)


def _no_window(reason: str) -> DisplayError:
    return DisplayError(f"{reason}; without one, use: playground render SOURCE -o FILE --steps N")
