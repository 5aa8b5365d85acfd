"""Restarts two replicas in turn behind deploy/nginx.conf, under load on loopback. It fails if any request does."""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from harness import ROOT, UNET, Daemon, chain, connect, exchange, free_port

CLIENTS = 8
PAUSE_SECONDS = 0.5
TEMPORARY_PATHS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]


def start_nginx(folder: Path, ports: list[int]) -> subprocess.Popen[bytes]:
    site = (ROOT / "deploy/nginx.conf").read_text()
    for offset, port in enumerate(ports):
        site = site.replace(f":{8080 + offset}", f":{port}")
    paths = "".join(f"{name}_temp_path {name};" for name in TEMPORARY_PATHS)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    nginx = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", folder / "errors"])
    while not (folder / "pid").exists():
        if nginx.poll() is not None:
            raise RuntimeError("nginx did not start")
        time.sleep(0.05)
    return nginx


def load(port: int, done: threading.Event) -> Counter[int]:
    statuses, connection = Counter[int](), connect(port)
    bodies = itertools.cycle([chain(3), UNET.read_bytes(), chain(3), chain(8000)])
    while not done.is_set():
        statuses[exchange(connection, "POST", "/infer", next(bodies)).status] += 1
    return statuses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--restarts", type=int, default=20)
    args = parser.parse_args()

    replicas = [Daemon(), Daemon()]
    with ExitStack() as stack:
        stack.callback(lambda: replicas[0].stop())
        stack.callback(lambda: replicas[1].stop())
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        nginx = stack.enter_context(start_nginx(folder, [port, *(replica.port for replica in replicas)]))
        stack.callback(nginx.terminate)
        clients, done = stack.enter_context(ThreadPoolExecutor(CLIENTS)), threading.Event()
        stack.callback(done.set)
        jobs = [clients.submit(load, port, done) for _ in range(CLIENTS)]
        for turn in range(args.restarts):
            time.sleep(PAUSE_SECONDS)
            old = replicas[turn % 2]
            old.stop()
            replicas[turn % 2] = Daemon("--port", str(old.port))
        done.set()
        statuses = sum((job.result() for job in jobs), Counter[int]())
    print(f"{args.restarts} restarts, {statuses.total()} requests, {statuses.total() - statuses[200]} failed")
    return set(statuses) != {200}


if __name__ == "__main__":
    sys.exit(main())
