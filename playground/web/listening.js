// What is in a sound, whatever its volume. It follows playground/live/listening.py, which explains the numbers.

import { Metre } from "./metre.js";

export const HOPS_A_SECOND = 240;
export const WINDOW = 1024;
export const SPECTRUM_WINDOW = 2048;
const LEVELS = /** @type {const} */ (["level", "bass", "mid", "treble"]);
const QUIETEST_PEAK = 3e-4;
const METRE_EDGES = [0, 3, 10, 16];
const METRE_KNEES = [0.3, 0.01, 0.01, 0.01];

/** Whole numbers, evenly spaced on a log scale. @param {number} first @param {number} last @param {number} count */
function logSpaced(first, last, count) {
  return Array.from({ length: count }, (_, index) =>
    Math.round(first * (last / first) ** (index / (count - 1))),
  );
}

/** The power in each bin, under Hann's window, padded to `size`. @param {Float32Array} samples @param {number} size */
function powers(samples, size) {
  const hann = samples.map((_, at) => Math.sin((Math.PI * at) / (samples.length - 1)) ** 2);
  const offset = samples.reduce((sum, each, at) => sum + each * hann[at], 0) / ((samples.length - 1) / 2);
  let [real, imag, nextReal, nextImag] = Array.from({ length: 4 }, () => new Float64Array(size));
  real.set(samples.map((each, at) => (each - offset) * hann[at]));
  for (let span = 1; span < size; span *= 2) {
    for (let turn = 0; turn < span; turn++) {
      const [cos, sin] = [Math.cos((Math.PI * turn) / span), -Math.sin((Math.PI * turn) / span)];
      for (let from = turn, to = turn; from < size / 2; from += span, to += 2 * span) {
        const x = real[from + size / 2] * cos - imag[from + size / 2] * sin;
        const y = real[from + size / 2] * sin + imag[from + size / 2] * cos;
        nextReal[to] = real[from] + x;
        nextImag[to] = imag[from] + y;
        nextReal[to + span] = real[from] - x;
        nextImag[to + span] = imag[from] - y;
      }
    }
    [real, imag, nextReal, nextImag] = [nextReal, nextImag, real, imag];
  }
  const scale = 2 / (size * 0.375 * (samples.length - 1));
  return real.slice(0, size / 2 + 1).map((each, bin) => (each ** 2 + imag[bin] ** 2) * scale);
}

/** The amplitude of some bins, less the noise floor. @param {Float64Array} power @param {number} first @param {number} [end] */
function amplitude(power, first, end, gain = 1) {
  const bins = power.subarray(first, end === first ? first + 1 : end);
  return Math.max(Math.sqrt(gain * bins.reduce((sum, each) => sum + each, 0)) - 5e-5, 0);
}

/** @param {number} before @param {number} now @param {number} seconds */
function held(before, now, seconds) {
  return Math.max(now, before * Math.exp(-1 / (seconds * HOPS_A_SECOND)));
}

export class Listener {
  signals = { level: 0, bass: 0, mid: 0, treble: 0, beat: 0, tempo: 0, beats: 0 };
  #levels = [0, 0, 0, 0];
  #peaks = [0, 0, 0, 0];
  #edges = [...new Set(logSpaced(1, 340, 24))];
  #bands = Array(8).fill(this.#edges.map(() => 0));
  #flux = Array(HOPS_A_SECOND).fill(0);
  #sinceOnset = HOPS_A_SECOND;
  #metre = new Metre(HOPS_A_SECOND);

  /** @param {number} rate */
  constructor(rate) {
    this.rate = rate;
  }

  get #peak() {
    return Math.max(this.#peaks[0], QUIETEST_PEAK);
  }

  /** Takes the last `WINDOW` samples, once for every hop. @param {Float32Array} samples */
  hear(samples) {
    const power = powers(samples, WINDOW);
    const [low, middle, high] = [20, 250, 4000].map((hertz) => Math.ceil((hertz * WINDOW) / this.rate));
    for (const [index, [first, end]] of [[low], [low, middle], [middle, high], [high]].entries()) {
      const now = amplitude(power, first, end);
      this.#levels[index] = held(this.#levels[index], now, 0.12);
      this.#peaks[index] = held(this.#peaks[index], now, 8);
      this.signals[LEVELS[index]] =
        this.#levels[index] / Math.max(this.#peaks[index], 0.06 * this.#peak, QUIETEST_PEAK);
    }
    const bands = this.#edges.map((edge, index) => amplitude(power, edge, this.#edges[index + 1]));
    const onsets = METRE_KNEES.map((knee, at) =>
      this.#rise(bands, knee, METRE_EDGES[at], METRE_EDGES[at + 1]),
    );
    this.signals.beat = held(this.signals.beat, Number(this.#isOnset(this.#rise(bands, 0.03))), 0.15);
    [this.signals.tempo, this.signals.beats] = this.#metre.follow(onsets);
    this.#bands = [...this.#bands.slice(1), bands];
  }

  /**
   * Spectral flux: how much louder some bands are than they just were.
   * @param {number[]} bands
   * @param {number} knee the share of the peak above which the scale is logarithmic
   */
  #rise(bands, knee, first = 0, end = bands.length) {
    const [floor, earlier] = [knee * this.#peak, this.#bands.slice(0, -1)];
    let sum = 0;
    for (let band = first; band < end; band++) {
      const before = Math.max(...earlier.map((each) => each[band]));
      sum += Math.max(Math.log((bands[band] + floor) / (before + floor)), 0);
    }
    return sum / (end - first);
  }

  /** Whether the flux stands out from the last second. @param {number} flux */
  #isOnset(flux) {
    const mean = this.#flux.reduce((sum, each) => sum + each) / HOPS_A_SECOND;
    const spread = Math.sqrt(this.#flux.reduce((sum, each) => sum + (each - mean) ** 2, 0) / HOPS_A_SECOND);
    this.#flux = [...this.#flux.slice(1), flux];
    const onset = ++this.#sinceOnset >= HOPS_A_SECOND / 10 && flux > 0.06 + 2 * mean + spread;
    if (onset) this.#sinceOnset = 0;
    return onset;
  }

  /** 64 log-spaced bands in 0..1, of the last `SPECTRUM_WINDOW` samples. @param {Float32Array} samples */
  spectrum(samples) {
    const size = 4 * SPECTRUM_WINDOW;
    const power = powers(samples, size);
    const edges = logSpaced((30 * size) / this.rate, (16000 * size) / this.rate, 65);
    return edges.slice(1).map((end, band) => {
      const gain = Math.max(6 / Math.max(end - edges[band], 1), 1);
      const height = (Math.cbrt(amplitude(power, edges[band], end, gain) / this.#peak) - 0.1) / 0.9;
      return Math.min(Math.max(height, 0), 1);
    });
  }
}
