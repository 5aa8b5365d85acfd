"""The command line, and the pre-flight example."""

import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

from harness import FAULTY, LAYER, PROGRAM, ROOT, UNET, chain, free_port, running

NODES = 200_000


def shaped(*arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([PROGRAM, *arguments], input=given, capture_output=True, timeout=120, check=False)


class CommandTest(unittest.TestCase):
    def test_answers_are_the_daemons(self) -> None:
        with running() as daemon:
            for arguments, path, body, status in [
                (["infer", "-"], "/infer?format=text", chain(3000), 0),
                (["infer", "--json", "-", "--bind", "batch=2"], "/infer?bind=batch=2", chain(2), 0),
                (["infer", "-", "--input", "t0:n,2", "--json"], "/infer?input=t0:n,2", chain(2), 0),
                (["infer", "-", "--nodes", "errors"], "/infer?nodes=errors&format=text", FAULTY, 1),
                (["infer", "-", "--json"], "/infer", b"{", 2),
                (["infer", str(UNET)], "/infer?format=text", UNET.read_bytes(), 0),
                (["block", "-", "--include=cost"], "/block?include=cost&format=text", LAYER, 0),
            ]:
                with self.subTest(arguments):
                    result = shaped(*arguments, given=body)
                    self.assertEqual(result.returncode, status, result.stderr)
                    self.assertEqual(result.stdout, daemon.send("POST", path, body).body)
            for vocabulary in ("ops", "blocks"):
                self.assertEqual(shaped(vocabulary).stdout, daemon.send("GET", f"/{vocabulary}").body)
            for kind in ("graph", "block"):
                self.assertEqual(shaped("schema", kind).stdout, daemon.send("GET", f"/schemas/{kind}.json").body)

    def test_strict_fails_on_a_warning(self) -> None:
        body = b'{"inputs": [["n", 28, 28, 3]], "block": {"type": "conv2d", "filters": 8, "kernel": 3}}'
        self.assertEqual(shaped("block", "-", given=body).returncode, 0)
        result = shaped("block", "-", "--strict", given=body)
        self.assertEqual(result.returncode, 1)
        self.assertTrue(result.stdout.endswith(b"failed under strict, 1 warning\n"), result.stdout)
        self.assertEqual(shaped("infer", str(UNET), "--strict").returncode, 0)

    def on_a_terminal(self, *flags: str, **environment: str) -> bytes:
        screen, terminal = pty.openpty()
        command = [PROGRAM, "infer", "-", "--nodes", "errors", *flags]
        subprocess.run(command, input=FAULTY, stdout=terminal, env=environment, timeout=120, check=False)
        os.close(terminal)
        with open(screen, "rb", buffering=0) as shown:
            return shown.read(4096)

    def test_colour_is_for_terminals(self) -> None:
        red, plain = b"\x1b[1;31merror[", b"error["
        self.assertTrue(self.on_a_terminal().startswith(red))
        self.assertTrue(self.on_a_terminal(NO_COLOR="").startswith(red))
        self.assertTrue(self.on_a_terminal("--color", "always", NO_COLOR="1").startswith(red))
        self.assertTrue(self.on_a_terminal(NO_COLOR="1").startswith(plain))
        self.assertTrue(self.on_a_terminal(TERM="dumb").startswith(plain))
        self.assertTrue(self.on_a_terminal("--color", "never").startswith(plain))
        self.assertNotIn(b"\x1b", shaped("infer", "-", given=FAULTY).stdout)

    def test_what_cannot_be_used_exits_2_and_says_why(self) -> None:
        for arguments, cause in [
            (["infer", "-"], "empty"),
            (["infer", "no-such-file"], "no-such-file: No such file"),
            (["infer", str(ROOT)], "Is a directory"),
            (["block"], "one FILE"),
            (["infer", str(UNET), "--bind", "nothing=1"], "nothing"),
            (["infer", str(UNET), "--bind", "height=1.5"], "whole number"),
            (["infer", str(UNET), "--include", "colour"], "colour"),
            (["infer", str(UNET), "--request-work", "100"], "work budget of 100 steps"),
            (["infer", str(UNET), "--request-memory", "1"], "1M or more"),
            (["infer", "-", "--colour"], "--colour"),
            (["infre", "-"], "not a command"),
            (["--port", "65536"], "from 0 to 65535"),
            (["--threads", "0"], "from 1 to"),
            (["--cache", "12X"], "a size"),
            (["--max-memory", "99999999999T"], "a size"),
            (["--max-memory", "512"], "1M or more"),
            (["--token-file", "/dev/null"], "empty"),
        ]:
            with self.subTest(arguments):
                result = shaped(*arguments)
                self.assertEqual((result.returncode, result.stdout), (2, b""))
                self.assertIn(cause, result.stderr.decode())

    def test_a_port_in_use_exits_1(self) -> None:
        with running() as daemon:
            result = shaped("--port", str(daemon.port))
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"already in use", result.stderr)

    def test_every_flag_is_in_the_manual(self) -> None:
        for arguments, page in [(["--help"], "operations.md"), (["infer", "--help"], "cli.md")]:
            flags = re.findall(r"^  (--[a-z-]+)", shaped(*arguments).stdout.decode(), re.MULTILINE)
            self.assertTrue(flags)
            for flag in flags:
                self.assertIn(f"`{flag}", (ROOT / "docs" / page).read_text())


def shrink(path: Path) -> None:
    os.truncate(path, 0)


def rewrite(path: Path) -> None:
    with path.open("r+b") as file:
        file.write(chain(NODES, width=5))


def replace(path: Path) -> None:
    other = path.with_suffix(".new")
    other.write_bytes(chain(2))
    other.replace(path)


class ChangingFileTest(unittest.TestCase):
    def infer_during(self, change: Callable[[Path], None], path: Path) -> tuple[int, bytes, bytes]:
        """Pauses the command once it has mapped the file, which it then takes a while to read."""
        with subprocess.Popen([PROGRAM, "infer", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            while path.name not in Path(f"/proc/{process.pid}/maps").read_text():
                self.assertIsNone(process.poll())
            process.send_signal(signal.SIGSTOP)
            change(path)
            process.send_signal(signal.SIGCONT)
            output, errors = process.communicate()
        return process.returncode, output, errors

    def test_a_file_that_changes_exits_2_and_says_so(self) -> None:
        for change in (shrink, rewrite, replace):
            with self.subTest(change.__name__), tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "model.json")
                path.write_bytes(chain(NODES))
                status, output, errors = self.infer_during(change, path)
                self.assertEqual((status, output[:100]), (2, b""))
                self.assertIn(b"model.json changed while it was being read", errors)


class PreflightTest(unittest.TestCase):
    def preflight(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, str(ROOT / "examples/preflight.py"), str(UNET), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_fails_only_at_sizes_that_cannot_run(self) -> None:
        with running() as daemon:
            self.assertEqual(self.preflight("--url", daemon.url, "--bind", "height=64,width=64").returncode, 0)
            result = self.preflight("--url", daemon.url, "--bind", "height=100,width=64")
        self.assertEqual(result.returncode, 1)
        self.assertIn("height", result.stderr)

    def test_no_answer_is_not_a_pass(self) -> None:
        self.assertEqual(self.preflight("--url", f"http://127.0.0.1:{free_port()}", "--wait", "0").returncode, 2)
