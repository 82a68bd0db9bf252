"""Finds the tempo in a sound's onsets, and counts its beats. playground/web/metre.js does the same.

Twice a second, the onsets of the last several seconds are autocorrelated in each of a few frequency bands.
The tempo is the one whose half beat, beat and bar all repeat best, with a preference for moderate tempos.
A comb over the last beats then finds their phase.
"""

import numpy as np

BAND_COUNT = 4  # of onsets, from the bass up

_RATE = 120  # frames a second
_INTERVAL = _RATE // 2  # frames from one estimate to the next
_SHORTEST, _LONGEST, _MEMORY = 3, 12, 8  # seconds of onsets: needed, kept, and to fade by 1/e
_SMOOTHING = np.hanning(12)[1:-1] / 5.5  # forgives a human drummer
_DELAY = 6  # frames by which a smoothed onset trails its sound
_FAINTEST = 0.003  # standard deviation of a band's onsets, below which they are only ripple

_SLOWEST, _FASTEST, _LIKELIEST = 58, 190, 120  # beats a minute
_TEMPOS = np.geomspace(_SLOWEST, _FASTEST, 1000)
_PERIODS = 60 * _RATE / _TEMPOS
_PREFERENCE = np.exp(-0.5 * np.log2(_TEMPOS / _LIKELIEST) ** 2)
_LAGS = round(4 * _PERIODS[0]) + 2
# Lags in beats, and what a repeat at each counts for. A beat that falls into thirds is usually a dotted one.
_MULTIPLES = {1: 1, 2: 1, 3: 0.5, 4: 1}
_FRACTIONS = {1 / 2: 0.5, 1 / 3: -0.25, 2 / 3: -0.25}
_CHANCE = 0.4  # over the root of the seconds heard: an autocorrelation that noise does not reach
_BAND_WEIGHTS = np.array([2, 1, 1, 1])  # for the phase: the bass is the likeliest to be on the beat


