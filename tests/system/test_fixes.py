"""Every `fix` keeps its promise, and most lead back to the model that was meant."""

import json
import os
import random
import unittest

from breaking import break_one_layer
from fixing import Asker, Json, apply_fix, broken_promises
from harness import ROOT, running

EXAMPLES = [
    *sorted((ROOT / "examples/blocks").glob("*.json")),
    *(ROOT / "examples" / name for name in ("keras/unet.json", "mlp.json", "attention.json")),
]
SEED = int(os.environ.get("SEED", "1"))
ROUNDS = int(os.environ.get("ROUNDS", "40"))


def output_shapes(reply: Json) -> list[object]:
    return [output["shape"] for output in reply["outputs"]] if reply.get("ok") else []


class FixTest(unittest.TestCase):
    def test_every_fix_in_the_cases_leaves_fewer_errors(self) -> None:
        applied = 0
        with running() as daemon:
            for file in sorted((ROOT / "tests/cases").glob("*.json")):
                for case in json.loads(file.read_text()):
                    if not isinstance(case["request"], dict) or not case["expect"].get("errors"):
                        continue
                    ask = Asker(daemon, case.get("endpoint", "/infer"), case.get("query", ""))
                    errors = ask(case["request"])["errors"]
                    applied += sum("fix" in error for error in errors)
                    with self.subTest(file=file.name, case=case["name"]):
                        self.assertEqual(list(broken_promises(ask, case["request"], errors)), [])
        self.assertGreater(applied, 250)

    def test_the_first_fix_mends_a_broken_example_nine_times_in_ten(self) -> None:
        draw, misses = random.Random(SEED), []
        with running() as daemon:
            for file in EXAMPLES:
                model = json.loads(file.read_text())
                ask = Asker(daemon, "/infer" if "nodes" in model else "/block")
                wanted, rounds = output_shapes(ask(model)), 0
                self.assertTrue(wanted)
                while rounds < ROUNDS:
                    broken, mistake = break_one_layer(model, draw)
                    if not (errors := ask(broken).get("errors")):
                        continue
                    rounds += 1
                    self.assertEqual(list(broken_promises(ask, broken, errors)), [], f"{file.name}: {mistake}")
                    fix: list[Json] = next((error["fix"] for error in errors if "fix" in error), [])
                    if output_shapes(ask(apply_fix(broken, fix))) != wanted:
                        hint = errors[0].get("hint")
                        misses.append(f"{file.parent.name}/{file.name}: {mistake}: {errors[0]['message']}: {hint}")
        total = ROUNDS * len(EXAMPLES)
        report = "\n".join([*misses, f"{total - len(misses)} of {total} were mended"])
        if "ROUNDS" in os.environ:
            print(report)
        self.assertLessEqual(10 * len(misses), total, report)
