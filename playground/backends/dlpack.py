"""Exports memory on any device through DLPack, the protocol by which array libraries share their arrays."""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

CUDA = 2  # among DLPack's types of device

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _TensorHead(ctypes.Structure):
    """How DLPack's `DLManagedTensor` begins."""

    _fields_ = (("data", ctypes.c_void_p), ("device_type", ctypes.c_int32), ("device_id", ctypes.c_int32))


def capsule(
    pointer: int, shape: tuple[int, ...], dtype: np.dtype[Any], device: tuple[int, int], owner: object
) -> Any:
    """A DLPack capsule of an array in C order, which keeps `owner` alive until its consumer lets go.

    NumPy makes it, as for an array of the host's that is never read, and then the device is corrected. So
    its deleter is NumPy's, which any thread may call, even while the interpreter exits.
    """
    interface = {"version": 3, "data": (pointer, False), "shape": shape, "typestr": dtype.str}
    made = np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).__dlpack__()
    head = _TensorHead.from_address(_capsule_pointer(made, b"dltensor"))
    head.device_type, head.device_id = device
    return made
