// Draws a line's plots, as playground/engine/plotting.py does. Each view's history is a ring of rows on the card.

/** @import { Simulation } from "./simulation.js" */

export class Plots {
  /** @type {number | null} the number of the first row that was kept */
  #first = null;

  /** @param {Simulation} sim @param {Line} line */
  constructor(sim, line) {
    this.sim = sim;
    this.line = line;
  }

  forget() {
    this.#first = null;
  }

  /** The number of the row that the present is in. */
  get #row() {
    return Math.ceil(this.sim.store.step / this.line.stride);
  }

  /** Keeps a row if one is due, and gives how many of `count` steps to take before the next. @param {number} count */
  async beforeSteps(count) {
    const { stride, rows } = this.line;
    if (count > stride * rows) {
      this.forget();
      return count - stride * rows;
    }
    const past = this.sim.store.step % stride;
    if (!past) {
      for (const { plot } of this.sim.variant.views) if (plot) await this.#keep(plot);
      this.#first ??= this.#row;
    }
    return Math.min(count, stride - past);
  }

  /** Writes the present into a plot's history. @param {Plot} plot */
  async #keep({ levels, histories }) {
    if (levels === null) return;
    const { gpu, store, page } = this.sim;
    const bytes = 4 * page.grid[1];
    const results = await this.sim.run(levels);
    const encoder = gpu.device.createCommandEncoder();
    for (const [index, name] of histories.entries()) {
      const ring = store.array(name, bytes * this.line.rows);
      encoder.copyBufferToBuffer(results[index], 0, ring, bytes * (this.#row % this.line.rows), bytes);
      store.changed(name);
    }
    gpu.device.queue.submit([encoder.finish()]);
  }

  /** Fills in all that a plot's picture reads. @param {Plot} plot */
  async prepare(plot) {
    const { store } = this.sim;
    const { stride, rows } = this.line;
    const points = await this.sim.run(plot.points);
    for (const [index, name] of plot.curves.entries()) store.write(name, points[index]);
    await this.#keep(plot);
    store.numbers.set("plot head", this.#row % rows);
    store.numbers.set("plot lag", (store.step % stride || stride) / stride);
    store.numbers.set("plot filled", Math.min(this.#row - (this.#first ?? this.#row), rows - 1));
  }
}
