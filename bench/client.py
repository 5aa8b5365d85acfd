"""One keep-alive connection, with as little of Python's own time in a round trip as there can be."""

import socket
import statistics
import time
from collections.abc import Callable

LEAST_ROUNDS = 5


class Client:
    def __init__(self, address: int | str) -> None:
        """`address` is a loopback port or the path of a Unix socket."""
        self.socket = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
        self.socket.connect(address if isinstance(address, str) else ("127.0.0.1", address))
        if isinstance(address, int):
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.buffer = bytearray(1 << 20)
        self.start = self.end = self.status = 0

    def exchange(self, message: bytes | bytearray) -> None:
        """Sends a whole request and reads the whole reply."""
        self.socket.sendall(message)
        received = self.receive(0)
        while (blank := self.buffer.find(b"\r\n\r\n", 0, received)) < 0:
            received += self.receive(received)
        length = self.buffer.index(b"Content-Length: ", 0, blank) + len(b"Content-Length: ")
        self.start = blank + 4
        self.end = self.start + int(self.buffer[length : self.buffer.index(b"\r", length)])
        if self.end > len(self.buffer):
            self.buffer.extend(bytes(self.end - len(self.buffer)))
        while received < self.end:
            received += self.receive(received)
        self.status = int(self.buffer[9:12])

    def receive(self, at: int) -> int:
        count = self.socket.recv_into(memoryview(self.buffer)[at:])
        if not count:
            raise ConnectionError("the daemon closed the connection")
        return count

    def body(self) -> bytes:
        return bytes(self.buffer[self.start : self.end])


def request(path: str, body: bytes) -> bytearray:
    return bytearray(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)


def median_time(action: Callable[[], object], seconds: float, least_rounds: int = LEAST_ROUNDS) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    action()
    while len(times) < least_rounds or time.perf_counter() < deadline:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def alternating_times(first: Callable[[], object], second: Callable[[], object], seconds: float) -> tuple[float, float]:
    """Each call follows one of the other's, which has emptied its caches and let its threads fall asleep."""
    rounds: list[tuple[float, float]] = []
    deadline = time.perf_counter() + seconds
    while len(rounds) < LEAST_ROUNDS or time.perf_counter() < deadline:
        start = time.perf_counter()
        first()
        middle = time.perf_counter()
        second()
        rounds.append((middle - start, time.perf_counter() - middle))
    return statistics.median(each[0] for each in rounds), statistics.median(each[1] for each in rounds)


class FirstCalls:
    """Posts a model so that no two bodies are equal: each ends in a new serial number that changes no answer."""

    serial = 0
    DIGITS = 24
    BLANKS = bytes.maketrans(b"01", b" \n")

    def __init__(self, client: Client, path: str, body: bytes, status: int = 200) -> None:
        self.client, self.status = client, status
        self.is_json = body.startswith(b"{")
        doc_string = b"" if self.is_json else bytes([6 << 3 | 2, self.DIGITS])
        self.message = request(path, body + doc_string + bytes(self.DIGITS))

    def __call__(self) -> None:
        FirstCalls.serial += 1
        self.message[-self.DIGITS :] = f"{FirstCalls.serial:0{self.DIGITS}b}".encode().translate(self.BLANKS)
        self.client.exchange(self.message)
        if self.client.status != self.status:
            raise RuntimeError(f"status {self.client.status}: {self.client.body()[:300]!r}")
