"""Runs a computation on other libraries' GPU arrays, after the work that they have queued on them."""

import ctypes
from dataclasses import replace
from typing import Any

import numpy as np
from cuda.bindings import driver
from cuda.core.utils import StridedMemoryView

from playground.backends.cuda import arrays, checked, device
from playground.backends.cuda.arrays import StridedArray
from playground.errors import InputError
from playground.ops.operands import Casting, Computation, as_dtype, check_dtype, check_out, is_gpu_dlpack

_LEGACY_STREAM = 1
_ORDINAL = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL


def run(compute: Computation, *given: Any, out: Any, casting: Casting) -> Any:
    gpu = device.current()
    with gpu.active():
        borrowed = [
            each if isinstance(each, np.ndarray) else _borrow(each, gpu.stream.handle) for each in given
        ]
        try:
            result = compute(arrays, *borrowed)
            if out is None:
                return arrays.to_gpuarray(result)
            _store(result, _borrow_to_write(out, gpu.stream.handle), casting)
            return out
        finally:
            gpu.synchronize()  # until now, the owners must not reuse their memory


def _store(result: StridedArray, out: StridedArray, casting: Casting) -> None:
    """Copy a result into `out`, which may be transposed or reversed."""
    check_out(result, out, casting)
    if not out.size:
        return
    source, target = _in_memory_order(as_dtype(arrays, result, out.dtype), out), _in_memory_order(out, out)
    if target.strides != target.c_strides():
        raise InputError(
            "on the GPU, out may be transposed or reversed, but may have no gaps between its elements"
        )
    if source.strides != source.c_strides():
        source = arrays.converted(source, source.dtype)
    gpu = device.current()
    gpu.copy(target.pointer, source.pointer, out.size * out.dtype.itemsize)
    gpu.synchronize()  # while `out` is still borrowed


def _in_memory_order(a: StridedArray, model: StridedArray) -> StridedArray:
    """A view of `a`, with its axes sorted and reversed in the way that puts `model` in rising addresses."""
    steps, strides = model.strides or model.c_strides(), a.strides or a.c_strides()
    axes = sorted((axis for axis in range(a.ndim) if a.shape[axis] > 1), key=lambda axis: -abs(steps[axis]))
    return replace(
        a,
        pointer=a.pointer + sum(strides[axis] * (a.shape[axis] - 1) for axis in axes if steps[axis] < 0),
        shape=tuple(a.shape[axis] for axis in axes),
        strides=tuple(-strides[axis] if steps[axis] < 0 else strides[axis] for axis in axes),
    )


def _borrow_to_write(given: Any, stream: int) -> StridedArray:
    interface = getattr(given, "__cuda_array_interface__", None)
    if interface and interface["data"][1]:
        raise InputError("output array is read-only")
    return _borrow(given, stream)


def _borrow(given: Any, stream: int) -> StridedArray:
    array = _from_dlpack(given, stream) if is_gpu_dlpack(given) else _from_interface(given)
    check_dtype(array.dtype)
    return array


def _from_dlpack(given: Any, stream: int) -> StridedArray:
    _check_device(given.__dlpack_device__()[1])
    view = StridedMemoryView.from_dlpack(given, stream)
    try:
        dtype = np.dtype(view.dtype)
    except (TypeError, NotImplementedError):
        raise TypeError(
            "this array's type has no NumPy equivalent (bfloat16, say); convert it to float32"
        ) from None
    # CuPy writes a negative stride as if it were unsigned; wrapping to 64 bits gives it back.
    strides = tuple(ctypes.c_int64(step * dtype.itemsize).value for step in view.strides or ())
    return StridedArray(view.ptr, tuple(view.shape), dtype, strides or None, owner=view)


def _from_interface(given: Any) -> StridedArray:
    interface = given.__cuda_array_interface__
    pointer, dtype, strides = interface["data"][0], np.dtype(interface["typestr"]), interface.get("strides")
    if interface.get("mask") is not None or not dtype.isnative:
        raise TypeError("masked and byte-swapped GPU arrays are not supported")
    if pointer:
        _check_device(checked(driver.cuPointerGetAttribute(_ORDINAL, pointer)))
        # PyCUDA names no stream, but queues its work on the default one.
        checked(driver.cuStreamSynchronize(driver.CUstream(interface.get("stream") or _LEGACY_STREAM)))
    return StridedArray(pointer, tuple(interface["shape"]), dtype, strides and tuple(strides), owner=given)


def _check_device(ordinal: int) -> None:
    ours = int(checked(driver.cuCtxGetDevice()))
    if ordinal != ours:
        raise InputError(f"the array is on GPU {ordinal}, not {ours}; choose one with CUDA_VISIBLE_DEVICES")
