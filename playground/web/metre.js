// Finds the tempo in a sound's onsets, and counts its beats. It follows playground/live/metre.py, which explains the numbers.

const FRAME_RATE = 120;
const INTERVAL = FRAME_RATE / 2;
const FAINTEST = 0.003;
const SLOWEST = 58;
const FASTEST = 190;
const LIKELIEST = 120;
const TEMPOS = Array.from({ length: 1000 }, (_, index) => SLOWEST * (FASTEST / SLOWEST) ** (index / 999));
const LAGS = Math.round((4 * 60 * FRAME_RATE) / SLOWEST) + 2;
const SMOOTHING = Array.from({ length: 10 }, (_, tap) => Math.sin((Math.PI * (tap + 1)) / 11) ** 2 / 5.5);

/** @param {number[]} values */
function average(values) {
  return values.reduce((sum, each) => sum + each, 0) / values.length;
}

/** The standard deviation. @param {number[]} values */
function deviation(values) {
  const mean = average(values);
  return Math.sqrt(average(values.map((each) => (each - mean) ** 2)));
}

/** @param {number[]} values */
function indexOfMost(values) {
  return values.indexOf(Math.max(...values));
}

/** Interpolates linearly, and gives 0 past the end. @param {number[]} values @param {number} at */
function between(values, at) {
  return at > values.length - 1
    ? 0
    : values[Math.floor(at)] * (1 - (at % 1)) + values[Math.ceil(at)] * (at % 1);
}

/** Interpolates by a parabola. @param {number[]} values @param {number} lag */
function atLag(values, lag) {
  const nearest = Math.round(lag);
  const [before, here, after, offset] = [
    values[nearest - 1],
    values[nearest],
    values[nearest + 1],
    lag - nearest,
  ];
  return here + (offset * (after - before)) / 2 + (offset ** 2 * (after + before - 2 * here)) / 2;
}

/** One band's onsets, smoothed, clipped and centred on 0. @param {number[]} onsets */
function pulsesOf(onsets) {
  const smooth = onsets.map((_, at) =>
    SMOOTHING.reduce((sum, weight, tap) => (tap > at ? sum : sum + weight * onsets[at - tap]), 0),
  );
  const ceiling = Float64Array.from(smooth).sort()[smooth.length - Math.floor(smooth.length / 40)];
  return Array.from({ length: smooth.length / INTERVAL }, (_, part) => {
    const clipped = smooth
      .slice(part * INTERVAL, (part + 1) * INTERVAL)
      .map((each) => Math.min(each, ceiling));
    const mean = average(clipped);
    return clipped.map((each) => each - mean);
  }).flat();
}

/** For each lag, the sum of the products of values that are so far apart. @param {Float64Array} values */
function laggedSums(values) {
  return Array.from({ length: LAGS }, (_, lag) => {
    let sum = 0;
    for (let at = lag; at < values.length; at++) sum += values[at] * values[at - lag];
    return sum;
  });
}

/** A band's autocorrelation by lag, with the latest pulses counting most. @param {number[][]} pulses */
function autocorrelation(pulses) {
  const { length } = pulses[0];
  const fade = new Float64Array(length).map((_, at) => Math.exp((at + 1 - length) / (2 * 8 * FRAME_RATE)));
  const overlap = laggedSums(fade);
  return pulses.map((band) => {
    const sums = laggedSums(fade.map((each, at) => each * band[at]));
    const means = sums.map((sum, lag) => sum / (overlap[lag] + 0.2 * overlap[0]));
    return means.map((each) => each / (means[0] + FAINTEST ** 2));
  });
}

/** Near 1 if the half beats are beats too. @param {number[][]} bands @param {number} period */
function evenness(bands, period) {
  const halves = bands.map((band) => atLag(band, period / 2));
  const contrasts = bands.map((band, index) => atLag(band, period) - halves[index]);
  return Math.max(halves[0], Math.max(...halves) - 3 * Math.max(...contrasts));
}

