"""A device_map for Accelerate and Transformers, from the model's own modules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ._device import Device
from ._errors import InvalidArgumentError, OutOfMemoryError
from ._native import to_bytes
from ._plan import Layer, Plan, Stage, _to_stage
from ._sizes import Size

# torch is not imported: the model brings all that is needed.
Module = Any
Tensor = Any


class _Part(NamedTuple):
    name: str
    tensors: list[Tensor]
    is_block: bool


@dataclass(eq=False)
class _Unit:
    """Modules and parameters that must be on one device."""

    names: list[str]
    sizes: dict[int, int]
    """The bytes of each tensor, by its identity, so that a shared one counts once."""


def _tensors(module: Module, *, recurse: bool) -> Iterator[tuple[str, Tensor]]:
    yield from module.named_parameters(recurse=recurse, remove_duplicate=False)
    yield from module.named_buffers(recurse=recurse, remove_duplicate=False)


def _is_list(module: Module) -> bool:
    return any(kind.__name__ in ("ModuleList", "Sequential") for kind in type(module).__mro__)


def _holds_list(module: Module) -> bool:
    return any(_is_list(each) and len(each) > 1 for each in module.modules())


def _split(name: str, module: Module, whole: set[str]) -> Iterator[_Part]:
    """The largest parts that may go on different devices, in the order of their definition.

    Accelerate moves a module's inputs to its device when it is called, and nothing else. So a
    block with a residual connection, or a module that uses its children's weights, must stay whole.
    """
    is_item = name.rpartition(".")[2].isdigit() and not _is_list(module)
    is_block = type(module).__name__ in whole or (
        is_item and not any(type(each).__name__ in whole for each in module.modules())
    )
    if name and (is_block or not _holds_list(module)):
        yield _Part(name, [tensor for _, tensor in _tensors(module, recurse=True)], is_block)
        return
    prefix = f"{name}." if name else ""
    for own, tensor in _tensors(module, recurse=False):
        yield _Part(prefix + own, [tensor], False)
    # named_children would skip a module that is listed twice, and both names need a place.
    for child_name, child in module._modules.items():
        if child is not None:
            yield from _split(prefix + child_name, child, whole)


def _declared_ties(model: Module) -> Iterator[tuple[Tensor, Tensor]]:
    """Pairs that loading will tie. On the meta device they may still be separate tensors."""
    tensors = dict(_tensors(model, recurse=True))
    for target, source in (getattr(model, "all_tied_weights_keys", None) or {}).items():
        if target in tensors and source in tensors:
            yield tensors[target], tensors[source]


def _bytes_of(tensor: Tensor, dtype: Any) -> int:
    converts = dtype is not None and tensor.is_floating_point() and tensor.element_size() > 1
    return int(tensor.numel() * (dtype.itemsize if converts else tensor.element_size()))


def _group(parts: list[_Part]) -> list[list[_Part]]:
    """The parts between two blocks stay together, since a model may add their results up."""
    has_blocks = any(part.is_block for part in parts)
    groups: list[list[_Part]] = []
    for part in parts:
        if has_blocks and groups and not part.is_block and not groups[-1][-1].is_block:
            groups[-1].append(part)
        else:
            groups.append([part])
    return groups


def _find_units(model: Module, whole: set[str], dtype: Any) -> list[_Unit]:
    """A group that shares a tensor with an earlier one joins it: Accelerate cannot part them."""
    alias = {id(target): id(source) for target, source in _declared_ties(model)}
    units: list[_Unit] = []
    seen: set[int] = set()
    for group in _group(list(_split("", model, whole))):
        tensors = [tensor for part in group for tensor in part.tensors]
        sizes = {alias.get(id(each), id(each)): _bytes_of(each, dtype) for each in tensors}
        units.append(_Unit([part.name for part in group], sizes))
        if not seen.isdisjoint(sizes):
            first, *others = (unit for unit in units if not unit.sizes.keys().isdisjoint(sizes))
            for other in others:
                first.names += other.names
                first.sizes |= other.sizes
                units.remove(other)
        seen.update(sizes)
    return units


def _place_of(index: int, stage: Stage) -> int:
    return stage.device.info().native_ordinal if stage.device else index


def device_map(
    model: Module,
    devices: Iterable[Stage | Device | Size],
    *,
    dtype: Any = None,
    spill: bool = False,
    no_split: Iterable[str] = (),
) -> dict[str, int | str]:
    """Divides a torch module among devices, for `from_pretrained` or Accelerate's `dispatch_model`.

    Only weights count, so give each device the room that a run leaves for them. `tonnage.plan`
    shows what that is. The fullest device is made as empty as possible.

    Args:
        model: a torch module, which may be on the meta device.
        devices: the room on GPU 0, 1 and so on, such as "24GiB". Or the devices of a context.
        dtype: the torch dtype that the weights will be loaded in. By default, the model's own.
        spill: maps the last modules to "cpu" if the model does not fit.
        no_split: names of classes to keep whole, besides those that the model lists.

    Raises:
        OutOfMemoryError: the model does not fit. The message says by how much.
    """
    if not hasattr(model, "named_parameters"):
        raise TypeError(f"the model must be a torch module, not {type(model).__name__}")
    if isinstance(devices, (str, dict)) or isinstance(no_split, str):
        raise TypeError('the devices and no_split are lists, as in ["24GiB", "12GiB"]')
    if dtype is not None and not hasattr(dtype, "itemsize"):
        raise TypeError(f"dtype must be a torch dtype, such as torch.bfloat16, not {dtype!r}")
    whole = {*no_split}
    for module in model.modules():
        whole.update(getattr(module, "_no_split_modules", None) or ())
    units = _find_units(model, whole, dtype)
    if not any(unit.sizes for unit in units):
        raise InvalidArgumentError("the model has no parameters")
    stages = [_to_stage(each) for each in devices]
    layers = [Layer(sum(unit.sizes.values()), unit.names[0]) for unit in units]
    try:
        plan = Plan(layers, stages)
    except OutOfMemoryError:
        if not spill:
            raise
        # Accelerate runs the host's modules on the first device, one at a time.
        largest = max(sum(unit.sizes.values()) for unit in units[1:] or units)
        first = replace(stages[0], scratch=to_bytes(stages[0].scratch) + largest)
        plan = Plan(layers, [first, *stages[1:]], spill=True)
    return {
        name: "cpu" if index is None else _place_of(index, stages[index])
        for unit, index in zip(units, plan.layer_stages, strict=True)
        for name in unit.names
    }
