"""Runs the manual's examples: each `sh` block that calls curl or shaped on a body that it gives or examples/ has.

A `json` block right after one must be its output. A `text` block must be lines of its output, in order; "..." is a gap.
"""

import json
import re
import subprocess
import unittest

from harness import PROGRAM, ROOT, running

EXAMPLE = re.compile(
    r"^```sh\n(?P<script>(?:curl|(?:build/)?shaped) .*?)^```\n(?:\s*```(?P<form>json|text)\n(?P<shown>.*?)^```)?",
    re.MULTILINE | re.DOTALL,
)
READERS_FILE = re.compile(r"[ @](?!examples/)[\w./-]+\.(onnx|json)\b")


class DocsTest(unittest.TestCase):
    def run_script(self, script: str, port: int) -> str:
        # Exit status 1 and HTTP 422 are answers, which some examples show. A refusal fails the test.
        checked = f"""
            shaped() {{ '{PROGRAM}' "$@" || [ $? = 1 ]; }}
            curl() {{ command curl --silent --noproxy '*' --write-out '%{{stderr}}%{{http_code}} ' "$@"; }}
        """
        script = re.sub(r"(localhost|127\.0\.0\.1):8080", f"127.0.0.1:{port}", script.replace("build/shaped", "shaped"))
        result = subprocess.run(["sh", "-ec", checked + script], cwd=ROOT, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertLessEqual(set(result.stderr.split()), {"200", "422"}, result.stdout)
        return result.stdout

    def check(self, example: re.Match[str], port: int) -> None:
        output = self.run_script(example["script"], port)
        if example["form"] == "json":
            self.assertEqual(json.loads(output), json.loads(example["shown"]))
        elif example["form"] == "text":
            lines = (line.rstrip() for line in output.splitlines())
            for shown in example["shown"].splitlines():
                self.assertTrue(shown.strip() == "..." or shown in lines, f"no line {shown!r} in:\n{output}")

    def test_examples_give_what_is_shown(self) -> None:
        examples = [
            (page.name, example)
            for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]
            for example in EXAMPLE.finditer(page.read_text())
            if not READERS_FILE.search(example["script"])
        ]
        self.assertGreater(len(examples), 4)
        with running() as daemon:
            for page, example in examples:
                with self.subTest(page=page, script=example["script"][:70]):
                    self.check(example, daemon.port)
