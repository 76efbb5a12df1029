"""Plans: which device holds which of a model's layers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from . import _native
from ._device import Device
from ._errors import InvalidArgumentError
from ._native import Buffer, to_bytes
from ._sizes import NO_LIMIT, Size, format_size
from ._tables import Table

STRATEGIES = ("adaptive", "single", "fixed")  # in the order of tonn_strategy
DEFAULT_LAYERS_PER_STAGE = 4


@dataclass(frozen=True)
class Layer:
    """A part of a model that cannot be split."""

    size: Size
    name: str | None = None
    cache: Size = 0
    """A second buffer on the same device, such as its key-value cache."""
    cost: float = 0
    """In any unit. If no layer has a cost, their sizes are used."""


@dataclass(frozen=True)
class Stage:
    """A device of the pipeline. To plan for another machine, give only a capacity."""

    device: Device | None = None
    capacity: Size | None = None
    """The most memory to use. By default, all that the device has left."""
    scratch: Size = 0
    """One more buffer, needed if the stage gets any layer."""
    speed: float = 1


@dataclass(frozen=True)
class StageInfo:
    """What a plan gives to a stage."""

    device: Device | None
    layers: tuple[int, ...]
    """Their indexes."""
    nbytes: int
    padded_bytes: int
    """With each buffer rounded up as the device needs."""
    capacity_bytes: int
    time: float
    """Its layers' cost, divided by its speed."""


class PlanBuffers(NamedTuple):
    """A plan's buffers. None stands for one that is empty, or that stays on the host."""

    layers: list[Buffer | None]
    caches: list[Buffer | None]
    scratch: list[Buffer | None]
    """One for each stage."""


def _to_stage(given: Stage | Device | Size) -> Stage:
    if isinstance(given, Device):
        return Stage(given)
    stage = given if isinstance(given, Stage) else Stage(capacity=given)
    if stage.device is None and stage.capacity is None:
        raise InvalidArgumentError("a stage needs a device or a capacity")
    return stage


class Plan:
    """Gives each stage one run of layers, before anything is allocated.

    Args:
        layers: in order. A size stands for a layer of that size.
        stages: in order. A device or a capacity stands for a stage.
        strategy: "adaptive" finds the optimum, by default with the lowest fill. "single" uses the
            first stage that holds everything. "fixed" gives each stage `layers_per_stage`.
        fewest_stages, fastest: other goals for "adaptive". The first takes priority.
        spill: leaves layers on the host if the model does not fit.
        tied: how much of the first layer the last one needs too.

    Raises:
        OutOfMemoryError: the layers do not fit. The message says by how much.
    """

    stages: tuple[StageInfo, ...]
    layer_stages: tuple[int | None, ...]
    """The index of each layer's stage, or None if it stays on the host."""

    def __init__(
        self,
        layers: Iterable[Layer | Size],
        stages: Iterable[Stage | Device | Size],
        *,
        strategy: Literal["adaptive", "single", "fixed"] = "adaptive",
        layers_per_stage: int | None = None,
        fewest_stages: bool = False,
        fastest: bool = False,
        spill: bool = False,
        tied: Size = 0,
    ) -> None:
        if isinstance(layers, str) or isinstance(stages, str):
            raise TypeError("the layers and the stages are lists, not text")
        if strategy not in STRATEGIES:
            raise InvalidArgumentError(f"the strategy is one of {STRATEGIES}, not {strategy!r}")
        if layers_per_stage is None:
            layers_per_stage = DEFAULT_LAYERS_PER_STAGE if strategy == "fixed" else 0
        plan = self._native = _native.Plan()
        all_stages = [_to_stage(each) for each in stages]
        all_layers = [each if isinstance(each, Layer) else Layer(each) for each in layers]
        for stage in all_stages:
            capacity = NO_LIMIT if stage.capacity is None else to_bytes(stage.capacity)
            device = stage.device._native if stage.device else None
            plan.add_stage(device, capacity, to_bytes(stage.scratch), stage.speed)
        for layer in all_layers:
            plan.add_layer(layer.name, to_bytes(layer.size), to_bytes(layer.cache), layer.cost)
        flags = bool(fewest_stages) | bool(fastest) << 1 | bool(spill) << 2
        plan.compute(STRATEGIES.index(strategy), flags, layers_per_stage, to_bytes(tied))

        self.layer_stages = tuple(map(plan.stage_of, range(len(all_layers))))
        runs: list[list[int]] = [[] for _ in all_stages]
        for index, number in enumerate(self.layer_stages):
            if number is not None:
                runs[number].append(index)
        self.stages = tuple(
            StageInfo(stage.device, tuple(runs[index]), **plan.describe_stage(index))
            for index, stage in enumerate(all_stages)
        )

    def apply(self) -> PlanBuffers:
        """Allocates all its buffers, or none. Each is on its device's default stream, and so in
        that stream's own budget and arena."""
        streams = [each.device.stream if each.device else None for each in self.stages]
        buffers, count = self._native.apply(streams), len(self.layer_stages)
        return PlanBuffers(buffers[:count], buffers[count : 2 * count], buffers[2 * count :])

    def _table(self) -> Table:
        table = Table(("stage", "layers"), ("holds", "of", "fill"))
        for index, stage in enumerate(self.stages):
            run = f"{stage.layers[0]} to {stage.layers[-1]}" if stage.layers else "none"
            sizes = map(format_size, (stage.padded_bytes, stage.capacity_bytes))
            name = f"{index}: {stage.device.name}" if stage.device else str(index)
            table.add(name, run, *sizes, stage.padded_bytes / max(stage.capacity_bytes, 1))
        if None in self.layer_stages:
            table.add("host", f"{self.layer_stages.count(None)} layers", "", "", "")
        return table

    def __str__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
