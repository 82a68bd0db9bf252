// Runs flashes.wgsl between a view and its canvas. No link can turn it off.

import code from "./flashes.wgsl";

/** @import { Gpu } from "../gpu.js" */

const LONGEST_FRAME = 0.1; // seconds: a stall is no licence for a jump
const STATE_BYTES = 4 * (2 + 108 * 13);

/** Compiles what all the limiters share. @param {GPUDevice} device */
export async function compileLimiter(device) {
  const module = device.createShaderModule({ code });
  const types = /** @type {const} */ ([
    "uniform",
    "uniform",
    "read-only-storage",
    "storage",
    "storage",
    "storage",
  ]);
  const layout = device.createBindGroupLayout({
    entries: types.map((type, binding) => ({
      binding,
      visibility: GPUShaderStage.COMPUTE,
      buffer: { type },
    })),
  });
  const shared = device.createPipelineLayout({ bindGroupLayouts: [layout] });
  const pipelines = await Promise.all(
    ["measure", "decide", "blend"].map((entryPoint) =>
      device.createComputePipelineAsync({ layout: shared, compute: { module, entryPoint } }),
    ),
  );
  const clock = device.createBuffer({ size: 16, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
  return { layout, pipelines, clock };
}

/** Slows one pane's picture down while it flashes. */
export class FlashLimiter {
  #began = performance.now();
  #last = 0; // seconds from then to the last picture
  /** @type {GPUBuffer[] | undefined} made when the pane is first shown */
  #buffers;

  /** @param {Gpu} gpu @param {Awaited<ReturnType<typeof compileLimiter>>} compiled */
  constructor(gpu, compiled) {
    this.gpu = gpu;
    this.compiled = compiled;
  }

  /** The picture that was last shown, the one to show, and the swings that have been seen. */
  get #own() {
    const [rows, cols] = this.gpu.page.picture;
    this.#buffers ??= [8 * rows * cols, 4 * rows * cols, STATE_BYTES].map((size) => this.gpu.allocate(size));
    return this.#buffers;
  }

  /** Takes over what the last look's limiter has seen, or a run of edits would let flashes through. @param {FlashLimiter} before */
  carryOn(before) {
    [this.#began, this.#last] = [before.#began, before.#last];
    for (const [index, buffer] of before.#buffers?.entries() ?? [])
      if (buffer.size === this.#own[index].size) this.gpu.copy(buffer, this.#own[index]);
  }

  /** Gives the pixels to show in place of a view's. @param {GPUBuffer} pixels @param {GPUBuffer} region @param {boolean} moving */
  limit(pixels, region, moving) {
    const { device, page } = this.gpu;
    const { layout, pipelines, clock } = this.compiled;
    const now = (performance.now() - this.#began) / 1000;
    const seconds = Math.min(now - this.#last, LONGEST_FRAME);
    this.#last = now;
    device.queue.writeBuffer(clock, 0, Float32Array.of(now, seconds, Number(moving)));
    const entries = [region, clock, pixels, ...this.#own].map((buffer, binding) => ({
      binding,
      resource: { buffer },
    }));
    const groups = [[6, 6], [1, 1], page.picture.toReversed().map((cells) => Math.ceil(cells / 8))];
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
    for (const [index, pipeline] of pipelines.entries()) {
      pass.setPipeline(pipeline);
      pass.dispatchWorkgroups(groups[index][0], groups[index][1]);
    }
    pass.end();
    device.queue.submit([encoder.finish()]);
    return this.#own[1];
  }
}
