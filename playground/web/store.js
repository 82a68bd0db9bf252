// What plans read: the named arrays, the parameters' numbers and the step count.

import { cached } from "./gpu.js";

/** @import { Gpu } from "./gpu.js" */

export class Store {
  /** @type {Map<string, GPUBuffer>} */
  arrays = new Map();
  /** @type {Map<string, number>} each goes up when its array changes */
  #versions = new Map();

  /** @param {Gpu} gpu @param {Page} page */
  constructor(gpu, page) {
    this.gpu = gpu;
    this.numbers = new Map(Object.entries(page.numbers));
    this.step = page.step;
  }

  /** The buffer of this name. A new one holds zeros. @param {string} name @param {number} size */
  array(name, size) {
    if (this.arrays.get(name)?.size !== size) this.arrays.delete(name);
    return cached(this.arrays, name, () => this.gpu.allocate(size));
  }

  /** @param {string} name @param {GPUBuffer | Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer>} values */
  write(name, values) {
    if (values instanceof GPUBuffer) this.gpu.copy(values, this.array(name, values.size));
    else this.gpu.device.queue.writeBuffer(this.array(name, values.byteLength), 0, values);
    this.changed(name);
  }

  /** @param {string} name */
  changed(name) {
    this.#versions.set(name, (this.#versions.get(name) ?? 0) + 1);
  }

  /** A key that changes whenever a stage must run again. @param {Stage} stage */
  key({ params, arrays }) {
    return String([
      params.map((name) => this.numbers.get(name)),
      arrays.map((name) => this.#versions.get(name)),
    ]);
  }
}
