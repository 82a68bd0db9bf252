"""Sounds whose contents are known, as floats in -1..1, and the files that hold them."""

import wave

import av
import numpy as np

from playground.media.sounds import RATE

# A loop that keeps what it hears, and is white at an onset.
EARS = """\
format = 1
step = "a, total = beat + 0 * a, total + bass + treble + beat + beats + sound(0.3)"
[fields]
a = { start = 0, range = [0, 1] }
total = "0"
[params]
knob = 0.5
[views]
flash = { show = "where(a > 0.95, 1, 0)", range = [0, 1], colors = "gray" }
"""


def tone(hertz, seconds, volume=0.5, rate=RATE):
    return volume * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def clicks(times, seconds, volume=0.8, rate=RATE):
    """Bursts of noise that die away in a few milliseconds."""
    sound, length = np.zeros(round((seconds + 1) * rate)), rate // 50
    burst = volume * np.random.default_rng(0).uniform(-1, 1, length) * np.exp(-np.linspace(0, 6, length))
    for time in times:
        sound[round(time * rate) :][:length] = burst
    return sound[: round(seconds * rate)]


def groove(tempo, seconds):
    """A kick on every beat, a snare on every other and a hat between them, over a chord and some hiss."""
    random, t = np.random.default_rng(1), np.arange(round(seconds * RATE)) / RATE
    beat = 60 / tempo
    kick, snare, hat = t % beat, (t + beat) % (2 * beat), (t + beat / 2) % beat
    noise = random.uniform(-1, 1, len(t))
    return (
        0.45 * np.sin(2 * np.pi * (50 * kick - 3 * np.exp(-kick / 0.02))) * np.exp(-kick / 0.08)
        + 0.2 * noise * np.exp(-snare / 0.05)
        + 0.04 * np.diff(noise, prepend=0) * np.exp(-hat / 0.015)
        + sum(tone(hertz, seconds, 0.06) for hertz in (110, 220, 277, 330, 880))
        + 0.004 * noise
    )


def write_ears(folder):
    (path := folder / "ears.toml").write_text(EARS, encoding="utf-8")
    return path


def stereo(sound):
    return np.repeat((32_767 * sound).round().astype(np.int16)[:, None], 2, axis=1)


def write_wav(path, sound, rate=RATE):
    """`sound` is mono, or has a column for each channel."""
    with wave.open(str(path), "wb") as file:
        file.setparams((sound.shape[1] if sound.ndim > 1 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes((32_767 * sound).round().astype("<i2").tobytes())
    return path


def encode(path, sound, codec, rate=RATE):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def starts(values, times, threshold):
    """The times at which `values` pass a threshold after at least a fifth of a second below it."""
    over = np.asarray(times)[np.asarray(values) > threshold]
    return over[np.diff(over, prepend=-1) > 0.2]


def sound_in(path):
    """A video's first channel of sound, and the time of each sample, as a player would have them."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    times = [frame.time + np.arange(frame.samples) / frame.sample_rate for frame in frames]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]), np.concatenate(times)


def clicks_in(path):
    sound, times = sound_in(path)
    return starts(np.abs(sound), times, 0.2)


def flashes_in(path):
    with av.open(str(path)) as container:
        frames = [(frame.to_ndarray(format="gray").mean(), frame.time) for frame in container.decode(video=0)]
    return starts(*zip(*frames, strict=True), 200)