/** How far the music is ahead of this count. @param {number[][]} pulses @param {number} period @param {number} beats */
function phaseError(pulses, period, beats) {
  const weights = pulses.map((band, index) => (index ? 1 : 2) / (deviation(band) + FAINTEST));
  const latestFirst = pulses[0]
    .map((_, at) => weights.reduce((sum, weight, band) => sum + weight * pulses[band][at], 0))
    .reverse();
  const comb = Array.from({ length: Math.floor(period) + 1 }, (_, age) => {
    let sum = 0;
    for (let beat = 0; beat < 16; beat++) sum += between(latestFirst, age + period * beat) * 0.88 ** beat;
    return sum;
  });
  const errors = comb.map((_, age) => (age + 6) / period - beats).map((each) => each - Math.round(each));
  const least = Math.min(...comb);
  const scores = comb.map((each, age) => (each - least) * (1 + 0.15 * Math.cos(2 * Math.PI * errors[age])));
  return errors[indexOfMost(scores)];
}

export class Metre {
  /** @type {number[][]} hops since the last frame */
  #fresh = [];
  /** @type {number[][]} */
  #frames = [];
  #favourite = 0;
  #tempo = 0;
  #beats = 0;
  #pace = LIKELIEST / 60 / FRAME_RATE;

  /** @param {number} hopsASecond */
  constructor(hopsASecond) {
    this.hopsAFrame = hopsASecond / FRAME_RATE;
  }

  /**
   * The tempo, 0 until there is one, and the count of beats.
   * @param {number[]} onsets one hop's, in each band
   * @returns {Point}
   */
  follow(onsets) {
    const tempo = this.#tempo;
    this.#beats += this.#pace / this.hopsAFrame;
    if (this.#fresh.push(onsets) === this.hopsAFrame) {
      this.#frames.push(onsets.map((_, band) => average(this.#fresh.map((hop) => hop[band]))));
      this.#fresh = [];
      if (this.#frames.length % INTERVAL === 0) this.#estimate();
    }
    return [tempo, this.#beats];
  }

  #estimate() {
    this.#pace = (this.#tempo || LIKELIEST) / 60 / FRAME_RATE;
    this.#frames = this.#frames.slice(-12 * FRAME_RATE);
    const bands = this.#frames[0].map((_, band) => this.#frames.map((frame) => frame[band]));
    if (bands.every((band) => deviation(band.slice(-2 * FRAME_RATE)) < FAINTEST)) this.#frames = [];
    if (this.#frames.length < 3 * FRAME_RATE) return;
    const pulses = bands.map(pulsesOf);
    const tempo = this.#chooseTempo(autocorrelation(pulses));
    if (!tempo) return;
    const period = (60 * FRAME_RATE) / tempo;
    const steering = (0.8 * phaseError(pulses, period, this.#beats) * period) / INTERVAL;
    this.#tempo = tempo;
    this.#pace = (1 + Math.min(Math.max(steering, -0.4), 0.4)) / period;
  }

  /** The best tempo for each band's autocorrelation, or 0 if nothing repeats. @param {number[][]} bands */
  #chooseTempo(bands) {
    const repeats = bands[0].map((_, lag) => {
      const each = bands.map((band) => band[lag]);
      return (average(each) + Math.max(...each)) / 2;
    });
    const candidates = TEMPOS.map((tempo) => {
      const repeat = (/** @type {number} */ beats) => atLag(repeats, (beats * 60 * FRAME_RATE) / tempo);
      const multiples = (repeat(1) + repeat(2) + 0.5 * repeat(3) + repeat(4)) / 3.5;
      const fractions = (0.5 * repeat(1 / 2) - 0.25 * repeat(1 / 3) - 0.25 * repeat(2 / 3)) / 3.5;
      let score = (multiples + fractions) * Math.exp(-0.5 * Math.log2(tempo / LIKELIEST) ** 2);
      if (repeat(1) < multiples / 4) score /= 2;
      if (Math.abs(tempo - this.#favourite) < 0.03 * this.#favourite) score *= 1.1;
      return { tempo, multiples, score };
    });
    const { tempo, multiples } = candidates[indexOfMost(candidates.map((each) => each.score))];
    if (multiples < 0.4 / Math.sqrt(this.#frames.length / FRAME_RATE)) return 0;
    const enough = this.#tempo > this.#favourite ? 0.55 : 0.7;
    this.#favourite = tempo;
    return 2 * tempo <= FASTEST && evenness(bands, (60 * FRAME_RATE) / tempo) > enough ? 2 * tempo : tempo;
  }
}
