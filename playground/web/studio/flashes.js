// Runs flashes.wgsl between a view and its canvas. No link can turn it off.

import code from "./flashes.wgsl";

/** @import { Gpu } from "../gpu.js" */

const LONGEST_FRAME = 0.1; // seconds: a stall is no licence for a jump
const STATE_BYTES = 4 * (2 + 108 * 13);

/** Compiles the limiter, and gives a function that makes a `Pane.limit`. @param {GPUDevice} device */
export async function flashLimiters(device) {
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

  return (/** @type {Gpu} */ gpu) => {
    const [rows, cols] = gpu.page.picture;
    const groups = [
      [6, 6],
      [1, 1],
      [Math.ceil(cols / 8), Math.ceil(rows / 8)],
    ];
    const began = performance.now();
    let last = 0;
    /** @type {GPUBuffer[] | undefined} made when the pane is first shown */
    let own;
    /** @param {GPUBuffer} pixels @param {GPUBuffer} region @param {boolean} moving */
    return (pixels, region, moving) => {
      own ??= [8 * rows * cols, 4 * rows * cols, STATE_BYTES].map((size) => gpu.allocate(size));
      const now = (performance.now() - began) / 1000;
      device.queue.writeBuffer(
        clock,
        0,
        Float32Array.of(now, Math.min(now - last, LONGEST_FRAME), Number(moving)),
      );
      last = now;
      const entries = [region, clock, pixels, ...own].map((buffer, binding) => ({
        binding,
        resource: { buffer },
      }));
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
      for (const [index, pipeline] of pipelines.entries()) {
        pass.setPipeline(pipeline);
        pass.dispatchWorkgroups(groups[index][0], groups[index][1]);
      }
      pass.end();
      device.queue.submit([encoder.finish()]);
      return own[1];
    };
  };
}
