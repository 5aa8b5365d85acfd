"""Asks the engine, wherever it runs."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import library
from .errors import Refused, ShapeError

Json = dict[str, Any]
Options = Sequence[tuple[str, str]]


def _post(body: bytes | Path, options: Options, url: str | None) -> bytes:
    if url:
        from . import sidecar  # http.client is slow to import

        status, reply = sidecar.post(url, body, options)
    else:
        status, reply = library.post(body, options)
    if status in (200, 422):
        return reply
    try:
        problem = json.loads(reply)
        detail = problem["detail"] + (f" (at {problem['pointer']})" if problem.get("pointer") else "")
    except (ValueError, KeyError, TypeError):
        detail = f"status {status}: {reply[:200].decode(errors='replace')}"
    raise Refused(detail, status)


class Reply(Mapping[str, Any]):
    """The JSON reply of POST /infer. It prints as the text reply, and is true if the model passes."""

    def __init__(self, body: bytes | Path, options: Options, url: str | None) -> None:
        self._body, self._options, self._url = body, options, url
        self._json: Json = json.loads(_post(body, options, url))

    @property
    def ok(self) -> bool:
        return bool(self["ok"])

    @property
    def errors(self) -> list[Json]:
        return list(self["errors"])

    @property
    def warnings(self) -> list[Json]:
        return list(self.get("warnings", ()))

    @property
    def outputs(self) -> list[Json]:
        return list(self["outputs"])

    @property
    def constraints(self) -> list[Json]:
        return list(self["constraints"])

    @property
    def assumptions(self) -> list[Json]:
        return list(self.get("assumptions", ()))

    @property
    def symbols(self) -> dict[str, Json]:
        return dict(self.get("symbols", {}))

    @property
    def memory(self) -> Json | None:
        """The peak and its parts, if they were asked for."""
        return self.get("memory")

    def raise_for_errors(self) -> None:
        if not self.ok:
            raise ShapeError("\n".join(map(describe_finding, self.errors or self.warnings)))

    def __getitem__(self, key: str) -> Any:
        return self._json[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._json)

    def __len__(self) -> int:
        return len(self._json)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return _post(self._body, [*self._options, ("format", "text")], self._url).decode()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {'ok' if self.ok else (self.errors or self.warnings)[0]['message']}>"


def describe_finding(finding: Json) -> str:
    place = " in ".join(finding[key] for key in ("source", "scope") if finding.get(key)) or finding["node"]
    lines = [finding["message"], f"    at: {place}", *([f"  hint: {finding['hint']}"] if finding.get("hint") else [])]
    # Names come from the model, so control characters are escaped.
    return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)


def infer(
    model: Mapping[str, Any] | bytes | str | os.PathLike[str],
    bind: Mapping[str, int | str] | str | None = None,
    *,
    inputs: Mapping[str, Iterable[int | str | None]] | None = None,
    include: Iterable[str] = (),
    strict: bool | str = False,
    url: str | None = None,
    **options: str | int,
) -> Reply:
    """Infers the shapes of a graph, of an ONNX or JSON file, or of such a file's bytes. It needs no PyTorch.

    `bind` gives symbols values, and `inputs` replaces inputs' shapes. With `strict`, warnings fail the model as errors
    do. Other keywords are the options of POST /infer.
    """
    body: bytes | Path
    if isinstance(model, Mapping):
        body = json.dumps(dict(model), separators=(",", ":")).encode()
    elif isinstance(model, bytes | bytearray | memoryview):
        body = bytes(model)
    else:
        body = model.encode() if isinstance(model, str) and model.lstrip().startswith("{") else Path(model)
    pairs = [(name, str(value)) for name, value in options.items()]
    if bind:
        pairs.append(("bind", bind if isinstance(bind, str) else ",".join(f"{n}={size}" for n, size in bind.items())))
    if strict:
        pairs.append(("strict", strict if isinstance(strict, str) else "true"))
    if include:
        pairs.append(("include", include if isinstance(include, str) else ",".join(include)))
    pairs += [("input", f"{name}:{','.join(map(str, shape))}") for name, shape in (inputs or {}).items()]
    return Reply(body, pairs, url or os.environ.get("SHAPED_URL"))


def weightless(model: bytes | str | os.PathLike[str], *, url: str | None = None) -> bytes:
    """An ONNX file, or its bytes, without the data of its large tensors. `infer` gives the same replies for that."""
    body = bytes(model) if isinstance(model, bytes | bytearray | memoryview) else Path(model)
    return _post(body, [("format", "weightless")], url or os.environ.get("SHAPED_URL"))
