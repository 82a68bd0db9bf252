"""How often the live tempo and beat are right on annotated music, beside librosa's.

    python -m benchmarks.live.tempo FOLDER_OR_FILE... [--each]

Beside each sound file lies NAME.bpm, or NAME.beats, whose lines each start with a beat's time in seconds, or
both. With no NAME.bpm, the tempo is that of the median gap between beats. librosa must be installed. It is
given the whole track at once, while ours hears it in order, as in a show.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playground.live.listening import HOPS_A_SECOND, Listener
from playground.media.sounds import FULL_SCALE, RATE, SUFFIXES, SoundFile

# The field's usual allowances.
TEMPO_TOLERANCE = 0.04
MULTIPLES = (1, 2, 3, 1 / 2, 1 / 3)
BEAT_TOLERANCE = 0.07  # seconds
SKIPPED = 5  # seconds at the start


class Annotation(NamedTuple):
    tempo: float
    beats: np.ndarray


class Estimate(NamedTuple):
    tempos: np.ndarray  # at even intervals, from `SKIPPED` to the end
    beats: np.ndarray


def annotation(path: Path) -> Annotation:
    times, tempo = path.with_suffix(".beats"), path.with_suffix(".bpm")
    beats = np.loadtxt(times, usecols=0, ndmin=1) if times.exists() else np.zeros(0)
    if tempo.exists():
        return Annotation(float(tempo.read_text().split()[0]), beats)
    return Annotation(60 / np.median(np.diff(beats)), beats)


def ours(samples: np.ndarray) -> Estimate:
    listener, block = Listener(), RATE // 8
    rows = np.concatenate([listener.feed(samples[at : at + block]) for at in range(0, len(samples), block)])
    times, count = np.arange(1, len(rows) + 1) / HOPS_A_SECOND, rows["beats"]
    return Estimate(rows["tempo"][times >= SKIPPED], np.interp(np.arange(1, count[-1]), count, times))


def librosas(samples: np.ndarray) -> Estimate:
    """With its defaults, at the rate at which it loads a file."""
    import librosa

    sound = librosa.resample(samples.mean(axis=1) / FULL_SCALE, orig_sr=RATE, target_sr=22_050)
    tempo, beats = librosa.beat.beat_track(y=sound, units="time")
    return Estimate(np.atleast_1d(tempo), beats)


def f_measure(found: np.ndarray, annotated: np.ndarray) -> float:
    """Over the annotated stretch, or NaN if there is none. Beats are too far apart for one to match two."""
    if not len(annotated := annotated[annotated >= SKIPPED]):
        return np.nan
    found = found[(found >= annotated[0] - BEAT_TOLERANCE) & (found <= annotated[-1] + BEAT_TOLERANCE)]
    hits = (abs(found[:, None] - annotated) <= BEAT_TOLERANCE).any(axis=0).sum()
    return float(2 * hits / (len(found) + len(annotated)))


def scores(estimate: Estimate, truth: Annotation) -> tuple[bool, bool, float, float]:
    """Right at the end; right there but for a multiple; the share of the time it is right; the beats' F."""
    right = abs(estimate.tempos[:, None] / truth.tempo / MULTIPLES - 1) <= TEMPO_TOLERANCE
    return right[-1, 0], right[-1].any(), right[:, 0].mean(), f_measure(estimate.beats, truth.beats)


def annotated_files(given: list[Path]) -> list[Path]:
    paths = [path for each in given for path in (sorted(each.rglob("*")) if each.is_dir() else [each])]
    sounds = [path for path in paths if path.suffix.lower() in SUFFIXES]
    return [path for path in sounds if any(path.with_suffix(kind).exists() for kind in (".bpm", ".beats"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tracks", nargs="+", type=Path)
    parser.add_argument("--each", action="store_true", help="print a line for each track")
    options = parser.parse_args()
    if not (paths := annotated_files(options.tracks)):
        parser.error("none of these is a sound file with a .bpm or .beats file beside it")
    results, spent, heard = [], 0.0, 0.0
    for path in paths:
        file, truth = SoundFile.open(path), annotation(path)
        samples, began = file.read(0, round(file.measure() * RATE)), time.thread_time()
        live = ours(samples)
        spent, heard = spent + time.thread_time() - began, heard + len(samples) / RATE
        whole = librosas(samples)
        results.append([scores(live, truth), scores(whole, truth)])
        if options.each:
            print(f"{path}: {truth.tempo:.1f}, ours {live.tempos[-1]:.1f}, librosa {whole.tempos[-1]:.1f}")
    print(f"| {len(paths)} tracks | Tempo right | Or a multiple | Right, of the time | Beats, F |")
    print("|---|--:|--:|--:|--:|")
    for name, (right, multiple, share, f) in zip(
        ("Ours", "librosa"), np.moveaxis(results, 0, 2), strict=True
    ):
        beats = f"{np.nanmean(f):.2f}" if np.isfinite(f).any() else ""
        print(f"| {name} | {right.sum():.0f} | {multiple.sum():.0f} | {share.mean():.0%} | {beats} |")
    print(f"Listening takes {spent / heard:.1%} of a core")


if __name__ == "__main__":
    main()
