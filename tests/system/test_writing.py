"""`shaped infer -o` and `format=onnx`: what happens to files, and to memory. The unit tests have what is declared."""

import os
import resource
import shutil
import stat
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PROGRAM, UNET, chain, running
from protobuf_fields import TENSOR_BYTES, field, weight

MIB = 1 << 20


def shaped(*arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([PROGRAM, "infer", *arguments], capture_output=True, timeout=120, check=False)


def peak_memory(process: int) -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) << 10


class WritingTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.model = Path(shutil.copy(UNET, self.folder / "model.onnx"))
        self.written = shaped(UNET, "-o", "-").stdout

    def assert_untouched(self, result: subprocess.CompletedProcess[bytes], status: int, cause: bytes) -> None:
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(cause, result.stderr)
        self.assertEqual(self.model.read_bytes(), UNET.read_bytes())
        self.assertEqual(list(self.folder.iterdir()), [self.model])

    def test_every_way_gives_the_same_file(self) -> None:
        self.assertGreater(len(self.written), UNET.stat().st_size)
        result = shaped(self.model, "-o", self.folder / "out.onnx")
        self.assertEqual((result.returncode, result.stdout), (0, shaped(UNET).stdout))
        self.assertEqual((self.folder / "out.onnx").read_bytes(), self.written)
        self.assertEqual(shaped(UNET, "--format", "onnx").stdout, self.written)
        with running() as daemon:
            reply = daemon.send("POST", "/infer?format=onnx", UNET.read_bytes())
        self.assertEqual((reply.headers["Content-Type"], reply.body), ("application/octet-stream", self.written))

    def test_replaces_its_input_through_a_link(self) -> None:
        self.model.chmod(0o640)
        link = self.folder / "link.onnx"
        link.symlink_to(self.model.name)
        self.assertEqual(shaped(link, "-o", link).returncode, 0)
        self.assertEqual(self.model.read_bytes(), self.written)
        self.assertEqual(stat.S_IMODE(self.model.stat().st_mode), 0o640)
        self.assertEqual(sorted(self.folder.iterdir()), [link, self.model])

    def test_a_failed_write_leaves_the_old_file(self) -> None:
        result = subprocess.run(
            [PROGRAM, "infer", self.model, "-o", self.model],
            capture_output=True,
            check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
        self.assert_untouched(result, 2, b"cannot write")
        self.assert_untouched(shaped(self.model, "-o", self.folder / "missing/out.onnx"), 2, b"cannot write")

    def test_only_a_valid_onnx_file_is_written(self) -> None:
        self.assert_untouched(shaped(self.model, "-o", self.model, "--bind", "height=3"), 1, b"not written")
        command = [PROGRAM, "infer", "-", "-o", str(self.model)]
        self.assert_untouched(subprocess.run(command, input=chain(1), capture_output=True, check=False), 2, b"is JSON")

    def test_external_data(self) -> None:
        outside = field(14, 1) + field(13, field(1, b"location") + field(2, b"weights.bin"))
        self.model.write_bytes(UNET.read_bytes() + field(7, weight(b"far", outside)))
        data, other = self.folder / "weights.bin", self.folder / "other"
        data.write_bytes(bytes(TENSOR_BYTES))
        other.mkdir()
        self.assertEqual(shaped(self.model, "-o", other / "../out.onnx").stderr, b"")
        moved = shaped(self.model, "-o", other / "out.onnx")
        self.assertEqual(moved.returncode, 0)
        self.assertIn(b"external data in weights.bin", moved.stderr)
        shutil.copy(data, other)
        self.assertEqual(shaped(self.model, "-o", other / "out.onnx").stderr, b"")
        self.assertEqual(shaped(self.model, "-o", data).returncode, 2)
        self.assertEqual(data.read_bytes(), bytes(TENSOR_BYTES))

    def test_the_weightless_form(self) -> None:
        body = UNET.read_bytes() + field(7, weight(b"w", field(9, bytes(TENSOR_BYTES))))
        self.model.write_bytes(body)
        small = self.folder / "small.onnx"
        result = shaped(self.model, "--format", "weightless", "-o", small, "--bind", "height=3")
        self.assertEqual((result.returncode, result.stdout), (0, b""))
        self.assertLess(small.stat().st_size, UNET.stat().st_size + 30)
        self.assertEqual(shaped(small, "--include", "cost").stdout, shaped(self.model, "--include", "cost").stdout)
        piped = subprocess.check_output([PROGRAM, "infer", "-", "--format", "weightless"], input=body)
        self.assertEqual(piped, small.read_bytes())
        with running() as daemon:
            self.assertEqual(daemon.send("POST", "/infer?format=weightless", body).body, piped)
        self.assertIn(b"would be lost", shaped(self.model, "--format", "weightless", "-o", self.model).stderr)
        self.assertEqual(self.model.read_bytes(), body)

    def test_a_pipe_drops_its_weights(self) -> None:
        self.model.write_bytes(UNET.read_bytes() + field(7, weight(b"w", field(9, bytes(100 * MIB)))))
        with subprocess.Popen([PROGRAM, "infer", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin
            process.stdin.write(self.model.read_bytes())
            self.assertLess(peak_memory(process.pid), 50 * MIB)
            self.assertEqual(process.communicate()[0], shaped(self.model).stdout)

    def peak_of_command(self, source: str | Path, given: bytes, size: int) -> tuple[bytes, int]:
        """The peak is read while the command waits to write its last part."""
        command = [PROGRAM, "infer", str(source), "-o", "-"]
        # AddressSanitizer would hold on to every buffer that the pipe has outgrown.
        environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write(given)
            process.stdin.close()
            most = process.stdout.read(size - 2 * MIB)
            peak = peak_memory(process.pid)
            return most + process.stdout.read(), peak

    def test_weights_are_not_held(self) -> None:
        data = field(9, os.urandom(TENSOR_BYTES))
        weights = b"".join(weight(b"w%d" % index, data) for index in range(192 * MIB // TENSOR_BYTES))
        body = UNET.read_bytes() + field(7, weights)
        self.model.write_bytes(body)
        with running() as daemon:
            written = daemon.send("POST", "/infer?format=onnx", body).body
            self.assertLess(peak_memory(daemon.process.pid), 100 * MIB)
        self.assertTrue(weights in written)
        for source, given in ((self.model, b""), ("-", body)):
            with self.subTest(source):
                output, peak = self.peak_of_command(source, given, len(body))
                self.assertTrue(output == written)
                self.assertLess(peak, 100 * MIB)
