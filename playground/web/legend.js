// Writes a view's name, notes, axes and colour bar over its picture. The bar's marks come as data. The ticks
// depend on the pane's size and zoom, so they are chosen here, as `ticks` in analysis/marks.py does.

import { clamp, figure, make } from "./dom.js";

/** @param {Scale} scale @param {number} share */
function valueAt([start, end, log], share) {
  return log ? start * (end / start) ** share : start + share * (end - start);
}

/** @param {Scale} scale @param {number} value */
function shareOf([start, end, log], value) {
  return log ? Math.log(value / start) / Math.log(end / start) : (value - start) / (end - start);
}

/** Round values along a scale, about `room` of them at most. @param {Scale} scale @param {number} room */
export function ticks(scale, room) {
  const [low, high] = [valueAt(scale, 0), valueAt(scale, 1)].sort((a, b) => a - b);
  room = clamp(room, 1, 40);
  if (scale[2] && high > 10 * low) {
    const found = [];
    const digits = 3 * Math.log10(high / low) <= room ? [1, 2, 5] : [1];
    for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power++) {
      found.push(...digits.map((digit) => digit * 10 ** power));
    }
    const every = Math.ceil(Math.log10(high / low) / room);
    return found.filter((value) => low <= value && value <= high).filter((_, index) => index % every === 0);
  }
  const least = (high - low) / room;
  const steps = [1, 2, 2.5, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least)));
  const step = steps.find((each) => each >= least && each !== 2.5) ?? least;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** @param {string} words @param {string} className @param {Partial<CSSStyleDeclaration>} style */
function mark(words, className, style = {}) {
  const element = make("span", { className }, words);
  Object.assign(element.style, style);
  return element;
}

/** The notes that apply. @param {View} view @param {number[]} figures @param {number | null} zoom */
export function noteLines(view, figures, zoom) {
  /** @param {Note["parts"][0]} part */
  const words = (part) => {
    if (typeof part === "string") return part;
    const value = figures[part.figure];
    return (
      part.options[value] ??
      (Math.abs(value) >= 100 ? Math.round(value).toLocaleString("en") : figure(value, 3))
    );
  };
  const known = view.figures === null || figures.length > 0;
  const notes = view.notes.filter(({ when }) => known && (when === null || figures[when]));
  const lines = notes.map(({ parts }) => parts.map(words).join(""));
  if (zoom) lines.splice(0, 1, [`zoom ${figure(zoom)}×`, ...lines.slice(0, 1)].join(" · "));
  return lines;
}

/**
 * @param {View} view
 * @param {string[]} lines
 * @param {Point} size of the pane, in CSS pixels
 * @param {Point} grid
 * @param {number} zoom about the centre cell
 * @param {number} stretch of the axes, but not of a curve's height
 */
export function legendMarks(view, lines, size, grid, zoom, stretch = 1) {
  const name = mark(view.name, "name");
  const marks = [make("div", { className: "words" }, name, ...lines.map((line) => mark(line, "")))];
  const scales = make("div", { ariaHidden: "true" });
  const [across, down, unit] = view.axes ?? [];
  [across, down].forEach((whole, axis) => {
    if (!whole) return;
    const factor = (axis && view.plot ? 1 : stretch) / zoom;
    /** @type {Scale} */
    const scale = [whole[0] * factor, whole[1] * factor, whole[2]];
    const cells = grid[1 - axis];
    const offset = zoom === 1 ? (Math.floor(cells / 2) + 0.5) / cells - 0.5 : 0; // of the centre cell
    const [before, after] = axis ? [44 + 18 * lines.length, 28] : [16, 16];
    for (const value of ticks(scale, size[axis] / 64)) {
      const at = (shareOf(scale, value) + offset) * size[axis];
      if (at < before || at > size[axis] - after) continue;
      scales.append(mark(figure(value), axis ? "y" : "x", axis ? { top: `${at}px` } : { left: `${at}px` }));
    }
  });
  if (unit) scales.append(mark(unit, "unit"));
  if (view.bar) {
    const labels = view.bar.marks.map(([share, value]) =>
      mark(figure(value), "", { bottom: `${100 * share}%` }),
    );
    const strip = make("div", { className: "scale" }, mark(view.bar.unit, "unit"), ...labels);
    strip.style.background = `linear-gradient(to top, ${view.bar.colours})`;
    if (view.plot?.levels) strip.style.top = "55%"; // over a line's history: beside its curve, it would pass for an axis
    scales.append(strip);
  }
  return [...marks, scales];
}
