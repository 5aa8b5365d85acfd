"""The command line, and the pre-flight example."""

import re
import subprocess
import sys
import unittest

from harness import FAULTY, LAYER, PROGRAM, ROOT, UNET, chain, free_port, running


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

    def test_what_cannot_be_used_exits_2_and_says_why(self) -> None:
        for arguments, cause in [
            (["infer", "-"], "empty"),
            (["infer", "no-such-file"], "no-such-file: No such file"),
            (["infer", str(ROOT)], "Is a directory"),
            (["block"], "one FILE"),
            (["infer", str(UNET), "--bind", "nothing=1"], "nothing"),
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
