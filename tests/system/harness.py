"""Starts the daemon for a test and talks to it. PROGRAM in the environment names another build."""

import http.client
import json
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(ROOT / os.environ.get("PROGRAM", "build/shaped"))


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes


class Daemon:
    def __init__(self, *flags: str, token: str = "") -> None:
        self.process = subprocess.Popen(
            [PROGRAM, "--port", "0", *flags],
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "SHAPED_TOKEN": token},
        )
        assert self.process.stderr
        line = self.process.stderr.readline()
        if "unix:" in line:
            line = self.process.stderr.readline()
        if "listening" not in line:
            self.process.kill()
            raise RuntimeError(f"no daemon: {line}")
        self.port = int(line.rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"

    def stop(self) -> None:
        self.process.terminate()
        _, errors = self.process.communicate()
        if self.process.returncode:
            raise RuntimeError(f"the daemon exited with {self.process.returncode}: {errors}")

    def send(self, method: str, path: str, body: bytes | None = None) -> Reply:
        connection = connect(self.port)
        try:
            return exchange(connection, method, path, body)
        finally:
            connection.close()

    def metric(self, series: str) -> float:
        lines = self.send("GET", "/metrics").body.decode().splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(series))


@contextmanager
def running(*flags: str, token: str = "") -> Iterator[Daemon]:
    daemon = Daemon(*flags, token=token)
    try:
        yield daemon
    finally:
        daemon.stop()


def connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=120)


def exchange(connection: http.client.HTTPConnection, method: str, path: str, body: bytes | None = None) -> Reply:
    connection.request(method, path, body)
    response = connection.getresponse()
    return Reply(response.status, response.headers, response.read())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def chain(length: int, width: int = 4) -> bytes:
    """A valid graph of `length` nodes on an input [batch, width]."""
    nodes = [{"name": f"t{i + 1}", "op": "softmax", "inputs": [f"t{i}"]} for i in range(length)]
    return json.dumps({"inputs": {"t0": ["batch", width]}, "nodes": nodes}).encode()


FAULTY = b'{"inputs": {"x": [2, 3], "w": [4, 5]}, "nodes": [{"name": "fc", "op": "matmul", "inputs": ["x", "w"]}]}'
LAYER = b'{"inputs": [["batch", 4]], "block": {"type": "linear", "units": 3}}'
UNET = ROOT / "examples/unet.onnx"
