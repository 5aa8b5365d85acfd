"""`check` and its report, against what PyTorch really does."""

import itertools
import math
import subprocess
import sys
import unittest
from collections.abc import Callable
from typing import Any

import shaped
import torch
from harness import ROOT, running
from shaped import Spec
from torch import nn
from torch.nn import functional

ROWS = Spec(("n", "t"))
IMAGES, LABELS = Spec(("batch", 3, "h", "w")), Spec(("labels",), torch.int64)


class Classifier(nn.Module):
    def __init__(self, width: int = 8) -> None:
        super().__init__()
        self.conv, self.fc = nn.Conv2d(3, 4, 5), nn.Linear(64, 8)
        self.norm, self.head = nn.BatchNorm1d(8), nn.Linear(width, 10)

    def forward(self, images: Any, labels: Any) -> Any:
        features = self.norm(self.fc(self.conv(images).flatten(1)))
        return functional.cross_entropy(self.head(features), labels)


def limited(x: Any) -> Any:
    assert x.size(1) <= 6, f"{x.size(1)} is too long"
    return x


def padded(x: Any) -> Any:
    return functional.pad(x, (0, 1)) if x.size(1) % 2 else x


def either(x: Any) -> Any:
    if x.size(0) > 2 and x.size(1) > 4:
        raise ValueError("too large")
    return x


def forgiving(x: Any) -> Any:
    try:
        return x.view(3, -1)
    except RuntimeError:
        return x


PROGRAMS: dict[str, Callable[[Any], Any]] = {
    "assert": limited,
    "branch": padded,
    "two conditions": either,
    "len": lambda x: x.reshape(len(x), 1, -1),
    "iteration": lambda x: torch.stack([row * 2 for row in x], 1),
    "range": lambda x: torch.stack([x[:, i] for i in range(x.size(1))]),
    "chunks": lambda x: torch.stack([part.sum() for part in x.split(2, 1)]),
    "squeeze": lambda x: x.new_zeros(x.squeeze().dim()),
    "square root": lambda x: x.view(-1, int(x.size(1) ** 0.5), int(math.sqrt(x.size(1)))),
    "odd power": lambda x: x.new_zeros(int(x.size(1) ** 0.7)),
    "rounding": lambda x: x.new_zeros(math.ceil(x.size(1) / 3), round(x.size(0) * 0.5)),
    "isinstance": lambda x: x[0] if isinstance(x.size(0), int) else x,
    "dict key": lambda x: x.new_zeros({2: 5, 3: 1}.get(x.size(0), 4)),
    "stride": lambda x: x.new_zeros(x.stride(0)),
    "contents from sizes": lambda x: x.new_zeros(int(torch.arange(x.size(1)).cumsum(0)[-1])),
    "write through a view": lambda x: (lambda k: (k[0].add_(2), x.new_zeros(int(k[0])))[1])(torch.tensor([1, 1])),
}


class SoundnessTest(unittest.TestCase):
    def test_no_trace_is_false_at_other_sizes(self) -> None:
        for name, program in PROGRAMS.items():
            report = shaped.check(program, (ROWS,), example={"n": 2, "t": 4})
            graphs = [shaped.trace(program, (ROWS,), example={"n": 2, "t": 4}), *report.graphs]
            self.assertTrue(report.ok, f"{name}: {report}")
            for n, t in itertools.product((1, 2, 3), (1, 3, 4, 6, 7, 9)):
                with self.subTest(name, n=n, t=t):
                    self.compare(program, report, graphs, {"n": n, "t": t})

    def compare(self, program: Any, report: shaped.Report, graphs: list[Any], sizes: dict[str, int]) -> None:
        x = torch.zeros(*sizes.values())
        try:
            real = list(program(x).shape)
        except (AssertionError, RuntimeError, ValueError):
            real = None
            self.assertRaises(shaped.ShapeError, report.check, x)
        else:
            self.assertEqual(report.check(x), sizes)
        for reply in (shaped.infer(graph, sizes) for graph in graphs):
            if not reply.warnings and not any(error["code"] == "untraced" for error in reply.errors):
                self.assertEqual(reply.outputs[0]["shape"] if reply.ok else None, real)


