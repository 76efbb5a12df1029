"""As much of PyTorch as the adapter, its cases, its examples and its benchmark use. Tensors lie in
the stand-in's memory, and NumPy computes on copies of them."""

from types import SimpleNamespace

import numpy
import standin

from . import cuda
from .cuda import OutOfMemoryError as OutOfMemoryError

__version__ = "0 (fake)"
version = SimpleNamespace(cuda=None if standin.IS_HIP else "0", hip="0" if standin.IS_HIP else None)
uint8, int32, float32 = map(numpy.dtype, ("uint8", "int32", "float32"))
_C = SimpleNamespace(
    __file__=str(standin.LIBRARY),
    _cuda_customAllocator=cuda.CustomAllocator,
    _cuda_changeCurrentAllocator=cuda.change_allocator,
)
_random = numpy.random.default_rng(1)


class empty:
    _pointer = 0

    def __init__(self, *shape, dtype=float32, device):
        assert device == "cuda"
        self.shape, self.dtype, self.nbytes = shape, dtype, int(numpy.prod(shape)) * dtype.itemsize
        stream = cuda.current_stream().cuda_stream
        self._pointer = cuda.caching_allocator_alloc(self.nbytes, cuda.current_device(), stream)

    def __del__(self, delete=cuda.caching_allocator_delete):
        if self._pointer:
            delete(self._pointer)

    def data_ptr(self):
        return self._pointer

    def record_stream(self, stream):
        cuda.call_hook("fake_record_stream", "record_stream_fn", self._pointer, stream.cuda_stream)

    def _get(self):
        return standin.read(self._pointer, self.shape, self.dtype)

    def _set(self, values):
        standin.write(self._pointer, numpy.asarray(values, self.dtype))
        return self

    def zero_(self):
        standin.fill(self._pointer, 0, self.nbytes, cuda.current_stream().cuda_stream)

    def sum(self, dim, keepdim):
        return _tensor(self._get().sum(dim, keepdims=keepdim))

    def item(self):
        return self._get().item()


def _tensor(values):
    return empty(*values.shape, device="cuda")._set(values)


def randn(*shape, device):
    return _tensor(_random.standard_normal(shape))


def equal(one, other):
    return numpy.array_equal(one._get(), other._get())


class _Linear:
    """With no bias. Its loss and its optimizer below do without autograd."""

    def __init__(self, in_features, out_features, *, bias, device):
        assert not bias
        self.weight = randn(in_features, out_features, device=device)

    def __call__(self, inputs):
        outputs = _tensor(inputs._get() @ self.weight._get())
        outputs.inputs, outputs.weight = inputs, self.weight
        return outputs

    def parameters(self):
        return [self.weight]


def _mse_loss(outputs, targets):
    error = outputs._get() - targets._get()
    loss = _tensor((error**2).mean())

    def backward():
        outputs.weight.grad = _tensor(outputs.inputs._get().T @ error * 2 / error.size)

    loss.backward = backward
    return loss


class _SGD:
    def __init__(self, parameters, lr):
        (self._weight,), self._rate = parameters, lr

    def zero_grad(self):
        self._weight.grad = None

    def step(self):
        self._weight._set(self._weight._get() - self._rate * self._weight.grad._get())


nn = SimpleNamespace(Linear=_Linear, functional=SimpleNamespace(mse_loss=_mse_loss))
optim = SimpleNamespace(SGD=_SGD)
