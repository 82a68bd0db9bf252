"""A compiled pass, with the bind groups that it has been launched with."""

from collections.abc import Mapping
from typing import Any

from cachetools import LRUCache

from playground.backends.webgpu.device import Device, Launch, Memory, ahead_offsets
from playground.core.codegen.wgsl.target import ComputePass

KEPT_BIND_GROUPS = 16

Bound = Mapping[tuple[str, int], Memory]  # by a binding's kind and place


class LoadedPass:
    def __init__(self, device: Device, code: ComputePass) -> None:
        self._device, self._code, self._pipeline = device, code, device.pipeline(code)
        self._names = [each[:2] for each in code.bindings]
        self._reads_step = any(each.kind == "ahead" for each in code.bindings)
        self._groups: LRUCache[object, Any] = LRUCache(KEPT_BIND_GROUPS)

    def launch(self, bound: Bound, ahead: int = 0) -> None:
        """Call it while the device is active."""
        memories = [None if name[0] == "ahead" else bound[name] for name in self._names]
        if (key := tuple(each and each.serial for each in memories)) not in self._groups:
            self._groups[key] = self._device.bind_group(self._pipeline, memories)
        offsets = ahead_offsets(ahead) if self._reads_step else ()
        self._device.pending.append(
            Launch(self._pipeline.compiled, self._groups[key], offsets, self._code.workgroups)
        )


def run_once(device: Device, code: ComputePass, *buffers: Memory) -> None:
    loaded = LoadedPass(device, code)
    with device.active():
        loaded.launch({("buffer", place): memory for place, memory in enumerate(buffers)})
