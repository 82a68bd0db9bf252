"""Measures a sound's levels, onsets, tempo and spectrum, whatever its volume."""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playground.live.metre import Metre
from playground.media.sounds import FULL_SCALE, RATE, silence

HOP = 200  # samples from one row of measurements to the next
HOPS_A_SECOND = RATE // HOP
SPECTRUM_WINDOW = 2048
BANDS, LOWEST, HIGHEST = 64, 30, 16_000  # of the spectrum, in hertz
LEVELS = ("level", "bass", "mid", "treble")
ROW = np.dtype([*((name, np.float32) for name in (*LEVELS, "beat", "tempo", "peak")), ("beats", np.float64)])

_WINDOW = 1024  # short, so that a click shows within a few milliseconds
_CROSSOVERS = (20, 250, 4000)  # hertz at which bass, mid and treble begin
_GATE = 5e-5  # of full scale: under it lie dither and rounding
_QUIETEST_PEAK = 3e-4  # below which nothing is turned up any further
_WEAKEST_BAND = 0.06  # of the whole sound's peak: likewise, so that what leaks into a band stays small
_RELEASE, _MEMORY, _BEAT_DECAY = 0.12, 8.0, 0.15  # seconds to fall by 1/e: a level, a peak, `beat`
_ONSET_EDGES = np.unique(np.geomspace(1, 340, 24).round().astype(int))  # bins
_KNEE = 0.03  # of the peak: a band that is much quieter makes no onset
_METRE_EDGES = (0, 3, 10, 16, len(_ONSET_EDGES))  # which join those bands at 190 Hz, 1 kHz and 4.5 kHz
# The metre hears faint hi-hats, but in the bass only what is as loud as a kick drum.
_METRE_KNEES = np.repeat([0.3, 0.01, 0.01, 0.01], np.diff(_METRE_EDGES))
_PADDED = 4 * SPECTRUM_WINDOW  # so that even the narrowest band has a bin
_BAND_EDGES = (np.geomspace(LOWEST, HIGHEST, BANDS + 1) * _PADDED / RATE).round().astype(int)
_BAND_GAINS = np.maximum(6 / np.diff(_BAND_EDGES).clip(min=1), 1)  # a tone's 6 bins overflow a low band
_LOOK_BACK = 8  # hops that a band must have risen above, which ignores the ripple of a low tone
_REST = HOPS_A_SECOND // 10  # hops from one onset to the earliest next

_hann = cache(np.hanning)


