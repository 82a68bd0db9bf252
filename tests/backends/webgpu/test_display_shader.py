"""The shader that draws a page's picture, run with no browser, so that a real adapter can test it too."""

import numpy as np
import pytest
import wgpu

from playground.backends.webgpu.device import best_adapter
from playground.web.document import source

pytestmark = pytest.mark.webgpu
HEIGHT, WIDTH = 40, 64


def drawn(pixels, centre, zoom):
    """Draw RGBA pixels on a canvas, as pane.js does."""
    device, usage = best_adapter().request_device_sync(), wgpu.BufferUsage
    module = device.create_shader_module(code=source("display.wgsl"))
    pipeline = device.create_render_pipeline(
        layout="auto",
        vertex={"module": module, "entry_point": "corner"},
        fragment={"module": module, "entry_point": "shade", "targets": [{"format": "rgba8unorm"}]},
    )
    region = np.float32([*pixels.shape[1::-1], *centre[::-1], zoom, 0, 0, 0])
    buffers = [
        device.create_buffer_with_data(data=data, usage=use)
        for data, use in ((region, usage.UNIFORM), (pixels, usage.STORAGE))
    ]
    entries = [{"binding": index, "resource": {"buffer": each}} for index, each in enumerate(buffers)]
    size, uses = (WIDTH, HEIGHT, 1), wgpu.TextureUsage.RENDER_ATTACHMENT | wgpu.TextureUsage.COPY_SRC
    canvas = device.create_texture(size=size, format="rgba8unorm", usage=uses)
    encoder = device.create_command_encoder()
    target = {"view": canvas.create_view(), "load_op": "clear", "store_op": "store"}
    work = encoder.begin_render_pass(color_attachments=[target])
    work.set_pipeline(pipeline)
    work.set_bind_group(
        0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    )
    work.draw(3)
    work.end()
    device.queue.submit([encoder.finish()])
    read = device.queue.read_texture({"texture": canvas}, {"bytes_per_row": 4 * WIDTH}, size)
    return np.frombuffer(read, np.uint8).reshape(HEIGHT, WIDTH, 4)


def catmull_rom(count, cells, centre, zoom):
    """The weight of each cell in each of so many pixels. The cells at the ends stand for those beyond."""
    at = centre + ((np.arange(count) + 0.5) / count - 0.5) * cells / zoom - 0.5
    taps = np.arange(-3, cells + 3)
    far = np.abs(at[:, None] - taps)
    weights = np.select(
        [far < 1, far < 2], [(1.5 * far - 2.5) * far**2 + 1, -0.5 * (far - 1) * (far - 2) ** 2]
    )
    return weights @ np.eye(cells)[np.clip(taps, 0, cells - 1)]


@pytest.mark.parametrize(("centre", "zoom"), [((4.5, 7), 1), ((4.5, 7.5), 3)])
def test_a_picture_is_enlarged_by_the_catmull_rom_filter(centre, zoom):
    pixels = np.random.default_rng(0).integers(0, 256, (9, 14, 4), np.uint8)
    down, across = catmull_rom(HEIGHT, 9, centre[0], zoom), catmull_rom(WIDTH, 14, centre[1], zoom)
    expected = np.clip(np.einsum("ir,jc,rck->ijk", down, across, pixels[..., :3]), 0, 255)
    np.testing.assert_allclose(drawn(pixels, centre, zoom)[..., :3], expected, atol=1)
