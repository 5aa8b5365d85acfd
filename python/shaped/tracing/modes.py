"""The modes of autograd and autocast around a call. They change no shape, but decide what it does with memory."""

from typing import Any

import torch

_DEVICES = ("cuda", "cpu", "xpu", "mps")


def _autocast_depth() -> int:
    torch.autocast_increment_nesting()
    return int(torch.autocast_decrement_nesting())


class Modes:
    """Only what the program changes is noted, so a trace that is made under `no_grad` still serves for training."""

    def __init__(self) -> None:
        self._had_gradients = torch.is_grad_enabled()
        self._depth = _autocast_depth()

    def keywords(self) -> dict[str, Any]:
        keywords: dict[str, Any] = {}
        if autograd := self._autograd():
            keywords["autograd"] = autograd
        if torch._C._is_any_autocast_enabled():
            device = next((name for name in _DEVICES if torch.is_autocast_enabled(name)), "cuda")
            keywords["autocast"] = torch.get_autocast_dtype(device)
        elif _autocast_depth() > self._depth:
            keywords["autocast"] = False
        return keywords

    def _autograd(self) -> str | None:
        if torch.is_grad_enabled():
            return "checkpoint" if torch._C._autograd._top_saved_tensors_default_hooks(False) else None
        # The forward of an autograd.Function runs with both kinds of gradient off.
        if not torch._C._is_fwd_grad_enabled() and not torch.is_inference_mode_enabled():
            return "function"
        return "off" if self._had_gradients else None
