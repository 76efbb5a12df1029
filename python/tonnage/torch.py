"""tonnage as PyTorch's allocator, on CUDA and ROCm. Either of these will do:

with tonnage.torch.MemPool(budget="20GiB"): ...  # beneath PyTorch's cache, for one block
tonnage.torch.install(budget="20GiB")  # in place of it, for the whole process
"""

from __future__ import annotations

import threading
import weakref
from collections import deque
from typing import Any

import torch

from . import _frameworks, _native, _scope
from ._context import Context
from ._errors import InvalidArgumentError, PausedError, UnavailableError, UnsupportedError
from ._frameworks import Options

__all__ = ["MemPool", "install"]

_lock = threading.Lock()
_is_installed = False
# Slot 0 serves every pool with no arena or budget. The slot that has been free longest goes first.
_free_slots = deque(range(1, _native.TORCH_SLOT_COUNT))
_slot_allocators: dict[int, Any] = {}


def _serve(
    context: Context | None, options: Options, more: dict[str, object]
) -> _frameworks.Served:
    if not (torch.version.hip or torch.version.cuda):
        raise UnavailableError(f"PyTorch {torch.__version__} is built for neither CUDA nor ROCm")
    served = _frameworks.serve("hip" if torch.version.hip else "cuda", context, options, more)
    _frameworks.wait_before_pauses(served, torch.cuda.synchronize)
    return served


def _make_allocator(alloc: int, free: int) -> Any:
    """PyTorch frees tensors through it until the process has ended, so it is never destroyed."""
    allocator = torch._C._cuda_customAllocator(alloc, free)
    _native.keep_forever(allocator)
    return allocator


def _take_slot(scope: _scope.Scope) -> int:
    if scope == _scope.Scope():
        return 0
    try:
        return _free_slots.popleft()
    except IndexError:
        raise UnsupportedError(
            f"{_native.TORCH_SLOT_COUNT - 1} MemPools with an arena or a budget exist already"
        ) from None


class MemPool(torch.cuda.MemPool):  # type: ignore[misc, unused-ignore]
    """A `torch.cuda.MemPool` whose memory comes from tonnage. PyTorch still caches it.

    In its `with` block, this thread's tensors on the current device lie in it. It also works with
    `torch.cuda.use_mem_pool`, and its `id` with `torch.cuda.graph`. It keeps the arena and the
    budget of the `with` blocks in which it is created. The arguments are those of `install`.
    """

    context: Context

    def __init__(
        self, options: Options = None, /, *, context: Context | None = None, **more: object
    ) -> None:
        if _is_installed:
            raise UnsupportedError("PyTorch has no MemPool after tonnage.torch.install")
        served = _serve(context, options, more)
        if not _native.torch_find_runtime(torch._C.__file__):
            raise UnsupportedError(
                f"PyTorch {torch.__version__} does not link to a shared {served.backend} runtime, "
                "which a MemPool needs; use tonnage.torch.install"
            )
        self.context = served.context
        self._ordinal = torch.cuda.current_device()
        device = served.context.device(f"{served.backend}:{self._ordinal}")
        self._scope = _scope.current(device._native)
        self._blocks = threading.local()
        with _lock:
            slot = _take_slot(self._scope)
            if slot:
                weakref.finalize(self, _free_slots.append, slot)
            hooks = _native.torch_set_slot(slot, self._scope.arena, self._scope.budget)
            if slot not in _slot_allocators:
                _slot_allocators[slot] = _make_allocator(*hooks)
        super().__init__(_slot_allocators[slot])

    def __enter__(self) -> MemPool:
        # PyTorch would hand out what it has cached there, without asking tonnage.
        if self._scope.arena and self._scope.arena.describe()["state"] != "awake":
            raise PausedError("the pool's arena is paused or offered; resume it first")
        block = torch.cuda.use_mem_pool(self, self._ordinal)
        block.__enter__()
        vars(self._blocks).setdefault("open", []).append(block)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._blocks.open.pop().__exit__(None, None, None)
        # PyTorch's message speaks of the card's free memory, though a budget may be the cause.
        refusal = _native.torch_take_refusal()
        if refusal and isinstance(error, torch.OutOfMemoryError):
            error.args = (f"{error}\ntonnage: {refusal}",)


def _check_replaceable(hooks: dict[str, int]) -> None:
    if not hooks:
        raise UnsupportedError(
            f"tonnage cannot raise the errors of PyTorch {torch.__version__}; "
            "use PyTorch 2.7 or later, or tonnage.torch.MemPool"
        )
    if torch.cuda.is_initialized():
        raise InvalidArgumentError(
            "PyTorch has started its own allocator; call tonnage.torch.install before anything "
            "uses the GPU, or use tonnage.torch.MemPool"
        )


def install(
    options: Options = None, /, *, context: Context | None = None, **more: object
) -> Context:
    """Replaces PyTorch's allocator for good. Call it before anything uses the GPU.

    Tensors then follow the `with` blocks of budgets and arenas in the thread or task that makes
    them. Running out of memory raises `torch.OutOfMemoryError`.

    It returns the context that holds them, which can no longer be closed. That is `context`, or a
    new one with the options of `tonnage.open`, or that of an enclosing `with` block, or else
    `tonnage.default_context()`. PyTorch and CuPy share it, so only the first call chooses it.
    """
    global _is_installed
    with _lock:
        if _is_installed:
            return _serve(context, options, more).context
        hooks = _native.torch_whole_hooks()
        _check_replaceable(hooks)
        served = _serve(context, options, more)
        allocator = _make_allocator(hooks.pop("alloc"), hooks.pop("free"))
        for setter, address in hooks.items():
            getattr(allocator, setter)(address)
        torch._C._cuda_changeCurrentAllocator(allocator)
        _is_installed = True
        return served.context
