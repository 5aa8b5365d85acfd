#!/usr/bin/env python3
"""Hold the peak memory of traces against PyTorch's MemTracker, on fake CPU tensors, so that nothing is computed.

Needs torch, timm, transformers and the shaped package. Prints the table of docs/cost.md; exits 1 if an estimate is
more than 10% off.
"""

import argparse
import sys
from typing import Any
from unittest import mock

import shaped
import timm
import torch
import transformers
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.mem_tracker import MemTracker

MODELS = ["resnet50", "mobilenetv3_large_100", "convnext_tiny", "vit_base_patch16_224", "swin_tiny_patch4_window7_224"]
MODELS += ["bert", "gpt2", "llama"]
BATCH, LENGTH, LAYERS, TOLERANCE = 32, 256, 4, 0.1


class WithLoss(nn.Module):
    """A model of timm's, or a language model of a few layers. It has no dropout, which a CPU runs in another way."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.reads_images = timm.is_model(name)
        if self.reads_images:
            self.model = timm.create_model(name)
            self.input = shaped.Spec((BATCH, *timm.data.resolve_model_data_config(self.model)["input_size"]))
            return
        config = transformers.AutoConfig.for_model(name, num_hidden_layers=LAYERS, use_cache=False)
        config.update({key: 0.0 for key, value in config.to_dict().items() if "drop" in key and value})
        self.model = transformers.AutoModelForCausalLM.from_config(config)  # type: ignore[no-untyped-call, unused-ignore]
        self.input = shaped.Spec((BATCH, LENGTH), torch.int64)

    def forward(self, x: torch.Tensor) -> Any:
        if self.reads_images:
            return nn.functional.cross_entropy(self.model(x), torch.zeros(BATCH, dtype=torch.int64))
        # transformers reads its masks' contents unless it is being compiled.
        with mock.patch.object(torch.compiler, "_is_compiling_flag", True):
            return self.model(input_ids=x, labels=x).loss


def estimated(name: str, trains: bool) -> int:
    with torch.device("meta"):
        model = WithLoss(name).train(trains)
    return int(shaped.check(model, model.input, include=["memory"], train="adam" if trains else None)["memory"]["peak"])


def tracked(name: str, trains: bool) -> int:
    with torch.device("meta"):
        model = WithLoss(name).train(trains)
    with FakeTensorMode(allow_non_fake_inputs=True), torch.set_grad_enabled(trains):
        fakes = {old: torch.empty(old.shape, dtype=old.dtype) for old in model.buffers()}
        fakes |= {old: nn.Parameter(torch.empty(old.shape, dtype=old.dtype)) for old in model.parameters()}
        for module in model.modules():
            for key, old in [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]:
                setattr(module, key, fakes[old])
        x = torch.zeros(model.input.shape_at({}), dtype=getattr(torch, model.input.dtype_name))
        optimizer, tracker = torch.optim.Adam(model.parameters(), foreach=True), MemTracker()
        tracker.track_external(model, optimizer, x)
        with tracker:
            for _ in range(1 + trains):  # the first step makes the optimiser's state
                loss = model(x)
                if trains:
                    loss.backward()
                    optimizer.step()
                    optimizer.zero_grad()
                tracker.reset_mod_stats()
    return int(tracker.get_tracker_snapshot("peak")[torch.device("cpu")]["Total"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="names of timm's, or model types of transformers")
    print("| model | inference | ours | Adam | ours |\n| --- | --: | --: | --: | --: |")
    agree = True
    for name in parser.parse_args().models:
        cells = [name]
        for trains in (False, True):
            real = tracked(name, trains)
            difference = estimated(name, trains) / real - 1
            agree &= abs(difference) <= TOLERANCE
            cells += [f"{real / 2**30:.2f} GiB", f"{round(100 * difference, 1) + 0:+.1f}%"]
        print("| " + " | ".join(cells) + " |", flush=True)
    return int(not agree)


if __name__ == "__main__":
    sys.exit(main())
