"""A camera made of FFmpeg's own generators. As a program, it opens the window with one that shows stripes."""

from playground.live import cameras

MOVING = "testsrc2=size=64x48:rate=30"
STRIPES = "nullsrc=size=160x90:rate=15,geq=lum='128+90*sin(0.6*(X*cos(T)+Y*sin(T)))':cb=150:cr=110"


def camera(graph=MOVING):
    return lambda number: cameras.CameraDevice("lavfi", f"{graph},realtime=limit=1000")


if __name__ == "__main__":
    import runpy

    cameras.find_camera = camera(STRIPES)
    runpy.run_module("tests.ui.inspector", run_name="__main__")
