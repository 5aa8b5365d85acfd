"""The peak memory of traced programs, against what PyTorch allocates when it runs them on a CPU."""

import functools
import itertools
import unittest
import weakref
from collections.abc import Callable
from typing import Any

import shaped
import torch
from shaped import Spec
from torch import nn
from torch.nn import functional
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint


class Allocations(TorchDispatchMode):
    """Adds up the storages that are alive."""

    def __init__(self) -> None:
        super().__init__()
        self.peak = 0
        self._sizes: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def add(self, tensors: Any) -> None:
        for tensor in pytree.tree_leaves(tensors):
            if isinstance(tensor, torch.Tensor):
                self._sizes[tensor.untyped_storage()] = tensor.untyped_storage().nbytes()
        self.peak = max(self.peak, sum(self._sizes.values()))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        self.add(result)
        return result


def real_peak(model: nn.Module, x: Any, trains: bool = True, casts: bool = False) -> int:
    optimizer = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], foreach=True)
    with Allocations() as allocations, torch.set_grad_enabled(trains):
        allocations.add([*model.parameters(), *model.buffers(), x])
        for _ in range(2):
            with torch.autocast("cpu", enabled=casts):
                result = model(x)
            if trains:
                result.backward()
                optimizer.step()
                optimizer.zero_grad()
            del result
    return int(allocations.peak)


class Program(nn.Module):
    def __init__(self, forward: Callable[["Program", Any], Any], **layers: nn.Module) -> None:
        super().__init__()
        self.run = forward
        self.a, self.b = nn.Linear(16, 48), nn.Linear(48, 16)
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x: Any) -> Any:
        return self.run(self, x).mean()


def plain(m: Any, x: Any) -> Any:
    return m.b(functional.gelu(m.a(x)))


def attention(m: Any, x: Any) -> Any:
    q, k, v = (part.unflatten(-1, (2, 8)).transpose(1, 2) for part in m.a(x).chunk(3, -1))
    scores = q @ k.transpose(-1, -2) / 4
    return (scores.softmax(-1) @ v).transpose(1, 2).reshape(x.shape)


def contracted(m: Any, x: Any) -> Any:
    q, k, v = m.a(x).unflatten(-1, (3, 2, 8)).unbind(2)
    return torch.einsum("bhqk,bkhd->bqhd", torch.einsum("bqhd,bkhd->bhqk", q, k).softmax(-1), v)


def written_through_a_view(m: Any, x: Any) -> Any:
    result = x.new_zeros(*x.shape[:2], 32)
    result[..., :16].add_(plain(m, x))
    return result.tanh()


def with_a_teacher(m: Any, x: Any) -> Any:
    with torch.no_grad():
        for _ in range(4):
            x = plain(m, x)
    return plain(m, x)


def convolved(m: Any, x: Any) -> Any:
    return functional.max_pool2d(functional.relu(m.norm(m.conv(x[:, None])), inplace=True), 2)


def after_a_layer(function: Callable[[Any, Any], Any], m: Any, x: Any) -> Any:
    return function(m, m.a(x))


def frozen(model: Any) -> Any:
    model.a.requires_grad_(False)
    return model


SEQUENCES = Spec(("batch", 24, 16))
MODELS: dict[str, Callable[[], nn.Module]] = {
    "plain": lambda: Program(plain),
    "frozen": lambda: frozen(Program(plain)),
    "unused layer": lambda: Program(plain, spare=nn.Linear(500, 500)),
    "attention": lambda: Program(attention),
    "einsum": lambda: Program(contracted),
    "written through a view": lambda: Program(written_through_a_view),
    "no_grad": lambda: Program(with_a_teacher),
    "convolution": lambda: Program(convolved, conv=nn.Conv2d(1, 8, 3), norm=nn.BatchNorm2d(8)),
    "encoder": lambda: Program(
        lambda m, x: m.layer(x), layer=nn.TransformerEncoderLayer(16, 2, 64, 0, batch_first=True)
    ),
}


def memory_of(model: Any, batch: int = 32, **options: Any) -> dict[str, Any]:
    reply = shaped.infer(shaped.trace(model, SEQUENCES), {"batch": batch}, include=["memory"], **options)
    return dict(reply["memory"])


