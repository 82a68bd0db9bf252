// Lays the panes out: the chosen view large, and the others beside or beneath it.

import { byId, make } from "./dom.js";
import { Pane } from "./pane.js";

/** @import { Settings } from "./settings.js" */
/** @import { Simulation } from "./simulation.js" */

const GAP = 8;
const MOST_PANES = 4;
const BETWEEN_READINGS = 200; // ms

/**
 * Boxes for pictures of one shape, with the lesser ones in a column on the right.
 * @param {number} count @param {number} aspect @param {number} width @param {number} height
 */
function beside(count, aspect, width, height) {
  const others = count - 1;
  const gaps = others && GAP - (aspect * GAP * (others - 1)) / others;
  const tall = Math.min(height, (width - gaps) / (aspect * (1 + (others && 1 / others))));
  const small = others && (tall - GAP * (others - 1)) / others;
  const left = (width - aspect * (tall + small) - (others && GAP)) / 2;
  const top = (height - tall) / 2;
  const lesser = (/** @type {number} */ index) => [
    left + aspect * tall + GAP,
    top + index * (small + GAP),
    aspect * small,
    small,
  ];
  return [[left, top, aspect * tall, tall], ...Array.from({ length: others }, (_, index) => lesser(index))];
}

export class Panes {
  /** @type {Pane[]} */
  shown = [];
  #annotated = 0;
  #layout = "";

  /** @param {Simulation} sim @param {Settings} settings */
  constructor(sim, settings) {
    this.sim = sim;
    this.settings = settings;
    this.all = sim.variant.views.map((_, index) => new Pane(sim, index));
    this.tabs = this.all.map(({ view, index }) =>
      make("button", { onclick: () => settings.set("page.view", index) }, view.name),
    );
    byId("stage").prepend(...this.all.map((pane) => pane.element));
    byId("views").replaceChildren(...this.tabs);
    for (const { element, view, index } of this.all) {
      if (view.field === null) element.onpointerup = () => settings.set("page.view", index);
    }
  }

  /** Places the panes, and says whether they must be drawn again. */
  arrange() {
    const { classList, style } = document.body;
    const main = this.all[this.settings.number("page.view")];
    const overview = this.settings.number("page.overview") === 1;
    const others = overview && !classList.contains("alone") ? this.all.filter((pane) => pane !== main) : [];
    this.shown = [main, ...others].slice(0, MOST_PANES);
    for (const pane of this.all) {
      pane.element.hidden = !this.shown.includes(pane);
      this.tabs[pane.index].ariaPressed = String(pane === main);
    }
    byId("layout").ariaPressed = String(overview);
    classList.toggle("single", !others.length);

    const count = this.shown.length;
    const aspect = this.sim.page.picture[1] / this.sim.page.picture[0];
    const spread = 1 + (others.length && 1 / (count - 1));
    style.setProperty("--aspect", String(aspect < 1.5 ? aspect * spread : aspect / spread));
    const { clientWidth: width, clientHeight: height } = byId("stage");
    const across = beside(count, aspect, width, height);
    const down = beside(count, 1 / aspect, height, width).map(([top, left, tall, wide]) => [
      left,
      top,
      wide,
      tall,
    ]);
    const boxes = across[0][2] >= down[0][2] ? across : down;
    style.setProperty("--pictures", `${width - 2 * boxes[0][0]}px`);
    for (const [index, pane] of this.shown.entries())
      pane.place(boxes[index].map((each) => Math.max(0, Math.round(each))));
    const before = this.#layout;
    this.#layout = String([devicePixelRatio, this.shown.map(({ index, size }) => [index, size])]);
    return this.#layout !== before;
  }

  /** Draws the panes. While `moving`, the legends are updated only now and then. @param {boolean} moving */
  async draw(moving) {
    const due = !moving || performance.now() - this.#annotated > BETWEEN_READINGS;
    if (due) this.#annotated = performance.now();
    await Promise.all(
      this.shown.map(async (pane) => {
        const results = await pane.draw(moving);
        if (due && (await pane.annotate(results))) await pane.draw(moving);
      }),
    );
  }

  /** The views that are shown, side by side, as a PNG. */
  async picture() {
    await this.draw(false); // which brings each zoom up to date
    const [rows, cols] = this.sim.page.picture;
    const panes = this.shown;
    const sheet = new OffscreenCanvas(panes.length * cols, rows).getContext("2d");
    for (const [index, pane] of panes.entries()) if (sheet) await pane.print(sheet, index * cols);
    const png = await sheet?.canvas.convertToBlob().catch(() => null);
    if (!png) throw new RangeError(`This browser cannot save a picture of ${panes.length * cols}×${rows}.`);
    return png;
  }
}
