#!/usr/bin/env python3
"""Apply every `fix` that the invalid reference cases get, and count how many cases get one.

Exits 1 if a fix does not leave fewer errors, or if too few trees or graphs get one. Prints the table of docs/advice.md.
`make conformance` runs it, with tests/system/ on PYTHONPATH.
"""

import argparse
import gzip
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fixing import Asker, broken_promises
from harness import running

FLOORS = {"/block": 0.4, "/infer": 0.2}


def invalid_requests(file: Path) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """Each case with its query, and whether the model is invalid at every size and not only at those of the query."""
    with gzip.open(file, "rt") as lines:
        for line in lines:
            if '"error_nodes"' not in line and '"fails"' not in line:
                continue
            case = json.loads(line)
            if "request" in case and case.get("error_nodes"):
                yield case, case.get("query", ""), True
            failing = [run["bind"] for run in case.get("runs", ()) if run.get("fails") and run.get("bind")]
            for bind in failing[:1] if "request" in case else ():
                sizes = "bind=" + ",".join(f"{name}={size}" for name, size in bind.items())
                yield case, "&".join(filter(None, (case.get("query"), sizes))), False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder of *.jsonl.gz")
    parser.add_argument("--show", action="store_true", help="print each error with its hint")
    args = parser.parse_args()
    invalid: Counter[tuple[str, str]] = Counter()
    fixed: Counter[tuple[str, str]] = Counter()
    applied, faults = 0, []
    with running() as daemon:
        for file in sorted(args.cases.glob("*.jsonl.gz")):
            for case, query, counts in invalid_requests(file):
                ask = Asker(daemon, case.get("endpoint", "/infer"), query)
                errors = ask(case["request"]).get("errors", [])
                key = (ask.endpoint, file.name.removesuffix(".jsonl.gz"))
                invalid[key] += counts
                fixed[key] += counts and any("fix" in error for error in errors)
                applied += sum("fix" in error for error in errors)
                faults += [f"{case['id']}: {fault}" for fault in broken_promises(ask, case["request"], errors)]
                for error in errors if args.show else ():
                    print(
                        f"{case['id']}: {error['message']} {'=>' if 'fix' in error else '--'} {error.get('hint', '')}"
                    )
    for key in sorted(+invalid):
        print(f"{key[1]:12} {fixed[key]:4} of {invalid[key]:4} invalid cases get a fix")
    for endpoint, floor in FLOORS.items():
        share = sum(fixed[key] for key in fixed if key[0] == endpoint) / sum(
            invalid[key] for key in invalid if key[0] == endpoint
        )
        print(f"{endpoint:12} {share:.0%}")
        if share < floor:
            faults.append(f"{endpoint}: under the floor of {floor:.0%}")
    print(f"{applied} fixes applied", *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