class MemoryTest(unittest.TestCase):
    def assert_near(self, memory: dict[str, Any], real: int) -> None:
        self.assertAlmostEqual(memory["peak"] / real, 1, delta=0.1, msg=memory)
        self.assertEqual(sum(memory["parts"].values()), memory["peak"])

    def test_a_training_step(self) -> None:
        for name, make in MODELS.items():
            with self.subTest(name):
                self.assert_near(memory_of(make(), train="adam"), real_peak(make(), torch.rand(32, 24, 16)))

    def test_inference(self) -> None:
        for name, make in MODELS.items():
            with self.subTest(name):
                self.assert_near(memory_of(make()), real_peak(make(), torch.rand(32, 24, 16), trains=False))

    def test_functions_of_several_calls_are_not_counted_low(self) -> None:
        functions: dict[str, Callable[[Any, Any], Any]] = {
            "attention with weights": lambda m, x: m.attention(*[x[..., :16]] * 3)[0],
            "cumsum": lambda m, x: x.cumsum(-1),
            "logsumexp": lambda m, x: x.logsumexp(-1),
            "nanmean": lambda m, x: x.nanmean(-1),
            "sinc": lambda m, x: x.sinc(),
            "tan": lambda m, x: x.tan(),
            "pow": lambda m, x: x.pow(x * 2),
            "tanhshrink": lambda m, x: functional.tanhshrink(x),
            "l1_loss": lambda m, x: functional.l1_loss(x, x * 2),
            "hinge_embedding_loss": lambda m, x: functional.hinge_embedding_loss(x, x.detach()),
        }
        for (name, function), trains in itertools.product(functions.items(), (False, True)):
            model = Program(functools.partial(after_a_layer, function), attention=nn.MultiheadAttention(16, 2))
            with self.subTest(name, trains=trains):
                peak = (memory_of(model, train="adam") if trains else memory_of(model))["peak"]
                self.assertGreater(peak, 0.9 * real_peak(model, torch.rand(32, 24, 16), trains))

    def test_autocast_by_option_and_in_the_trace(self) -> None:
        model = Program(plain)
        by_option = memory_of(model, train="adam", amp="bfloat16")
        self.assert_near(by_option, real_peak(model, torch.rand(32, 24, 16), casts=True))
        with torch.autocast("cpu"):
            self.assertEqual(memory_of(model, train="adam")["parts"], by_option["parts"])

    def test_a_region_without_autocast_stays_in_float32(self) -> None:
        def exact(m: Any, x: Any) -> Any:
            with torch.autocast("cpu", enabled=False):
                return plain(m, x)

        in_float32 = memory_of(Program(plain), train="sgd")["peak"]
        self.assertEqual(memory_of(Program(exact), train="sgd", amp="float16")["peak"], in_float32)

    def test_what_cannot_be_followed_gives_no_figure(self) -> None:
        class Step(torch.autograd.Function):
            @staticmethod
            def forward(ctx: Any, x: Any) -> Any:
                return (x > 0).float()

        programs: dict[str, Callable[[Any, Any], Any]] = {
            "under checkpointing": lambda m, x: checkpoint(plain, m, x, use_reentrant=False),
            "reentrant checkpointing": lambda m, x: checkpoint(m.b, m.a(x), use_reentrant=True),
            "autograd.Function": lambda m, x: m.b(Step.apply(m.a(x))),
            "a backward pass": lambda m, x: torch.autograd.grad(plain(m, x).sum(), [x], create_graph=True)[0],
            "data decides": lambda m, x: plain(m, x)[x > 0],
        }
        for reason, program in programs.items():
            with self.subTest(reason):
                memory = memory_of(Program(program), train="adam")
                self.assertIsNone(memory["peak"])
                self.assertIn(reason, memory["reason"])

    def test_check_holds_batches_to_fit(self) -> None:
        model = Program(plain)
        with torch.no_grad():
            report = shaped.check(model, SEQUENCES, train="adam", fit="1M")
        largest = report.symbols["batch"]["max"]
        self.assertLessEqual(memory_of(model, largest, train="adam")["peak"], 1 << 20)
        self.assertGreater(memory_of(model, largest + 1, train="adam")["peak"], 1 << 20)
        self.assertIn("activations:", str(report))
        self.assertEqual(report.check(torch.rand(largest, 24, 16)), {"batch": largest})
        with self.assertRaisesRegex(shaped.ShapeError, f"the nearest size that does is {largest}$"):
            report.check(torch.rand(largest + 1, 24, 16))

    def test_real_tensors_need_no_symbols(self) -> None:
        model = Program(plain)
        report = shaped.check(model, torch.rand(32, 24, 16), train="adam", fit="1G")
        self.assertEqual(report.memory, memory_of(model, train="adam"))

    def test_a_model_that_never_fits_takes_no_batch(self) -> None:
        report = shaped.check(Program(plain), SEQUENCES, amp=torch.bfloat16, fit=1000)
        self.assertEqual([error["code"] for error in report.errors], ["out_of_memory"])
        with self.assertRaisesRegex(shaped.ShapeError, "does not fit"):
            report.check(torch.rand(1, 24, 16))
