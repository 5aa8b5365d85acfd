#!/usr/bin/env python3
"""Checks a model's shapes before a job spends hours on it.

    python3 preflight.py model.onnx --bind batch=32,height=512,width=512 && python3 train.py

The exit status is 0 if the model can run at those sizes, 1 if it cannot, and 2 if there was no verdict.
"""

import argparse
import json
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path


def post(url: str, model: Path) -> tuple[int, bytes]:
    """Streams the file to the daemon. One that cannot be reached counts as busy: a sidecar may still be starting."""
    headers = {"Content-Length": str(model.stat().st_size)}
    if token := os.environ.get("SHAPED_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    with model.open("rb") as body:
        try:
            with urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=120) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()
        except OSError as error:
            return 503, str(error).encode()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, help="an .onnx file, or a graph as JSON")
    parser.add_argument("--bind", default="", help="sizes of symbols, as in batch=32,seq=128")
    parser.add_argument("--url", default="http://127.0.0.1:8080")
    parser.add_argument("--wait", type=float, default=30, help="seconds to keep trying a daemon that is busy")
    args = parser.parse_args()
    if not args.model.is_file():
        parser.error(f"{args.model} is not a file")

    url = f"{args.url}/infer?{urllib.parse.urlencode({'nodes': 'errors', 'bind': args.bind})}"
    deadline = time.monotonic() + args.wait
    status, body = post(url, args.model)
    while status == 503 and time.monotonic() < deadline:
        time.sleep(1)
        status, body = post(url, args.model)

    if status not in (200, 422):
        print(f"no verdict from {args.url}: {body.decode(errors='replace')}", file=sys.stderr)
        return 2
    result = json.loads(body)
    for finding in result["errors"] + result.get("warnings", []):
        hint = f" ({finding['hint']})" if "hint" in finding else ""
        # Names come from the model, so control characters are escaped.
        print(repr(f"{finding['node']}: {finding['message']}{hint}")[1:-1], file=sys.stderr)
    return 0 if result["ok"] else 1


if __name__ == "__main__":
    sys.exit(main())
