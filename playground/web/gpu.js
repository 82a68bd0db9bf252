// The WebGPU device, within its guaranteed limits, and the shaders and constants that plans share.

import { asRoots } from "./data.js";

const BROWSERS = "Recent Chrome, Edge and Safari have it, and so does Firefox on Windows and macOS";
const MOST_PIPELINES = 256;

/** @type {Map<string, Promise<GPUComputePipeline>>} by their code, so that they outlast an edit */
const pipelines = new Map();
/** @type {GPURenderPipeline | undefined} the same for every look */
let display;

export async function openDevice() {
  if (!navigator.gpu) {
    const why = isSecureContext
      ? "this browser does not have"
      : "browsers offer only over https or from a file";
    throw new Error(`it needs WebGPU, which ${why}. ${BROWSERS}`);
  }
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter)
    throw new Error(
      `it needs WebGPU, which is turned off here or cannot use this graphics card. ${BROWSERS}`,
    );
  return adapter.requestDevice();
}

/** @template Key, Value @param {Map<Key, Value>} known @param {Key} key @param {() => Value} build */
export function cached(known, key, build) {
  if (!known.has(key)) known.set(key, build());
  return /** @type {Value} */ (known.get(key));
}

export class Gpu {
  /** @type {Map<string, Promise<GPUBuffer>>} */
  #constants = new Map();
  #buffers = 0;

  /** @param {GPUDevice} device @param {Page} page */
  constructor(device, page) {
    this.device = device;
    this.page = page;
    this.zeros = device.createBuffer({ size: 16, usage: GPUBufferUsage.UNIFORM });
  }

  /** Makes a buffer, with a unique label. @param {number} size */
  allocate(size) {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    return this.device.createBuffer({ size, usage, label: String(this.#buffers++) });
  }

  /** @param {number} shader @param {string} entryPoint */
  pipeline(shader, entryPoint) {
    const code = this.page.shaders[shader].map((index) => this.page.pieces[index]).join("\n");
    if (pipelines.size > MOST_PIPELINES) pipelines.clear();
    return cached(pipelines, entryPoint + code, () => {
      const module = this.device.createShaderModule({ code });
      return this.device.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint } });
    });
  }

  /** The pipeline that draws a view's pixels on a canvas. */
  displayPipeline() {
    if (!display) {
      const module = this.device.createShaderModule({ code: this.page.display });
      const fragment = { module, targets: [{ format: navigator.gpu.getPreferredCanvasFormat() }] };
      display = this.device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment });
    }
    return display;
  }

  /** @param {number} index of a packed array @param {boolean} roots whether it holds roots of unity */
  constant(index, roots) {
    return cached(this.#constants, `${roots} ${index}`, async () => {
      const held = await this.page.readArray(index);
      const words = roots ? asRoots(held) : held;
      const buffer = this.allocate(words.byteLength);
      this.device.queue.writeBuffer(buffer, 0, words);
      return buffer;
    });
  }

  /** @param {GPUBuffer} from @param {GPUBuffer} to */
  copy(from, to) {
    const encoder = this.device.createCommandEncoder();
    encoder.copyBufferToBuffer(from, 0, to, 0, to.size);
    this.device.queue.submit([encoder.finish()]);
  }

  /** Reads a buffer, once the work so far is done. @param {GPUBuffer} buffer */
  async read(buffer) {
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    const staging = this.device.createBuffer({ size: buffer.size, usage });
    this.copy(buffer, staging);
    // Firefox looks for finished work only every 100 ms, or when something is submitted.
    const polling = setInterval(() => this.device.queue.submit([]), 1);
    await staging.mapAsync(GPUMapMode.READ).finally(() => clearInterval(polling));
    const values = new Float32Array(staging.getMappedRange().slice(0));
    staging.destroy();
    return values;
  }
}
