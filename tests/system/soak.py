"""Sends a fixed number of mixed requests to a daemon on loopback, beside stalled connections.

It fails if a whole request is not answered as it was the first time, if the daemon's own counts differ from ours, or if
its memory grows after warm-up.
"""

import argparse
import random
import select
import socket
import struct
import sys
import time
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from harness import FAULTY, LAYER, UNET, Daemon, chain, connect, exchange, running

CLIENTS = 4
ROUNDS = 10
WARM_UP_ROUNDS = 3
ALLOWED_GROWTH = 1.15
ABORT_SHARE = 0.02
NEW_BODY_SHARE = 0.3
PARTIAL_REQUESTS = [b"", b"POST /blo", b"POST /block HTTP/1.1\r\nHost: soak\r\nContent-Length: 9000000\r\n\r\n{"]


@dataclass
class Kind:
    weight: float
    method: str
    path: str
    body: bytes
    status: int
    checksum: int = 0


def request_kinds() -> list[Kind]:
    unet = UNET.read_bytes()
    return [
        Kind(40, "POST", "/infer", chain(3), 200),
        Kind(10, "POST", "/infer?bind=batch=8&include=cost&format=text", chain(20), 200),
        Kind(10, "POST", "/block", LAYER, 200),
        Kind(10, "POST", "/infer", FAULTY, 422),
        Kind(5, "POST", "/infer", unet, 200),
        Kind(2, "PUT", "/infer?bind=height=100", unet, 422),
        Kind(2, "POST", "/infer", chain(1000), 200),
        Kind(0.002, "POST", "/infer", chain(3) + b" " * (17 << 20), 200),
        Kind(5, "POST", "/infer", b'{"nodes": [,]}', 400),
        Kind(3, "POST", "/infer", unet[: len(unet) // 2], 400),
        Kind(3, "POST", "/infer?bind=nothing=1", chain(3), 400),
        Kind(3, "POST", "/nowhere", chain(3), 404),
        Kind(2, "DELETE", "/infer", b"", 405),
        Kind(5, "GET", "/healthz", b"", 200),
    ]


def abort(port: int, kind: Kind, chance: random.Random) -> None:
    """Leaves in the body, or before the reply; by a close, or by a reset."""
    head = f"POST /block HTTP/1.1\r\nHost: soak\r\nContent-Length: {len(kind.body)}\r\n\r\n".encode()
    with socket.create_connection(("127.0.0.1", port)) as client:
        client.sendall(head + kind.body[: chance.choice([len(kind.body) // 2, len(kind.body)])])
        if chance.random() < 0.5:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def run_client(port: int, kinds: list[Kind], count: int, seed: int) -> Counter[str]:
    chance, tally, connection = random.Random(seed), Counter[str](), connect(port)
    for kind in chance.choices(kinds, [kind.weight for kind in kinds], k=count):
        if chance.random() < ABORT_SHARE:
            abort(port, kind, chance)
            tally["aborted"] += 1
            continue
        body = kind.body
        if kind.status != 400 and body.startswith(b"{") and chance.random() < NEW_BODY_SHARE:
            body = b'{"comment": "%d", %s' % (chance.getrandbits(64), body[1:])
        reply = exchange(connection, kind.method, kind.path, body)
        right = (reply.status, zlib.crc32(reply.body)) == (kind.status, kind.checksum)
        tally["answered" if right else "wrong"] += 1
        tally["on /infer"] += kind.path.startswith("/infer")
    connection.close()
    return tally


def keep_stalled(port: int, stalled: dict[int, socket.socket], count: int) -> int:
    """Replaces the connections that the daemon has cut off, and says how many those were."""
    watch = select.poll()
    for descriptor in stalled:
        watch.register(descriptor, select.POLLIN)
    ended = watch.poll(0)
    for descriptor, _ in ended:
        stalled.pop(descriptor).close()
    while len(stalled) < count:
        client = socket.create_connection(("127.0.0.1", port))
        client.sendall(PARTIAL_REQUESTS[len(stalled) % len(PARTIAL_REQUESTS)])
        stalled[client.fileno()] = client
    return len(ended)


def resident_mebibytes(daemon: Daemon) -> float:
    """Without mapped files, which come and go with spooled uploads."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1024


def soak(daemon: Daemon, requests: int, stall_count: int) -> list[str]:
    """Returns what went wrong."""
    kinds, tally, memory = request_kinds(), Counter[str](), []
    stalled: dict[int, socket.socket] = {}
    for kind in kinds:
        kind.checksum = zlib.crc32(daemon.send(kind.method, kind.path, kind.body).body)
        tally["on /infer"] += kind.path.startswith("/infer")
    with ProcessPoolExecutor(CLIENTS) as clients:
        for turn in range(ROUNDS):
            share = requests // (ROUNDS * CLIENTS)
            jobs = [clients.submit(run_client, daemon.port, kinds, share, turn * CLIENTS + i) for i in range(CLIENTS)]
            while wait(jobs, timeout=0.2).not_done:
                # A connection's 64 KiB become resident only once they are reused, so warm-up turns them over.
                while turn < WARM_UP_ROUNDS and stalled:
                    stalled.popitem()[1].close()
                tally["stalls cut off"] += keep_stalled(daemon.port, stalled, stall_count)
            for job in jobs:
                tally.update(job.result())
            memory.append(resident_mebibytes(daemon))
            print(f"{(turn + 1) * share * CLIENTS:>9} requests: {memory[-1]:.1f} MiB resident", flush=True)
    for client in stalled.values():
        client.close()
    time.sleep(1)
    print(", ".join(f"{count} {name}" for name, count in tally.items()))

    # Only whole requests go to /infer, so the daemon's count for it must be ours.
    checks = {
        "a reply was wrong": tally["wrong"] == 0,
        "the daemon counted other requests": daemon.metric('shaped_requests_total{route="/infer"')
        == tally["on /infer"],
        "a request never ended": daemon.metric("shaped_requests_in_flight") == 1,
        "memory is still held": daemon.metric("shaped_memory_bytes") <= daemon.metric("shaped_cache_bytes"),
        "spool space is still held": daemon.metric("shaped_spool_bytes") == 0,
        "memory grew after warm-up": memory[-1] <= ALLOWED_GROWTH * max(memory[:WARM_UP_ROUNDS]),
    }
    return [fault for fault, passed in checks.items() if not passed]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--stalled", type=int, default=300)
    args = parser.parse_args()
    with running() as daemon:
        faults = soak(daemon, args.requests, args.stalled)
    print("\n".join(faults) or "passed")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
