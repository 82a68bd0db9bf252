"""What a print takes, and how large a saved frame is.

    python -m benchmarks.prints [--backend cpu] [--size 1920x1080] [--output-size 16384x9216]

The print is made by the command itself, in a process of its own, with the whole finish on.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from playground import Simulation
from playground.core.ir.params import parse_size

WHOLE_FINISH = {
    "relief": 0.5, "bloom": 0.5, "star": 0.5, "exposure": 0.2, "tone": 0.5,
    "saturation": 1.1, "hue": 0.02, "vignette": 0.4,
}  # fmt: skip
MB = 1e6


def print_cost(asked: argparse.Namespace, path: Path) -> str:
    command = [sys.executable, "-m", "playground", "render", asked.presets[0], "-o", str(path), "--plain"]
    for name in ("backend", "size", "output_size", "steps"):
        command += [f"--{name.replace('_', '-')}", str(getattr(asked, name))]
    command += [f"--finish={name}={value}" for name, value in WHOLE_FINISH.items()]
    started, peak = time.perf_counter(), 0
    child = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, child.memory_info().rss)
        time.sleep(0.02)
    if child.returncode:
        sys.exit("the print failed")
    return (
        f"{asked.presets[0]} at {asked.size}, printed at {asked.output_size}: "
        f"{time.perf_counter() - started:.0f} s, "
        f"{peak / MB:.0f} MB of memory at most, a file of {path.stat().st_size / MB:.0f} MB"
    )


def frame_size(asked: argparse.Namespace, preset: str, path: Path) -> str:
    sim = Simulation(preset, parse_size(asked.frame_size), backend=asked.backend)
    sim.step(asked.steps)
    sim.save(path, state=False)
    picture, started = path.stat().st_size, time.perf_counter()
    sim.save(path)
    seconds, whole = time.perf_counter() - started, path.stat().st_size
    fields = sum(field.nbytes for field in sim.fields.values())
    return (
        f"A frame of {preset} at {asked.frame_size}: {whole / MB:.1f} MB in {seconds:.1f} s. "
        f"Its {fields / MB:.1f} MB of fields take {(whole - picture) / MB:.1f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--presets", nargs="+", default=["fft", "molten-gold", "gray-scott"])
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--output-size", default="16384x9216")
    parser.add_argument("--frame-size", default="3840x2160")
    parser.add_argument("--steps", type=int, default=300)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.png")
        print("-", print_cost(asked, path), flush=True)
        for preset in asked.presets:
            print("-", frame_size(asked, preset, path), flush=True)


if __name__ == "__main__":
    main()