class Metre:
    """Follows the tempo and counts beats. The count never jumps, and a break keeps the last tempo."""

    def __init__(self, hops_a_second: int) -> None:
        self._hops_a_frame = hops_a_second // _RATE
        self._fresh = np.zeros((0, BAND_COUNT))  # hops since the last estimate
        self._frames = np.zeros((0, BAND_COUNT))
        self._favourite = 0.0  # the tempo that scored best, which may be half of the one that is given
        self._tempo, self._beats = 0.0, 0.0
        self._pace = _LIKELIEST / 60 / _RATE  # beats a frame

    def follow(self, onsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tempo, 0 until there is one, and the count of beats, for each row of onset strengths."""
        tempo, beats, done = np.empty(len(onsets)), np.empty(len(onsets)), 0
        interval = _INTERVAL * self._hops_a_frame
        while count := min(interval - len(self._fresh), len(onsets) - done):
            part = slice(done, done := done + count)
            tempo[part] = self._tempo
            beats[part] = self._beats + self._pace / self._hops_a_frame * np.arange(1, count + 1)
            self._fresh, self._beats = np.concatenate([self._fresh, onsets[part]]), beats[done - 1]
            if len(self._fresh) == interval:
                frames = self._fresh.reshape(_INTERVAL, -1, BAND_COUNT).mean(axis=1)
                self._frames = np.concatenate([self._frames, frames])[-_LONGEST * _RATE :]
                self._fresh = self._fresh[:0]
                self._estimate()
        return tempo, beats

    def _estimate(self) -> None:
        self._pace = (self._tempo or _LIKELIEST) / 60 / _RATE
        if self._frames[-2 * _RATE :].std(axis=0).max() < _FAINTEST:
            self._frames = self._frames[:0]  # what follows a silence may be another piece
        if len(self._frames) < _SHORTEST * _RATE:
            return
        pulses = np.array([_pulses(band) for band in self._frames.T])
        if tempo := self._choose_tempo(_autocorrelation(pulses)):
            period = 60 * _RATE / tempo
            steering = 0.8 * _phase_error(pulses, period, self._beats) * period / _INTERVAL
            self._tempo, self._pace = tempo, (1 + np.clip(steering, -0.4, 0.4)) / period

    def _choose_tempo(self, bands: np.ndarray) -> float:
        """The best tempo for each band's autocorrelation, or 0 if nothing repeats."""
        repeats = (bands.mean(axis=0) + bands.max(axis=0)) / 2  # one instrument alone may keep the time
        multiples, fractions = (
            np.dot(list(lags.values()), _at(repeats, np.outer(list(lags), _PERIODS)))
            / sum(_MULTIPLES.values())
            for lags in (_MULTIPLES, _FRACTIONS)
        )
        scores = (multiples + fractions) * _PREFERENCE
        scores[_at(repeats, _PERIODS) < multiples / 4] /= 2  # every other beat of it is empty
        scores[abs(_TEMPOS - self._favourite) < 0.03 * self._favourite] *= 1.1  # so that it does not waver
        best = np.argmax(scores)
        if multiples[best] < _CHANCE / np.sqrt(len(self._frames) / _RATE):
            return 0.0
        enough = 0.55 if self._tempo > self._favourite else 0.7  # likewise
        self._favourite = tempo = float(_TEMPOS[best])
        return 2 * tempo if 2 * tempo <= _FASTEST and _evenness(bands, _PERIODS[best]) > enough else tempo


def _pulses(onsets: np.ndarray) -> np.ndarray:
    """One band's onsets, smoothed, clipped so that no single crash outweighs the rest, and centred on 0."""
    smooth = np.convolve(onsets, _SMOOTHING)[: len(onsets)]
    clipped = np.minimum(smooth, np.sort(smooth)[-(len(smooth) // 40)]).reshape(-1, _INTERVAL)
    return (clipped - clipped.mean(axis=1, keepdims=True)).ravel()


def _autocorrelation(pulses: np.ndarray) -> np.ndarray:
    """Each band's, by lag, with the latest pulses counting most. A perfect repeat is nearly 1."""
    fade = np.exp(np.arange(1 - pulses.shape[1], 1) / (2 * _MEMORY * _RATE))
    spectra = np.fft.rfft([fade, *(fade * pulses)], 2048)  # long enough that no lag wraps round
    sums = np.fft.irfft(spectra.real**2 + spectra.imag**2)[:, :_LAGS]
    means = sums[1:] / (sums[0] + 0.2 * sums[0, 0])  # a lag that few pulses span is trusted less
    return means / (means[:, :1] + _FAINTEST**2)


def _at(values: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Interpolates along the last axis by a parabola, so that a peak can lie between two frames."""
    nearest = np.floor(lags + 0.5).astype(int)
    before, here, after = (values[..., nearest + step] for step in (-1, 0, 1))
    offset = lags - nearest
    return here + offset * (after - before) / 2 + offset**2 * (after + before - 2 * here) / 2


def _evenness(bands: np.ndarray, period: float) -> float:
    """A score near 1 if half beats are beats too: the bass strikes on each, or no band tells them apart."""
    halves, wholes = _at(bands, np.array([period / 2, period])).T
    return float(max(halves[0], halves.max() - 3 * (wholes - halves).max()))


def _phase_error(pulses: np.ndarray, period: float, beats: float) -> float:
    """How far the music is ahead of this count, in beats from -0.5 to 0.5."""
    latest_first = (_BAND_WEIGHTS / (pulses.std(axis=1) + _FAINTEST) @ pulses)[::-1]
    ages, earlier = np.arange(int(period) + 1), np.arange(16)
    teeth = np.interp(ages[:, None] + period * earlier, np.arange(len(latest_first)), latest_first, right=0)
    comb = teeth @ 0.88**earlier
    errors = ((ages + _DELAY) / period - beats + 0.5) % 1 - 0.5
    loyalty = 1 + 0.15 * np.cos(2 * np.pi * errors)  # or a syncopated bar would pull it off the beat
    return float(errors[np.argmax((comb - comb.min()) * loyalty)])
