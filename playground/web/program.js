// Runs a plan, as playground/backends/executor.py does.

import { cached } from "./gpu.js";
import { evaluate } from "./scalars.js";

/** @import { Store } from "./store.js" */

// The words that the uniforms begin with.
const FAILED = 0;
const STEP = 1;
const SEED = 2;
const EPOCH = 4;
export const EPOCH_STEPS = 3840; // as in playground/core/ir/meanings.py
const BEFORE_BLOCK = 3000; // ms

export class Program {
  /** @type {Map<Pass, GPUComputePipeline>} */
  #pipelines = new Map();
  /** @type {Map<Pass, Map<string, GPUBindGroup>>} */
  #groups = new Map();
  /** @type {Map<Stage, string>} the store's key when each last ran */
  #ran = new Map();
  /** @type {GPUBuffer[]} */
  #checkpoints = [];
  /** @type {Plan["block"]} once it is compiled */
  #block = null;
  #blockDue = performance.now() + BEFORE_BLOCK;

  /** @param {Store} store @param {Plan} plan */
  constructor(store, plan) {
    this.store = store;
    this.gpu = store.gpu;
    this.plan = plan;
    this.borrowed = new Set([...plan.inputs, ...plan.constants, ...plan.roots].map(([place]) => place));
    this.buffers = plan.buffers.map((size, place) =>
      this.borrowed.has(place) ? this.gpu.zeros : this.gpu.allocate(size),
    );
    this.uniforms = this.gpu.allocate(4 * plan.words);
  }

  async load() {
    const { gpu, plan } = this;
    await Promise.all([
      this.#compile(...plan.setup, plan.prologue, plan.main),
      gpu.page.studio || this.#compileBlock(),
    ]);
    for (const [place, index] of plan.constants) this.buffers[place] = await gpu.constant(index, false);
    for (const [place, index] of plan.roots) this.buffers[place] = await gpu.constant(index, true);
    return this;
  }

  /** @param {Stage[]} stages */
  #compile(...stages) {
    const passes = stages.flatMap((stage) => stage.passes);
    return Promise.all(
      passes.map(async (pass) => this.#pipelines.set(pass, await this.gpu.pipeline(pass[0], pass[1]))),
    );
  }

  /** A block of steps gives the same bits, and is slow to compile. So the studio does without while it is edited. */
  async #compileBlock() {
    this.#blockDue = Number.POSITIVE_INFINITY;
    if (this.plan.block) await this.#compile(this.plan.block[1]);
    this.#block = this.plan.block;
  }

  release() {
    const own = this.buffers.filter((_, place) => !this.borrowed.has(place));
    for (const buffer of [...own, ...this.#checkpoints, this.uniforms]) buffer.destroy();
  }

  /** The results last until the next run. */
  run() {
    this.#bind();
    this.#launch(this.plan.main);
    return this.plan.outputs.map((place) => this.buffers[place]);
  }

  /** Waits for the work, and gives the index of its first guarded result that was not finite, or -1. */
  async firstFailure() {
    const flag = new Uint32Array((await this.gpu.read(this.uniforms)).buffer)[FAILED];
    return flag ? (this.plan.fields.length || this.plan.outputs.length) - flag : -1;
  }

  /** Stops short of a step that leaves a field not finite, and gives that field's array. @param {number} count */
  async advance(count) {
    const end = this.store.step + count;
    if (performance.now() > this.#blockDue) this.#compileBlock();
    for (let most = 64; this.store.step < end; ) {
      const batch = Math.min(most, end - this.store.step);
      const failed = await this.#attempt(batch);
      if (failed < 0) continue;
      if (batch === 1) return this.plan.fields[failed];
      most = batch >> 1; // the flag says only that some step failed, so close in on it by halves
    }
    return null;
  }

  /** Takes all of these steps, or none. @param {number} count */
  async #attempt(count) {
    const { gpu, plan, store, buffers } = this;
    this.#bind();
    const places = new Map(plan.inputs.map(([place, name]) => [name, place]));
    const field = (/** @type {string} */ name) => buffers[places.get(name) ?? -1];
    for (const [index, name] of plan.fields.entries()) {
      this.#checkpoints[index] ??= gpu.allocate(field(name).size);
      gpu.copy(field(name), this.#checkpoints[index]);
    }
    for (let ahead = 0; ahead < count; ) {
      const [steps, stage] = this.#block && ahead + this.#block[0] <= count ? this.#block : [1, plan.main];
      gpu.device.queue.writeBuffer(this.uniforms, 4 * STEP, Uint32Array.of(store.step + ahead));
      this.#launch(stage);
      ahead += steps;
      for (const [first, second] of plan.swaps)
        [buffers[first], buffers[second]] = [buffers[second], buffers[first]];
    }
    for (const name of plan.fields) {
      store.arrays.set(name, field(name));
      store.changed(name);
    }
    this.#ran.set(plan.prologue, store.key(plan.prologue)); // the last step has done its work
    const failed = await this.firstFailure();
    if (failed < 0) store.step += count;
    else for (const [index, name] of plan.fields.entries()) store.write(name, this.#checkpoints[index]);
    return failed;
  }

  /** Brings whatever is made from the parameters and arrays up to date, and clears the flag. */
  #bind() {
    const { gpu, plan, store } = this;
    for (const [place, name] of plan.inputs) this.buffers[place] = store.array(name, plan.buffers[place]);
    const numbers = new Float32Array(plan.words);
    const header = new Uint32Array(numbers.buffer);
    const epoch = store.step - (store.step % EPOCH_STEPS);
    store.numbers.set("epoch of the clock", epoch);
    header[STEP] = store.step;
    header[EPOCH] = epoch;
    header.set(gpu.page.seed, SEED);
    const values = evaluate(plan.scalars, store.numbers);
    for (const [word, scalar] of plan.uniforms) {
      numbers[word] = values[scalar];
      if (plan.scalars[scalar][2] === 2) numbers[word + 1] = values[scalar] - numbers[word];
    }
    gpu.device.queue.writeBuffer(this.uniforms, 0, numbers);
    for (const stage of [...plan.setup, plan.prologue]) {
      const key = store.key(stage);
      if (this.#ran.get(stage) !== key) this.#launch(stage);
      this.#ran.set(stage, key);
    }
  }

  /** @param {Stage} stage */
  #launch({ passes }) {
    if (!passes.length) return;
    const encoder = this.gpu.device.createCommandEncoder();
    const compute = encoder.beginComputePass();
    for (const pass of passes) {
      const pipeline = /** @type {GPUComputePipeline} */ (this.#pipelines.get(pass));
      compute.setPipeline(pipeline);
      compute.setBindGroup(0, this.#group(pass, pipeline));
      compute.dispatchWorkgroups(...pass[2]);
    }
    compute.end();
    this.gpu.device.queue.submit([encoder.finish()]);
  }

  /** @param {Pass} pass @param {GPUComputePipeline} pipeline */
  #group(pass, pipeline) {
    const special = { uniforms: this.uniforms, ahead: this.gpu.zeros };
    const bound = pass[3].map((each) => (typeof each === "number" ? this.buffers[each] : special[each]));
    const known = cached(this.#groups, pass, () => new Map());
    return cached(known, String(bound.map(({ label }) => label)), () => {
      const entries = bound.map((buffer, binding) => ({ binding, resource: { buffer } }));
      return this.gpu.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
    });
  }
}
