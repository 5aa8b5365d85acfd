"""Holds the `fix` of an error to what the manual promises of it."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from harness import ROOT, Daemon

sys.path.insert(0, str(ROOT / "python"))
from shaped import apply_fix

Json = dict[str, Any]


@dataclass
class Asker:
    daemon: Daemon
    endpoint: str
    query: str = ""

    def __call__(self, model: Json) -> Json:
        path = f"{self.endpoint}?{quote(self.query, safe='=&')}"
        reply: Json = json.loads(self.daemon.send("POST", path, json.dumps(model).encode()).body)
        return reply


def broken_promises(ask: Asker, model: Json, errors: list[Json]) -> Iterator[str]:
    for error in errors:
        if "fix" not in error:
            continue
        after = ask(apply_fix(model, error["fix"]))
        if "errors" not in after or len(after["errors"]) >= len(errors):
            yield f"{error['fix']} gives {after.get('errors', after)}"
        if not error.get("hint"):
            yield f"{error['fix']} has no hint"


__all__ = ["Asker", "Json", "apply_fix", "broken_promises"]
