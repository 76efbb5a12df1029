"""tonnage.device_map, on stand-ins for torch's modules. tests/placement/against_transformers.py
loads and runs real models with its maps."""

import types
import unittest

import tonnage


class Weight:
    def __init__(self, count, itemsize=4):
        self.numel, self.element_size = lambda: count, lambda: itemsize
        self.is_floating_point = lambda: True


class Module:
    def __init__(self, **members):
        self.own = {name: each for name, each in members.items() if isinstance(each, Weight)}
        self._modules = {name: each for name, each in members.items() if name not in self.own}

    def modules(self):
        return [self, *(each for child in self._modules.values() for each in child.modules())]

    def named_parameters(self, recurse, remove_duplicate):
        yield from self.own.items()
        for name, child in self._modules.items() if recurse else ():
            for inner, weight in child.named_parameters(recurse, remove_duplicate):
                yield f"{name}.{inner}", weight

    def named_buffers(self, recurse, remove_duplicate):
        return ()


class ModuleList(Module):
    def __init__(self, items):
        super().__init__(**{str(i): item for i, item in enumerate(items)})

    def __len__(self):
        return len(self._modules)


class Block(Module):
    def __init__(self):
        super().__init__(steps=ModuleList([Module(w=Weight(50)), Module(w=Weight(50))]))


def language_model(is_tied=False):
    """Its embedding, its head and each of its four blocks have 400 bytes."""
    embedding = Weight(100)
    blocks = ModuleList(Block() for _ in range(4))
    body = Module(scale=Weight(0), embed=Module(w=embedding), blocks=blocks, norm=Module())
    return Module(body=body, head=Module(w=embedding if is_tied else Weight(100)))


def on(place, mapped):
    return [name.removeprefix("body.") for name in mapped if mapped[name] == place]


class DeviceMap(unittest.TestCase):
    def test_every_module_and_parameter_has_a_place_and_blocks_stay_whole(self):
        mapped = tonnage.device_map(language_model(), [1700, 900])
        self.assertEqual(on(0, mapped), ["scale", "embed", "blocks.0", "blocks.1", "blocks.2"])
        self.assertEqual(on(1, mapped), ["blocks.3", "norm", "head"])
        with self.assertRaisesRegex(tonnage.OutOfMemoryError, "200 bytes short"):
            tonnage.device_map(language_model(), [1400, 1000])

    def test_tied_weights_are_on_one_device_and_count_once(self):
        declared = language_model()
        declared.all_tied_weights_keys = {"head.w": "body.embed.w"}
        for model in (language_model(is_tied=True), declared):
            mapped = tonnage.device_map(model, [800, 1200])
            self.assertEqual(on(1, mapped), ["blocks.1", "blocks.2", "blocks.3"])
            self.assertEqual(mapped["head"], 0)

    def test_the_classes_that_the_model_lists_decide_what_a_block_is(self):
        model = Module(stages=ModuleList(Module(a=Block(), b=Block()) for _ in range(2)))
        model._modules["stages"]._modules["0"]._modules["c"] = ModuleList([Block(), Block()])
        with self.assertRaises(MemoryError):
            tonnage.device_map(model, [1200, 1200])
        model._no_split_modules = ["Block"]
        mapped = tonnage.device_map(model, [1200, 1200])
        self.assertEqual(on(1, mapped), ["stages.0.c.1", "stages.1.a", "stages.1.b"])

    def test_a_dtype_a_spill_and_real_devices(self):
        half = types.SimpleNamespace(itemsize=2)
        mapped = tonnage.device_map(language_model(), [1000], dtype=half, spill=True)
        self.assertEqual(on("cpu", mapped), ["blocks.3", "norm", "head"])  # room to run one
        with tonnage.open("backend=emu; emu.devices=3x1MiB") as context:
            mapped = tonnage.device_map(language_model(), context.devices[1:])
        self.assertEqual(set(mapped.values()), {1, 2})

    def test_wrong_arguments_are_named(self):
        for arguments, phrase in ((("gpt2", [9]), "torch module"), ((Block(), "1GiB"), "lists")):
            with self.assertRaisesRegex(TypeError, phrase):
                tonnage.device_map(*arguments)
        with self.assertRaisesRegex(ValueError, "no parameters"):
            tonnage.device_map(Module(), [9])
