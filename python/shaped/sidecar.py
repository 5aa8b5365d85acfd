"""The daemon, called over HTTP."""

import contextlib
import http.client
import io
import mmap
import os
import time
import urllib.parse
from collections.abc import Sequence
from pathlib import Path

from .errors import Unavailable

_TIMEOUT_SECONDS = 120
_PAUSE_SECONDS = 0.25


def post(url: str, body: bytes | Path, options: Sequence[tuple[str, str]]) -> tuple[int, bytes]:
    """Keeps trying for SHAPED_WAIT seconds while the daemon is busy or away: a sidecar may still be starting."""
    address = urllib.parse.urlsplit(url)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise Unavailable(f"{url!r} is no daemon's URL; write one like http://127.0.0.1:8080")
    deadline = time.monotonic() + float(os.environ.get("SHAPED_WAIT", 30))
    while True:
        with contextlib.nullcontext(body) if isinstance(body, bytes) else body.open("rb") as opened:
            try:
                status, reply = _exchange(address, opened, options)
                if status != http.HTTPStatus.SERVICE_UNAVAILABLE:
                    return status, reply
                trouble = "it is busy"
            except (OSError, http.client.HTTPException) as error:
                trouble = str(error)
        if time.monotonic() + _PAUSE_SECONDS > deadline:
            raise Unavailable(f"no answer from {url}: {trouble}")
        time.sleep(_PAUSE_SECONDS)


def _exchange(
    address: urllib.parse.SplitResult, body: bytes | io.BufferedReader, options: Sequence[tuple[str, str]]
) -> tuple[int, bytes]:
    size = len(body) if isinstance(body, bytes) else os.fstat(body.fileno()).st_size
    headers = {"Content-Length": str(size)}
    if token := os.environ.get("SHAPED_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    target = f"{address.path.rstrip('/')}/infer?{urllib.parse.urlencode(options)}"
    with contextlib.closing(connect(address.netloc, timeout=_TIMEOUT_SECONDS)) as connection:
        # A daemon that refuses a request answers before it has read the body.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.request("POST", target, body if isinstance(body, bytes) else None, headers)
            if size and not isinstance(body, bytes):
                # On loopback this takes a third less time than sendfile.
                with mmap.mmap(body.fileno(), size, access=mmap.ACCESS_READ) as mapping:
                    connection.sock.sendall(mapping)
        response = connection.getresponse()
        return response.status, response.read()
