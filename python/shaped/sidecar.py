"""The daemon, called over HTTP."""

import contextlib
import http.client
import mmap
import os
import time
import urllib.parse
from collections.abc import Sequence
from pathlib import Path

from .errors import Unavailable

_TIMEOUT_SECONDS = 120
_PAUSE_SECONDS = 0.25
_PIECE_BYTES = 1 << 20  # the timeout is for each piece, so a slow upload that goes on may take any time


def post(url: str, body: bytes | Path, options: Sequence[tuple[str, str]]) -> tuple[int, bytes]:
    """Keeps trying for SHAPED_WAIT seconds while the daemon is busy or away: a sidecar may still be starting."""
    address = urllib.parse.urlsplit(url)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise Unavailable(f"{url!r} is no daemon's URL; write one like http://127.0.0.1:8080")
    deadline = time.monotonic() + float(os.environ.get("SHAPED_WAIT", 30))
    contents = memoryview(body if isinstance(body, bytes) else _mapped(body))
    while True:
        try:
            status, reply = _exchange(address, contents, options)
            if status != http.HTTPStatus.SERVICE_UNAVAILABLE:
                return status, reply
            trouble = "it is busy"
        except (OSError, http.client.HTTPException) as error:
            trouble = str(error)
        if time.monotonic() + _PAUSE_SECONDS > deadline:
            raise Unavailable(f"no answer from {url}: {trouble}")
        time.sleep(_PAUSE_SECONDS)


def _mapped(path: Path) -> mmap.mmap | bytes:
    """On loopback, a mapping takes a third less time to send than sendfile does. It goes with its last view."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        return mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) if size else b""


def _exchange(
    address: urllib.parse.SplitResult, body: memoryview, options: Sequence[tuple[str, str]]
) -> tuple[int, bytes]:
    pieces = (body[start : start + _PIECE_BYTES] for start in range(0, len(body), _PIECE_BYTES))
    headers = {"Content-Length": str(len(body))}
    if token := os.environ.get("SHAPED_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    target = f"{address.path.rstrip('/')}/infer?{urllib.parse.urlencode(options)}"
    with contextlib.closing(connect(address.netloc, timeout=_TIMEOUT_SECONDS)) as connection:
        # A daemon that refuses a request answers before it has read the body.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.request("POST", target, pieces, headers)
        response = connection.getresponse()
        return response.status, response.read()
