"""Other libraries' arrays: NumPy, DLPack and the CUDA array interface."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InvalidArgumentError, UnsupportedError
from ._types import ELEMENTS, element_type, to_shape

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._stream import Stream
    from ._tensor import Tensor

# DLPack's device types.
CPU, CUDA, ROCM = 1, 2, 10
DLPACK_VERSION = (1, 1)

Imported = tuple[_native.Buffer, tuple[int, ...], str]


def to_numpy(data: Any, dtype: Any = None, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    """An array in the host's byte order, of a type that a tensor can have."""
    import numpy

    if isinstance(data, bytes):  # which NumPy would take for one string
        data = memoryview(data)
    elif hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        data = numpy.from_dlpack(data)
    array = numpy.asarray(data, None if dtype is None else element_type(dtype).need_dtype())
    array = array.astype(element_type(array.dtype).need_dtype(), copy=False)
    return array if shape is None else numpy.broadcast_to(array, shape)


def export_dlpack(
    tensor: Tensor,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    is_versioned = max_version is not None and max_version[0] >= 1
    own_device = tensor.__dlpack_device__()
    if dl_device is not None and tuple(dl_device) != own_device:
        if dl_device[0] != CPU or copy is False:
            raise BufferError(f"the tensor is on DLPack device {own_device}, not on {dl_device}")
        host = tensor.numpy()
        return host.__dlpack__(max_version=max_version) if is_versioned else host.__dlpack__()
    stream = tensor.stream._or_successor()
    if copy:
        tensor = stream.tensor(tensor)
    export = _native.dlpack_export if is_versioned else _native.dlpack_export_legacy
    try:
        return export(stream, tensor.buffer, *tensor._layout)
    except UnsupportedError as error:
        raise BufferError(*error.args) from error


def _consumer_stream(stream: Stream, device_type: int) -> int | None:
    """What the protocol calls this stream. For CUDA, 1 is the legacy default stream."""
    if device_type == CUDA:
        return stream.native or 1
    return stream.native if device_type == ROCM else None


def import_dlpack(stream: Stream, array: Any) -> Imported:
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"{type(array).__name__} has no __dlpack__; Stream.tensor copies it")
    own_type = _native.dlpack_device(stream.device._native)[0]
    # The producer must not be given a stream of another kind of device. The import then says why.
    is_host = array.__dlpack_device__()[0] == CPU
    consumer = None if is_host else _consumer_stream(stream, own_type)
    try:
        capsule = array.__dlpack__(stream=consumer, max_version=DLPACK_VERSION)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = array.__dlpack__(stream=consumer)
    buffer, code, shape = _native.dlpack_import(stream, capsule)
    return buffer, tuple(shape), ELEMENTS[code - 1].name


def export_cuda_array(tensor: Tensor) -> dict[str, Any]:
    """Consumers probe for the interface with hasattr, so its absence is an AttributeError."""
    device_type = tensor.__dlpack_device__()[0]
    dtype = tensor._element.dtype()
    if device_type not in (CUDA, ROCM) or dtype is None or dtype.kind not in "biufc":
        raise AttributeError(
            "the CUDA array interface needs a CUDA or HIP device, and a NumPy type"
        )
    # The interface could name the stream instead, but PyTorch ignores that.
    tensor.stream._or_successor().sync()
    pointer = (tensor.buffer.pointer or 0) + tensor.offset if tensor.size else 0
    return {
        "version": 3,
        "shape": tensor.shape,
        "typestr": dtype.str,
        "data": (pointer, tensor.buffer.readonly),
        "strides": None,
        "stream": None,
    }


def _is_dense(shape: tuple[int, ...], strides: Any, size: int) -> bool:
    for extent, stride in zip(shape[::-1], strides[::-1], strict=True):
        if extent != 1 and stride != size:
            return 0 in shape
        size *= extent
    return True


def import_cuda_array(stream: Stream, array: Any) -> Imported:
    import numpy

    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        raise TypeError(f"{type(array).__name__} has no __cuda_array_interface__")
    if _native.dlpack_device(stream.device._native)[0] not in (CUDA, ROCM):
        raise InvalidArgumentError(f"{stream.device!r} is not a CUDA or HIP device")
    shape, dtype = to_shape(interface["shape"]), numpy.dtype(interface["typestr"])
    element, strides = element_type(dtype), interface.get("strides")
    is_dense = strides is None or _is_dense(shape, strides, element.size)
    if not is_dense or not dtype.isnative or interface.get("mask") is not None:
        raise UnsupportedError("the array must be dense, row-major, unmasked and in native order")
    if interface.get("stream") is not None:
        legacy = 1  # lent as NULL
        native = 0 if interface["stream"] == legacy else interface["stream"]
        with stream.device.lend_stream(native) as producer:
            stream.wait(producer)
    pointer, is_read_only = interface["data"]
    nbytes = element.bytes_of(shape)
    buffer = _native.import_pointer(stream, pointer, nbytes, bool(is_read_only), array)[0]
    return buffer, shape, element.name
