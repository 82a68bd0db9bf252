"""The `interop` route: CUDA copies a picture straight into the OpenGL texture, on the card."""

from contextlib import suppress
from typing import Any

import numpy as np
from cuda.bindings import driver
from OpenGL import GL

from playground.backends.cuda import checked
from playground.backends.cuda.device import current
from playground.backends.cuda.memory import DeviceArray
from playground.backends.runtime import Array
from playground.display import opengl
from playground.display.interfaces import WHOLE
from playground.display.probe import DisplayError
from playground.errors import DeviceLostError

_PIXEL_BYTES = 4
_OVERWRITTEN = int(driver.CUgraphicsRegisterFlags.CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD)


class InteropTexture(opengl.OpenGLTexture):
    def __init__(self, own: opengl.Names, spare: opengl.Names) -> None:
        super().__init__(own, spare)
        self._device = current()
        self._resource: Any = None
        # A stream of its own, so that the window never waits for a step.
        self._stream = self._device.new_stream()
        self._source: Array | None = None  # kept from being reused until the copy from it is over

    def _allocate(self, rows: int, cols: int) -> None:
        self.close()  # storage must not change under a registration
        super()._allocate(rows, cols)

    def _fill(self, pixels: Array) -> None:
        pointer = getattr(pixels, "pointer", None)
        if pointer is None:  # a picture made on the host
            super()._fill(pixels)
            return
        stream = driver.CUstream(self._stream.item.handle)
        with self._device.pushed():
            checked(driver.cuStreamSynchronize(stream))
            self._source = pixels
            if self._resource is None:
                self._resource = checked(
                    driver.cuGraphicsGLRegisterImage(self.name, int(GL.GL_TEXTURE_2D), _OVERWRITTEN)
                )
            # Mapping waits for OpenGL's use of the texture, and unmapping makes OpenGL wait for the copy.
            checked(driver.cuGraphicsMapResources(1, self._resource, stream))
            try:
                array = checked(driver.cuGraphicsSubResourceGetMappedArray(self._resource, 0, 0))
                checked(driver.cuMemcpy2DAsync(self._copy(pointer, array), stream))
            finally:
                checked(driver.cuGraphicsUnmapResources(1, self._resource, stream))

    def _copy(self, pointer: int, array: Any) -> Any:
        rows, cols = self.shape
        copy = driver.CUDA_MEMCPY2D()
        copy.srcMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_DEVICE
        copy.srcDevice = pointer
        copy.srcPitch = copy.WidthInBytes = cols * _PIXEL_BYTES
        copy.dstMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_ARRAY
        copy.dstArray = array
        copy.Height = rows
        return copy

    def verify(self) -> None:
        """Send noise through, twice, and read it back: the route leans on Dear PyGui's internals."""
        for pattern in np.random.default_rng(0).integers(0, 256, (2, 21, 37, 4), np.uint8):
            array = DeviceArray(self._device, pattern.shape, pattern.dtype)
            self._device.upload(array.pointer, pattern)
            self.load(array, WHOLE, (8, 8))
            if not np.array_equal(opengl.read(self.name), pattern):
                raise DisplayError("a picture copied by CUDA did not arrive in the OpenGL texture")

    def close(self) -> None:
        resource, self._resource = self._resource, None
        if resource is not None:
            with suppress(DeviceLostError), self._device.pushed():
                checked(driver.cuStreamSynchronize(self._stream.item.handle))
                checked(driver.cuGraphicsUnregisterResource(resource))
