"""The part of the package that needs no PyTorch."""

import json
import os
import socket
import ssl
import subprocess
import sys
import unittest
from unittest import mock

import shaped
from harness import ROOT, free_port, running
from protobuf_fields import TENSOR_BYTES, field, weight
from shaped.region import Region

UNET = ROOT / "examples/unet.onnx"
# Never regenerate these: every release must open them.
SAVED_TRACE = ROOT / "python/tests/trace_version_1.json"
SAVED_TRACE_WITH_MODES = ROOT / "python/tests/trace_version_2.json"


class InferTest(unittest.TestCase):
    def test_importing_does_not_import_torch(self) -> None:
        subprocess.run([sys.executable, "-c", "import shaped, sys; sys.exit('torch' in sys.modules)"], check=True)

    def test_fixes_are_applied_to_a_copy(self) -> None:
        node = {"op": "softmx", "inputs": ["a/b"], "attrs": {"axsi": 1}}
        model = {"inputs": {"a/b": ["n", 3]}, "nodes": [node]}
        fixed = shaped.apply_fix(model, shaped.infer(model).errors[0]["fix"])
        self.assertEqual(fixed["nodes"], [{"op": "softmax", "inputs": ["a/b"], "attrs": {"axis": 1}}])
        self.assertEqual(node["op"], "softmx")

    def test_every_form_of_body(self) -> None:
        graph = {"inputs": {"x": ["n", 3], "w": [3, 5]}, "nodes": [{"op": "matmul", "inputs": ["x", "w"]}]}
        self.assertEqual(shaped.infer(graph, {"n": 8}).outputs[0]["shape"], [8, 5])
        self.assertEqual(shaped.infer(json.dumps(graph), inputs={"x": ("a", 2, 3)}).outputs[0]["shape"], ["a", 2, 5])
        self.assertEqual(shaped.infer(UNET), shaped.infer(UNET.read_bytes()))

    def test_errors_are_an_answer(self) -> None:
        reply = shaped.infer(str(UNET), bind={"height": 100, "width": 64})
        self.assertFalse(reply)
        self.assertIn("error[dim_mismatch]", str(reply))
        with self.assertRaisesRegex(shaped.ShapeError, "nearest sizes that can are 96 and"):
            reply.raise_for_errors()

    def test_strict_fails_on_a_warning(self) -> None:
        graph = {"inputs": {"x": ["n", 6]}, "nodes": [{"op": "reshape", "inputs": ["x"], "attrs": {"shape": [2, 3]}}]}
        self.assertTrue(shaped.infer(graph))
        reply = shaped.infer(graph, strict=True)
        self.assertEqual((reply.ok, reply.errors), (False, []))
        with self.assertRaisesRegex(shaped.ShapeError, "runs only if it is 1"):
            reply.raise_for_errors()

    def test_a_refusal_raises(self) -> None:
        with self.assertRaisesRegex(shaped.Refused, "did you mean height"):
            shaped.infer(UNET, bind={"hieght": 8})

    def test_a_sidecar_gives_the_same(self) -> None:
        with running(token="secret") as daemon:
            with self.assertRaises(shaped.Refused) as refusal:
                shaped.infer(UNET, url=daemon.url)
            self.assertEqual(refusal.exception.status, 401)
            own = shaped.infer(UNET, {"height": 100})
            with mock.patch.dict(os.environ, SHAPED_URL=daemon.url, SHAPED_TOKEN="secret"):
                theirs = shaped.infer(UNET, {"height": 100})
                self.assertEqual((theirs, str(theirs)), (own, str(own)))

    def test_the_weightless_form_gives_the_same(self) -> None:
        whole = UNET.read_bytes() + field(7, weight(b"unused", field(9, bytes(TENSOR_BYTES))))
        small = shaped.weightless(whole)
        self.assertLess(len(small), len(whole) - TENSOR_BYTES + 10)
        self.assertEqual(shaped.infer(small, include="cost"), shaped.infer(whole, include="cost"))
        with running() as daemon:
            self.assertEqual(shaped.weightless(whole, url=daemon.url), small)

    def test_each_piece_of_an_upload_has_its_own_timeout(self) -> None:
        whole = UNET.read_bytes() + field(7, weight(b"unused", field(9, bytes(3 << 20))))
        sizes = []

        def measured(connection: socket.socket, data: bytes) -> None:
            sizes.append(len(data))
            socket.SocketType.sendall(connection, data)

        with running() as daemon, mock.patch("socket.socket.sendall", measured):
            self.assertEqual(shaped.infer(whole, url=daemon.url), shaped.infer(whole))
        self.assertEqual(max(sizes), 1 << 20)

    def test_an_upload_that_breaks_off_is_no_answer(self) -> None:
        def break_off(connection: socket.socket, data: bytes) -> None:
            # As TLS does, it fails while it holds a view of what it was sending.
            view = memoryview(data)
            if bytes(view[:4]) != b"POST":
                raise ssl.SSLEOFError

        with (
            running() as daemon,
            mock.patch.dict(os.environ, SHAPED_WAIT="0"),
            mock.patch("socket.socket.sendall", break_off),
            self.assertRaises(shaped.Unavailable),
        ):
            shaped.infer(UNET, url=daemon.url)

    def test_a_sidecar_that_is_away(self) -> None:
        with mock.patch.dict(os.environ, SHAPED_WAIT="0"), self.assertRaises(shaped.Unavailable):
            shaped.infer(UNET, url=f"http://127.0.0.1:{free_port()}")

    def test_a_saved_trace_answers_for_any_batch(self) -> None:
        self.assertEqual(shaped.infer(SAVED_TRACE, {"batch": 5, "t": 7}).outputs[0]["shape"], [5, 3, 6])
        self.assertIn("nearest size that can is 20", shaped.infer(SAVED_TRACE, {"t": 21}).errors[0]["hint"])

    def test_a_saved_trace_keeps_what_memory_needs(self) -> None:
        memory = shaped.infer(SAVED_TRACE_WITH_MODES, {"batch": 1000}, train="adam")["memory"]
        # A row has x and y (24 bytes each), y in 16 bits (12), z (8), and two float32 results (16 each).
        self.assertEqual(memory["parts"]["inputs"] + memory["parts"]["activations"], 100 * 1000)
        # Of 74 parameters, only the 28 of `mix` are both read and trained.
        self.assertEqual((memory["parts"]["parameters"], memory["parts"]["optimizer"]), (74 * 4, 2 * 28 * 4))

    def test_a_spec_refuses_what_is_no_size(self) -> None:
        for size in (-1, "h / 2", "open('x')", "a.b"):
            with self.subTest(size), self.assertRaises(ValueError):
                shaped.Spec((size,))


class RegionTest(unittest.TestCase):
    def test_an_example_meets_the_constraints(self) -> None:
        nodes = [{"name": "flat", "op": "Flatten", "inputs": ["x"]}, {"op": "matmul", "inputs": ["flat", "w"]}]
        for count, example in ((49, {"n": 2, "a": 7, "b": 7}), (34, {"n": 2, "a": 17, "b": 2})):
            region = Region(shaped.infer({"inputs": {"x": ["n", "a", "b"], "w": [count, 2]}, "nodes": nodes}))
            self.assertEqual(region.example({"n": 2, "a": 16, "b": 16}), example)
