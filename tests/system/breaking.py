"""Breaks one layer of a model at random, in the ways that people do."""

import copy
import random
import re
from collections.abc import Callable, Iterator
from typing import Any

from fixing import Json

STRUCTURE = {"type", "op", "class_name", "name", "inputs", "outputs", "children", "block", "shortcut", "attrs"}
KERAS_NUMBERS = {"filters", "units", "kernel_size", "strides", "pool_size", "dilation_rate", "groups", "size", "axis"}


class Layer:
    """A block, a node or a Keras layer, with the list that holds it, if one does."""

    def __init__(self, model: Json, spec: Json, siblings: list[Json] | None) -> None:
        self.model, self.spec, self.siblings = model, spec, siblings
        self.kind = next(key for key in ("class_name", "op", "type") if key in spec)
        self.options: Json = spec.get("config", spec.get("attrs", {} if self.kind == "op" else spec))


def layers(model: Json) -> Iterator[Layer]:
    def within(block: Json, siblings: list[Json] | None) -> Iterator[Layer]:
        if "children" not in block and "block" not in block:
            yield Layer(model, block, siblings)
        for child in block.get("children", ()):
            yield from within(child, block["children"])
        for key in ("block", "shortcut"):
            if key in block:
                yield from within(block[key], None)

    if "block" in model:
        yield from within(model["block"], None)
    for spec in model.get("nodes", model.get("config", {}).get("layers", ())):
        if spec.get("class_name") != "InputLayer":
            yield Layer(model, spec, None)


def mistyped(word: str, draw: random.Random) -> str:
    at = draw.randrange(max(len(word) - 1, 1))
    head, own, tail = word[:at], word[at], word[at + 1 :]
    return draw.choice(
        [head + tail, head + own + own + tail, head + tail[:1] + own + tail[1:], head + draw.choice("aeiostn") + tail]
    )


def other_number(number: int, draw: random.Random) -> int:
    return draw.choice([number + 1, number - 1, number + 2, number * 2, number // 2, number + draw.randint(3, 50)])


def misspell_type(layer: Layer, draw: random.Random) -> None:
    layer.spec[layer.kind] = mistyped(layer.spec[layer.kind], draw)


def change_rank(layer: Layer, draw: random.Random) -> None:
    layer.spec[layer.kind] = re.sub("2(?=[dD])", draw.choice("13"), layer.spec[layer.kind])


def misspell_option(layer: Layer, draw: random.Random) -> None:
    keys = [key for key in layer.options if key not in STRUCTURE]
    if keys and layer.kind != "class_name":
        key = draw.choice(keys)
        layer.options[mistyped(key, draw)] = layer.options.pop(key)


def misspell_input(layer: Layer, draw: random.Random) -> None:
    if inputs := layer.spec.get("inputs"):
        at = draw.randrange(len(inputs))
        inputs[at] = mistyped(inputs[at], draw)


def change_number(layer: Layer, draw: random.Random) -> None:
    def is_number(value: Any) -> bool:
        return type(value[0] if isinstance(value, list) and value else value) is int

    keys = [key for key, value in layer.options.items() if is_number(value)]
    if keys := [key for key in keys if layer.kind != "class_name" or key in KERAS_NUMBERS]:
        key = draw.choice(keys)
        old = layer.options[key]
        if key == "perm":
            draw.shuffle(old)
        elif isinstance(old, list):
            layer.options[key] = [other_number(old[0], draw)] * len(old)
        else:
            layer.options[key] = other_number(old, draw)


def drop_padding(layer: Layer, _: random.Random) -> None:
    if "padding" in layer.options:
        layer.options["padding"] = "valid" if isinstance(layer.options["padding"], str) else 0


def drop_layer(layer: Layer, _: random.Random) -> None:
    if layer.siblings and "inputs" not in layer.spec:
        layer.siblings[:] = [sibling for sibling in layer.siblings if sibling is not layer.spec]


def change_constant(layer: Layer, draw: random.Random) -> None:
    constants = layer.model.get("constants", {})
    for name in (name for name in layer.spec.get("inputs", ()) if name in constants):
        numbers = constants[name]["value"] if isinstance(constants[name], dict) else constants[name]
        if numbers is constants[name] and draw.random() < 0.3:
            numbers.reverse()
        elif type(numbers[at := draw.randrange(len(numbers))]) is int:
            numbers[at] = max(other_number(numbers[at], draw), 1)


MISTAKES: list[Callable[[Layer, random.Random], None]] = [
    misspell_type,
    change_rank,
    misspell_option,
    misspell_input,
    change_number,
    change_number,
    drop_padding,
    drop_layer,
    change_constant,
]


def break_one_layer(model: Json, draw: random.Random) -> tuple[Json, str]:
    """A copy with one change, which may leave it valid, and what the change was."""
    while True:
        broken = copy.deepcopy(model)
        layer, mistake = draw.choice(list(layers(broken))), draw.choice(MISTAKES)
        mistake(layer, draw)
        if broken != model:
            return broken, f"{mistake.__name__} of {layer.spec.get('name', layer.spec[layer.kind])}"