class CheckTest(unittest.TestCase):
    def conditions(self, report: shaped.Reply) -> tuple[list[str], list[str]]:
        return [item["expr"] for item in report.constraints], [item["expr"] for item in report.assumptions]

    def test_an_assert_is_assumed_by_trace_and_required_by_check(self) -> None:
        self.assertEqual(self.conditions(shaped.infer(shaped.trace(limited, (ROWS,)))), ([], ["t <= 6"]))
        report = shaped.check(limited, (ROWS,))
        self.assertEqual(self.conditions(report), (["t <= 6"], []))
        with self.assertRaisesRegex(shaped.ShapeError, "(?s)AssertionError.*nearest size that can is 6"):
            report.check(torch.zeros(2, 9))

    def test_a_loss_that_broadcasts_fails_only_under_strict(self) -> None:
        def loss(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
            return ((x.sum(1, keepdim=True) - y) ** 2).mean()

        inputs = (ROWS, shaped.Spec(["n"]))
        report = shaped.check(loss, inputs)
        self.assertEqual((report.ok, [warning["code"] for warning in report.warnings]), (True, ["loss_broadcast"]))
        self.assertFalse(shaped.check(loss, inputs, strict=True))

    def test_both_sides_of_a_branch(self) -> None:
        report = shaped.check(padded, (ROWS,))
        self.assertEqual([shaped.infer(graph).outputs[0]["shape"][1] for graph in report.graphs], ["t", "t + 1"])
        self.assertIn("It also runs where", str(report))

    def test_a_caught_exception_refuses_no_batch(self) -> None:
        self.assertEqual(shaped.check(forgiving, (ROWS,), example={"n": 3}).check(torch.zeros(2, 2)), {"n": 2, "t": 2})
        graph = shaped.trace(forgiving, (ROWS,), example={"n": 2, "t": 2})
        self.assertEqual(shaped.infer(graph, {"n": 3}).errors[0]["code"], "untraced")

    def test_sizes_that_work_are_found(self) -> None:
        report = shaped.check(Classifier(), (IMAGES, LABELS))
        self.assertEqual(report.example, {"batch": 2, "h": 8, "w": 8, "labels": 2})
        self.assertEqual(report.outputs[0]["shape"], [])

    def test_a_broken_layer_is_blamed_with_the_users_line(self) -> None:
        (error,) = shaped.check(Classifier(width=9), (IMAGES, LABELS)).errors
        line = Classifier.forward.__code__.co_firstlineno + 2
        self.assertEqual((error["code"], error["scope"]), ("dim_mismatch", "head"))
        self.assertTrue(error["source"].endswith(f"torch_test_check.py:{line}"), error["source"])
        self.assertIn("head.weight", error["origins"])

    def test_an_example_that_fails_is_never_taken_for_the_whole_model(self) -> None:
        example = {"batch": 2, "h": 9, "w": 8, "labels": 2}
        graph = shaped.trace(Classifier(), (IMAGES, LABELS), example=example)
        self.assertEqual(graph["nodes"][-1]["op"], "nn.functional.linear")
        self.assertEqual([error["code"] for error in shaped.infer(graph).errors], ["untraced"])
        (error,) = shaped.check(Classifier(), (IMAGES, LABELS), example=example).errors
        self.assertEqual(error["scope"], "fc")
        self.assertIn("9 by 8 cannot run", error["hint"])

    def test_wrong_dtypes_are_refused(self) -> None:
        for images, labels in (("uint8", "int64"), ("float64", "int64"), ("float32", "float32")):
            with self.subTest(images=images, labels=labels):
                self.assertFalse(shaped.check(Classifier(), (Spec(IMAGES.shape, images), Spec(("batch",), labels))))

    def test_soft_labels_are_accepted(self) -> None:
        self.assertTrue(shaped.check(Classifier(), (IMAGES, Spec(("batch", 10)))))

    def test_real_batches(self) -> None:
        report = shaped.check(Classifier(), (IMAGES, LABELS))
        x, y = torch.zeros(4, 3, 8, 8), torch.zeros(4, dtype=torch.int64)
        sizes = {"batch": 4, "h": 8, "w": 8, "labels": 4}
        for found in (report.check(x, y), report.check([x, y]), report.check({"images": x, "labels": y})):
            self.assertEqual(found, sizes)
        for batch, why in (
            ((x.byte(), y), "images is uint8"),
            ((x.double(), y), "images is float64"),
            ((x, y.float()), "labels is float32"),
            ((x, y[:3]), "labels=3 cannot run; the nearest size that can is 4"),
            ((x[:1], y[:1]), " in norm"),
            ((x[:, :1], y), r"must be \[batch, 3, h, w\]"),
            ((x,), "no tensor for labels"),
        ):
            with self.subTest(why), self.assertRaisesRegex(shaped.ShapeError, why):
                report.check(*batch)
        shaped.check(Classifier().eval(), (IMAGES, LABELS)).check(x[:1], y[:1])

    def test_a_sidecar_gives_the_same(self) -> None:
        with running() as daemon:
            theirs, own = (shaped.check(Classifier(), (IMAGES, LABELS), url=url) for url in (daemon.url, None))
            self.assertEqual((theirs, str(theirs), theirs.graph), (own, str(own), own.graph))

    def test_the_example_trains(self) -> None:
        output = subprocess.check_output([sys.executable, ROOT / "examples/train.py"], text=True)
        self.assertEqual(output.count("skipped a batch"), 1)
