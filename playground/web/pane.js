// One view on its canvas, with its legend.

import { forTouch, make } from "./dom.js";
import { legendMarks, noteLines } from "./legend.js";

/** @import { Simulation } from "./simulation.js" */
/** @import { FlashLimiter } from "./studio/flashes.js" */

const MOST_PIXELS = 2560 * 1440; // past this the browser enlarges the canvas, which costs nothing
const ZOOMS = [1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];

/** The frequency within which nearly all the light of a centred spectrum lies. @param {Float32Array} light */
function reach(light) {
  const centre = light.length >> 1;
  const wanted = 0.96 * light.reduce((sum, each) => sum + each);
  let bins = 1;
  for (let within = light[centre]; within < wanted && bins <= centre; bins++) {
    within += light[centre - bins] + (light[centre + bins] ?? 0);
  }
  return bins / light.length;
}

export class Pane {
  /** @type {Point} */
  size = [0, 0];
  #zoom = 1;
  #written = "";
  /** @type {FlashLimiter | undefined} only the studio has one */
  limiter;

  /** @param {Simulation} sim @param {number} index among the views */
  constructor(sim, index) {
    this.sim = sim;
    this.index = index;
    this.display = sim.gpu.displayPipeline();
    this.canvas = make("canvas", { role: "img", ariaLabel: `The view ${this.view.name}` });
    this.legend = make("div", { className: "legend" });
    this.element = make("div", { className: "pane" }, this.canvas, this.legend);
    const { device } = sim.gpu;
    this.context = /** @type {GPUCanvasContext} */ (this.canvas.getContext("webgpu"));
    this.context.configure({ device, format: navigator.gpu.getPreferredCanvasFormat() });
    this.region = device.createBuffer({ size: 32, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
  }

  get view() {
    return this.sim.variant.views[this.index];
  }

  /** The point of the view that is in the middle of the pane, across and down, in cells. */
  get #centre() {
    return this.sim.page.picture
      .toReversed()
      .map((cells) => (this.#zoom === 1 ? cells / 2 : (cells >> 1) + 0.5));
  }

  /** Moves the pane to a box, in CSS pixels. @param {number[]} box */
  place([left, top, width, height]) {
    this.size = [width, height];
    Object.assign(this.element.style, {
      left: `${left}px`,
      top: `${top}px`,
      width: `${width}px`,
      height: `${height}px`,
    });
  }

  /** Draws the view on its canvas, and gives the buffers that will hold its results. @param {boolean} moving */
  async draw(moving) {
    const { canvas, sim } = this;
    const { device } = sim.gpu;
    const [rows, cols] = sim.page.picture;
    const results = await sim.draw(this.view);
    const sharp = Math.min((this.size[0] * devicePixelRatio) / cols, Math.sqrt(MOST_PIXELS / rows / cols));
    const most = device.limits.maxTextureDimension2D / Math.max(rows, cols);
    const [height, width] = [rows, cols].map((cells) =>
      Math.ceil(cells * Math.min(Math.max(1, sharp), most)),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    device.queue.writeBuffer(this.region, 0, new Float32Array([cols, rows, ...this.#centre, this.#zoom]));
    const pixels = this.limiter?.limit(results[0], this.region, moving) ?? results[0];
    const entries = [this.region, pixels].map((buffer, binding) => ({ binding, resource: { buffer } }));
    const encoder = device.createCommandEncoder();
    const view = this.context.getCurrentTexture().createView();
    const pass = encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: "clear", storeOp: "store" }] });
    pass.setPipeline(this.display);
    pass.setBindGroup(0, device.createBindGroup({ layout: this.display.getBindGroupLayout(0), entries }));
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
    return results;
  }

  /** Reads what the legend needs from the loop, and says whether the zoom has moved. @param {GPUBuffer[]} results */
  async annotate(results) {
    const { sim, view } = this;
    const before = this.#zoom;
    const read = (/** @type {GPUBuffer[]} */ buffers) =>
      Promise.all(buffers.map((each) => sim.gpu.read(each)));
    if (view.live) this.#fit(await read(results.slice(1)));
    const values = view.figures === null ? [] : await read(await sim.run(view.figures));
    const lines = noteLines(
      view,
      values.map(([first]) => first),
      view.live ? this.#zoom : view.zoom,
    ).map(forTouch);
    const stretch = view.stretch === undefined ? 1 : values[view.stretch][0];
    const written = JSON.stringify([lines, this.size, view.bar, stretch]);
    if (written !== this.#written) {
      this.legend.replaceChildren(...legendMarks(view, lines, this.size, sim.page.grid, this.#zoom, stretch));
      this.#written = written;
    }
    return this.#zoom !== before;
  }

  /** Fits the zoom to the light, unless the present one still serves. @param {Float32Array[]} light */
  #fit(light) {
    if (!light[0].some(Boolean)) return;
    const best = Math.min(0.4 / Math.max(...light.map(reach)), Math.min(...this.sim.page.grid) / 32);
    if (best < 0.8 * this.#zoom || best > 1.9 * this.#zoom)
      this.#zoom = ZOOMS.findLast((zoom) => zoom <= best) ?? 1;
  }

  /**
   * Draws what the pane shows, zoomed as it is, at the size of its picture.
   * @param {OffscreenCanvasRenderingContext2D} sheet @param {number} left
   */
  async print(sheet, left) {
    const [rows, cols] = this.sim.page.picture;
    const [pixels] = await this.sim.draw(this.view);
    const bytes = new Uint8ClampedArray((await this.sim.gpu.read(pixels)).buffer, 0, 4 * rows * cols);
    const whole = await createImageBitmap(new ImageData(bytes, cols));
    const [[x, y], width, height] = [this.#centre, cols / this.#zoom, rows / this.#zoom];
    sheet.imageSmoothingQuality = this.#zoom === 1 ? "low" : "high";
    sheet.drawImage(whole, x - width / 2, y - height / 2, width, height, left, 0, cols, rows);
    whole.close();
  }
}
