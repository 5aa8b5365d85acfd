"""What `trace` records, and what it leaves alone."""

import copy
import functools
import io
import pickle
import random
import subprocess
import sys
import unittest
from collections.abc import Callable
from typing import Any

import shaped
import torch
from shaped import Spec
from torch import nn

ROWS = Spec(("n", 4))


class Stateful(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Dropout(), nn.LazyLinear(3))
        self.register_buffer("steps", torch.zeros(()))
        self.seen: list[Any] = []

    def forward(self, x: Any) -> Any:
        self.steps.add_(1)
        self.register_buffer("last", x)
        self.seen.append(random.random() + torch.rand(()).item())
        self.layers[0].weight.data.mul_(2)
        self.layers[0].bias.data = torch.ones(4)
        result = self.layers(x)
        self.eval()
        return result


def reply_for(program: Any, *args: Any) -> shaped.Reply:
    return shaped.infer(shaped.trace(program, args))


class TraceTest(unittest.TestCase):
    def test_a_script_that_imports_only_torch(self) -> None:
        # PyTorch loads some of its modules late, and in this process other tests have loaded them.
        program = "lambda x: torch.arange(4) + x"
        script = f"import shaped, torch; shaped.check({program}, (shaped.Spec(('n', 4)),)).raise_for_errors()"
        result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_the_model_is_left_unchanged(self) -> None:
        model = Stateful()
        for program in (
            model,
            lambda x: model(x).sum().backward(),
            functools.partial(lambda models, x: models[0](x), [model]),
        ):
            state = copy.deepcopy((model.layers[:3].state_dict(), model.steps))
            generators = torch.get_rng_state().tolist(), random.getstate()
            self.assertTrue(shaped.check(program, (ROWS,)).ok)
            torch.testing.assert_close((model.layers[:3].state_dict(), model.steps), state, rtol=0, atol=0)
            self.assertEqual((torch.get_rng_state().tolist(), random.getstate()), generators)
            self.assertEqual((model.seen, hasattr(model, "last"), model.layers[0].weight.grad), ([], False, None))
            self.assertTrue(all(module.training for module in model.modules()))
            self.assertTrue(model.layers[3].has_uninitialized_params())
            self.assertFalse(torch.nn.modules.module._global_forward_pre_hooks or torch.compiler.is_compiling())
        self.assertEqual(model(torch.zeros(2, 4)).shape, (2, 3))

    def test_arguments_and_results_are_pytrees(self) -> None:
        def program(batch: Any, scale: int, *, extra: Any) -> Any:
            return {"b": (batch["x"].repeat(scale, 1), 7), "a": [extra, batch["y"][:, 1:]]}

        batch = {"x": ROWS, "y": Spec(("n", "t + 1"), torch.int64)}
        reply = shaped.infer(shaped.trace(program, (batch, 2), {"extra": torch.zeros(5)}))
        self.assertEqual([given["name"] for given in reply["inputs"]], ["batch.x", "batch.y", "extra"])
        self.assertEqual([output["shape"] for output in reply.outputs], [["2 * n", 4], [5], ["n", "t"]])

    def test_devices_change_nothing(self) -> None:
        layer = nn.Linear(4, 2, device="meta")
        reply = reply_for(lambda x: layer(x.cuda().to("cuda:1") + torch.ones(4, device="cuda")).cpu(), ROWS)
        self.assertEqual((reply.outputs[0]["shape"], reply.warnings), (["n", 2], []))

    def test_an_unknown_function_keeps_its_rank_and_dtype(self) -> None:
        @torch.library.custom_op("shaped_tests::twice", mutates_args=(), schema="(Tensor x) -> Tensor")  # type: ignore[untyped-decorator, unused-ignore]
        def twice(x: Any) -> Any:
            return torch.cat([x, x]).long()

        scripted = torch.jit.CompilationUnit("def f(x):\n    return torch.zeros(x.size(0) + 1, 2).long()\n").f
        for function in (twice, scripted):
            reply = reply_for(function, ROWS)
            self.assertEqual(reply.outputs[0]["dtype"], "int64")
            self.assertEqual([str(size)[0] for size in reply.outputs[0]["shape"]], ["_", "_"])
            self.assertEqual({warning["code"] for warning in reply.warnings}, {"unchecked"})

    def test_a_branch_on_data_is_reported_with_its_line(self) -> None:
        programs = (
            lambda x: x[0] if x.sum() > 0 else x,
            lambda x: x[0] if torch.rand(()) < 0.5 else x,
            lambda x: x.new_zeros(len(x.nonzero())),
            lambda x: torch.from_numpy(x.numpy()),
        )
        for program in programs:
            (warning,) = reply_for(program, ROWS).warnings
            self.assertTrue(warning["source"].endswith(f":{program.__code__.co_firstlineno}"), warning)

    def test_an_assert_on_data_is_passed(self) -> None:
        def program(x: Any) -> Any:
            assert (x < 0).any()
            return x.t()

        self.assertEqual(reply_for(program, ROWS).outputs[0]["shape"], [4, "n"])

    def test_contents_that_no_data_decides_are_simply_computed(self) -> None:
        reply = reply_for(lambda x: x.repeat(int(torch.linspace(0, 3, 4)[-1]), 1), ROWS)
        self.assertEqual((reply.outputs[0]["shape"], reply.warnings), (["3 * n", 4], []))

    def test_a_program_that_always_raises(self) -> None:
        (error,) = reply_for(lambda x: x.no_such_method(), ROWS).errors
        self.assertEqual(error["code"], "raised")
        self.assertIn("AttributeError", error["message"])

    def test_what_only_the_tracer_cannot_do_is_no_error_of_the_model(self) -> None:
        programs: list[Callable[[Any], Any]] = [
            pickle.dumps,
            lambda x: torch.save(x, io.BytesIO()),
            lambda x: x.new_empty(0).set_(x.untyped_storage()),
            lambda x: torch.nested.nested_tensor([x, x[:1]], layout=torch.jagged),
        ]
        for program in programs:
            program(torch.rand(3, 4))
            with self.subTest(program), self.assertRaises(shaped.TraceError):
                reply_for(program, ROWS)

    def test_a_failed_call_that_is_raised_again_is_an_error_of_the_model(self) -> None:
        def program(x: Any) -> Any:
            try:
                return x.permute(0, 1, 2)
            finally:
                x.sum()

        self.assertEqual([error["code"] for error in reply_for(program, ROWS).errors], ["raised"])

    def test_autocast_leaves_float_dtypes_open(self) -> None:
        layer = nn.Linear(4, 3)

        def program(x: Any, labels: Any) -> Any:
            with torch.autocast("cpu", torch.bfloat16):
                scores = layer(x).relu()
                return scores, scores.argmax(1), nn.functional.cross_entropy(scores, labels)

        reply = reply_for(program, ROWS, Spec(("n",), torch.int64))
        found = [(tensor["dtype"], tensor["shape"]) for tensor in reply.outputs]
        self.assertEqual(found, [(None, ["n", 3]), ("int64", ["n"]), (None, [])])
        self.assertEqual(([warning["code"] for warning in reply.warnings], reply.errors), (["unchecked"], []))
