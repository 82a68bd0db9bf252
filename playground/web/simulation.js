// The running loop: its fields, and the variant of its plans that the choices pick. One call at a time.

import { cached } from "./gpu.js";
import { Plots } from "./plots.js";
import { EPOCH_STEPS, Program } from "./program.js";
import { Store } from "./store.js";

/** @import { Gpu } from "./gpu.js" */
/** @import { Settings } from "./settings.js" */

/** Fields of one form have the same arrays. @param {Field} field */
export function form(field) {
  return String([field.channels, field.complex]);
}

export class Simulation {
  /** @type {Map<number, Promise<Program>>} */
  #programs = new Map();
  /** @type {Float32Array<ArrayBuffer>[] | null} a reader's photo as the channels that `page.photoField` starts from */
  photo = null;

  /** @param {Gpu} gpu @param {Page} page @param {Settings} settings */
  constructor(gpu, page, settings) {
    this.gpu = gpu;
    this.page = page;
    this.settings = settings;
    this.store = new Store(gpu, page);
    this.plots = page.line && new Plots(this, page.line);
    this.variant = this.#chosen(page.photo) ?? Object.values(page.variants)[0];
    this.#readSliders();
  }

  /**
   * Loads the arrays of the exported step. A field that the page does not hold is at its start.
   * @param {string[]} given the arrays that have their values already
   */
  async load(given = []) {
    const held = Object.keys(this.page.arrays).filter((name) => !given.includes(name));
    await this.loadArrays(held);
    await this.#start(
      this.variant.fields.filter(({ channels }) => ![...held, ...given].includes(channels[0])),
    );
  }

  /** Loads these arrays as they were exported, if the page holds them. @param {string[]} names */
  async loadArrays(names) {
    const held = Object.entries(this.page.arrays).filter(([name]) => names.includes(name));
    for (const [name, index] of held) this.store.write(name, await this.page.readArray(index));
  }

  /** Takes up the settings. A field that changes its form, as for a photo, starts again. @param {boolean} hasPicture */
  async follow(hasPicture) {
    this.#readSliders();
    const [old, variant] = [this.variant, this.#chosen(hasPicture) ?? this.variant];
    if (variant === old) return;
    this.variant = variant;
    const plans = [
      variant.loop,
      ...variant.views.flatMap((view) => [view.plan, view.figures, view.plot?.points, view.plot?.levels]),
    ];
    for (const [index, program] of this.#programs) {
      if (!plans.includes(index) && this.#programs.delete(index)) (await program).release();
    }
    await this.#start(variant.fields.filter((field, index) => form(field) !== form(old.fields[index])));
  }

  /** The studio holds only one variant, and compiles another when it is wanted. @param {boolean} hasPicture */
  #chosen(hasPicture) {
    const options = this.page.choices.map((name) => this.settings.number(name));
    return this.page.variants[String([Number(hasPicture && this.page.camera.length > 0), ...options])];
  }

  #readSliders() {
    for (const [name, value] of this.settings.values) {
      if (!Array.isArray(value)) this.store.numbers.set(name, value);
      else for (const [index, part] of value.entries()) this.store.numbers.set(`${name}[${index}]`, part);
    }
  }

  /** @param {Record<string, number>} values */
  signal(values) {
    for (const [name, value] of Object.entries(values)) this.store.numbers.set(`signal ${name}`, value);
  }

  /** @param {number} index */
  program(index) {
    return cached(this.#programs, index, () => new Program(this.store, this.page.plans[index]).load());
  }

  /** @param {number} index of a plan */
  async run(index) {
    return (await this.program(index)).run();
  }

  /** Draws a view. Its pixels are the first result. @param {View} view */
  async draw({ plan, plot }) {
    if (plot) await this.plots?.prepare(plot);
    return this.run(plan);
  }

  /** @param {number} count */
  async advance(count) {
    for (let left = count; left > 0; ) {
      const steps = this.plots ? await this.plots.beforeSteps(left) : left;
      await this.#advance(steps);
      left -= steps;
    }
  }

  /** @param {number} count */
  async #advance(count) {
    const { loop, fields } = this.variant;
    if (loop === null) {
      this.store.step += count;
      return;
    }
    const room = EPOCH_STEPS - (this.store.step % EPOCH_STEPS); // steps of one epoch share their uniforms
    if (count > room) {
      await this.#advance(room);
      await this.#advance(count - room);
      return;
    }
    const failed = await (await this.program(loop)).advance(count);
    const field = fields.find(({ channels }) => failed !== null && channels.includes(failed));
    if (!field) return;
    throw new RangeError(
      `Paused: step ${this.store.step + 1} would make ${field.name} NaN or infinite. Take the last change back and play on, or reset.`,
    );
  }

  /** Goes back to the moment that was saved. A reader's photo stays. */
  async goBack() {
    this.store.step = this.page.step;
    this.plots?.forget();
    const saved = this.#chosen(this.page.photo) ?? this.variant;
    const alike = (/** @type {Field} */ field, /** @type {number} */ index) =>
      form(field) === form(saved.fields[index]);
    const unlike = this.variant.fields.filter((field, index) => !alike(field, index));
    await this.load([...this.page.camera, ...unlike.flatMap(({ channels }) => channels)]);
    await this.#start(unlike);
  }

  async reset() {
    this.store.step = 0;
    this.plots?.forget();
    await this.#start(this.variant.fields);
  }

  /** Starts fields, in order, as a start may read those before it. @param {Field[]} fields */
  async #start(fields) {
    await Promise.all(fields.map(({ start }) => this.program(start)));
    const spoilt = [];
    for (const field of fields) {
      const photo = (field.name === this.page.photoField && this.photo) || this.page.starts?.get(field.name);
      if (photo)
        for (const [channel, name] of field.channels.entries()) this.store.write(name, photo[channel]);
      else if (!(await this.#assign(field, field.start))) spoilt.push(field.name);
    }
    if (spoilt.length)
      throw new RangeError(`Paused: with these settings, ${spoilt[0]} is NaN or infinite at its start.`);
  }

  /** Gives a field a plan's results, if they are finite, and says whether they were. @param {Field} field @param {number} index */
  async #assign(field, index) {
    const program = await this.program(index);
    const results = program.run();
    if ((await program.firstFailure()) >= 0) return false;
    for (const [channel, name] of field.channels.entries()) this.store.write(name, results[channel]);
    return true;
  }

  /**
   * Paints a line, with the parameters of playground/core/transforms/painting.py.
   * @param {string | null} name @param {Point} from @param {Point} to @param {number} radius
   * @param {number} level in the field's range; on a line, the points' heights stand for it @param {number[]} colour
   */
  async paint(name, [col, row], to, radius, level, colour) {
    const field = this.#field(name);
    const [low, high] = field.range;
    const values = field.channels.map((_, index) => [
      `value ${index}`,
      this.plots ? 0 : low + level * (field.colour ? colour[index] : 1) * (high - low),
    ]);
    const line = Object.entries({ col, row, across: to[0] - col, down: to[1] - row, radius });
    for (const [key, value] of [...line, ...values]) this.store.numbers.set(`brush ${key}`, Number(value));
    if (!(await this.#assign(field, field.brush)))
      throw new RangeError("The brush needs a finite level and radius.");
  }

  /** @param {string | null} name */
  #field(name) {
    const field = this.variant.fields.find((each) => each.name === name);
    if (!field) throw new RangeError(`there is no field named “${name}”`);
    return field;
  }

  /** Reads a field as (rows, cols, channels), with a complex number as two. @param {string} name */
  async read(name) {
    const { channels, complex } = this.#field(name);
    const parts = complex ? 2 : 1;
    const cells = this.page.grid[0] * this.page.grid[1];
    const values = new Float32Array(cells * channels.length * parts);
    for (const [channel, array] of channels.entries()) {
      const plane = await this.gpu.read(this.store.array(array, 4 * cells * parts));
      for (let at = 0; at < plane.length; at++) {
        values[(at - (at % parts)) * channels.length + channel * parts + (at % parts)] = plane[at];
      }
    }
    return values;
  }
}
