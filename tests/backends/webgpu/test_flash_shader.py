"""The studio's flash limiter, run with no browser, so that it is also tested on a real adapter."""

import numpy as np
import pytest
import wgpu

from playground.backends.webgpu.device import best_adapter
from playground.web.document import source

pytestmark = pytest.mark.webgpu
ROWS, COLS, FRAME = 45, 70, 1 / 60
KINDS = ["uniform", "uniform", "read-only-storage", "storage", "storage", "storage"]


def limited(frames):
    """Pass grey frames, given in 0..255, through the shader as flashes.js does."""
    device, usage = best_adapter().request_device_sync(), wgpu.BufferUsage
    module = device.create_shader_module(code=source("studio/flashes.wgsl"))
    layout = device.create_bind_group_layout(
        entries=[
            {"binding": index, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": {"type": kind}}
            for index, kind in enumerate(KINDS)
        ]
    )
    shared = device.create_pipeline_layout(bind_group_layouts=[layout])
    stages = {"measure": (6, 6), "decide": (1, 1), "blend": (-(-COLS // 8), -(-ROWS // 8))}
    pipelines = {
        name: device.create_compute_pipeline(layout=shared, compute={"module": module, "entry_point": name})
        for name in stages
    }
    sizes = 32, 16, 4 * ROWS * COLS, 8 * ROWS * COLS, 4 * ROWS * COLS, 4 * (2 + 108 * 13)
    any_use = usage.UNIFORM | usage.STORAGE | usage.COPY_DST | usage.COPY_SRC
    region, clock, pixels, _, result, _ = buffers = [
        device.create_buffer(size=size, usage=any_use) for size in sizes
    ]
    entries = [{"binding": index, "resource": {"buffer": each}} for index, each in enumerate(buffers)]
    group = device.create_bind_group(layout=layout, entries=entries)
    device.queue.write_buffer(region, 0, np.float32([COLS, ROWS, COLS / 2, ROWS / 2, 1]))
    shown = []
    for index, frame in enumerate(frames, 1):
        device.queue.write_buffer(clock, 0, np.float32([index * FRAME, FRAME, 1]))
        device.queue.write_buffer(pixels, 0, np.repeat(np.uint8(frame), 4))
        encoder = device.create_command_encoder()
        work = encoder.begin_compute_pass()
        work.set_bind_group(0, group)
        for name, counts in stages.items():
            work.set_pipeline(pipelines[name])
            work.dispatch_workgroups(*counts)
        work.end()
        device.queue.submit([encoder.finish()])
        shown.append(np.frombuffer(device.queue.read_buffer(result), np.uint8)[::4].reshape(ROWS, COLS))
    return np.array(shown)


@pytest.mark.parametrize("patch", [np.s_[:, :], np.s_[:15, 46:]], ids=["whole", "corner"])
def test_a_strobe_is_slowed_down(patch):
    frames = np.zeros((90, ROWS, COLS))
    frames[(np.s_[:], *patch)] = 255 * (np.arange(90) // 3 % 2)[:, None, None]
    light = (limited(frames)[:, 5, 60] / 255) ** 2
    assert np.ptp(light[:9]) == 1
    assert np.abs(np.diff(light[30:])).max() < 0.012


def test_motion_and_a_single_cut_pass_untouched():
    ramp = np.broadcast_to(np.arange(COLS) * 3, (ROWS, COLS))
    frames = np.array([ramp + index // 2 if index < 40 else 255 - ramp for index in range(80)])
    np.testing.assert_array_equal(limited(frames), frames)