class Listener:
    """Measures a stream of samples, a row for every hop. It looks only back, so it serves live sound too."""

    def __init__(self) -> None:
        self._unheard = silence(_WINDOW - HOP)
        self._levels, self._peaks, self._beat = np.zeros(4), np.zeros(4), np.zeros(1)
        self._bands = np.zeros((_LOOK_BACK, len(_ONSET_EDGES)))
        self._flux = np.zeros(HOPS_A_SECOND)
        self._since_onset = _REST
        self._metre = Metre(HOPS_A_SECOND)

    def feed(self, samples: np.ndarray) -> np.ndarray:
        """Take more samples, and give a `ROW` for each hop that they complete."""
        samples = np.concatenate([self._unheard, samples])
        rows = np.zeros((len(samples) - _WINDOW) // HOP + 1, ROW)
        self._unheard = samples[len(rows) * HOP :]
        if not len(rows):
            return rows
        power = _power(sliding_window_view(samples, _WINDOW, axis=0)[::HOP], _WINDOW)
        parts = np.add.reduceat(power, [math.ceil(edge * _WINDOW / RATE) for edge in _CROSSOVERS], axis=1)
        amplitudes = _gated(np.column_stack([parts.sum(axis=1), parts]))
        levels, peaks = _held(amplitudes, self._levels, _RELEASE), _held(amplitudes, self._peaks, _MEMORY)
        self._levels, self._peaks = levels[-1], peaks[-1]
        rows["peak"] = peak = np.maximum(peaks[:, 0], _QUIETEST_PEAK)
        for name, level, own_peak in zip(LEVELS, levels.T, peaks.T, strict=True):
            rows[name] = level / np.maximum(own_peak, np.maximum(_WEAKEST_BAND * peak, _QUIETEST_PEAK))
        now, before = self._with_past(_gated(np.add.reduceat(power, _ONSET_EDGES, axis=1)))
        flux = _rise(now, before, _KNEE * peak[:, None]).mean(axis=1)
        beat = _held(self._onsets(flux)[:, None], self._beat, _BEAT_DECAY)
        rows["beat"], self._beat = beat[:, 0], beat[-1]
        rows["tempo"], rows["beats"] = self._metre.follow(_metre_onsets(now, before, peak))
        return rows

    def _with_past(self, bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give these bands back, with the loudest that each was in the few hops before."""
        history = np.concatenate([self._bands, bands])
        self._bands = history[-_LOOK_BACK:]
        return bands, sliding_window_view(history, _LOOK_BACK - 1, axis=0)[: len(bands)].max(axis=-1)

    def _onsets(self, flux: np.ndarray) -> np.ndarray:
        """Mark with 1 the hops where the flux stands out from that of the last second."""
        history = np.concatenate([self._flux, flux])
        self._flux = history[len(flux) :]
        past = sliding_window_view(history, len(self._flux))[: len(flux)]
        onsets, last = np.zeros(len(flux)), -self._since_onset
        for hop in np.flatnonzero(flux > 0.06 + 2 * past.mean(axis=1) + past.std(axis=1)).tolist():
            if hop - last >= _REST:
                onsets[hop], last = 1, hop
        self._since_onset = len(flux) - last
        return onsets


def signals(rows: np.ndarray) -> dict[str, float]:
    """The language's values after these hops. An onset in any of them counts, so that no step misses one.

    They are rounded, which keeps takes small, and the last bits of one machine's FFT out of the loop.
    """
    values = {name: round(float(rows[name][-1]), 3) for name in (*LEVELS, "tempo", "beats")}
    return values | {"beat": round(float(rows["beat"].max()), 3)}


def spectrum(samples: np.ndarray, peak: float) -> bytes:
    """The bands of the last `SPECTRUM_WINDOW` samples, each from 0 to 255 at the sound's recent `peak`."""
    bands = np.add.reduceat(_power(samples.T, _PADDED), _BAND_EDGES)[:-1] * _BAND_GAINS
    heights = (np.cbrt(_gated(bands) / peak) - 0.1) / 0.9  # roughly as loud as it seems; 0 at -60 dB
    return (255 * heights.clip(0, 1)).round().astype(np.uint8).tobytes() if heights.max() > 0 else b""


def _power(frames: np.ndarray, size: int) -> np.ndarray:
    """The power spectrum of (..., channels, samples). The bins add up to the mean square."""
    window, frames = _hann(frames.shape[-1]), frames.astype(float, order="C")
    centred = frames - (frames @ window / window.sum())[..., None]  # a cheap microphone has an offset
    spectra = np.fft.rfft(centred * window, size)
    return (spectra.real**2 + spectra.imag**2).sum(axis=-2) / (size * (window @ window) * FULL_SCALE**2)


def _rise(now: np.ndarray, before: np.ndarray, knee: np.ndarray) -> np.ndarray:
    """Spectral flux: how much louder each band is than it just was, on a scale logarithmic above `knee`."""
    return np.log((now + knee) / (before + knee)).clip(min=0)


def _metre_onsets(now: np.ndarray, before: np.ndarray, peak: np.ndarray) -> np.ndarray:
    """The flux in each of the metre's wide bands."""
    rises = _rise(now, before, _METRE_KNEES * peak[:, None])
    return np.add.reduceat(rises, _METRE_EDGES[:-1], axis=1) / np.diff(_METRE_EDGES)


def _gated(power: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(power) - _GATE, 0)


def _held(values: np.ndarray, before: np.ndarray, seconds: float) -> np.ndarray:
    """A peak follower down each column: it rises at once, and then decays."""
    decay = np.exp(np.arange(1, len(values) + 1) / (-seconds * HOPS_A_SECOND))[:, None]
    return np.maximum(np.maximum.accumulate(values / decay), before) * decay
