"""The daemon under load and at scale. All traffic is on loopback and stops by itself."""

import contextlib
import multiprocessing
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from client import Client, FirstCalls, median_time, request
from harness import PROGRAM, running
from models import Model, layered_model, model_from

FIRST_CALL = (
    b'{"inputs": {"x": ["batch", 784], "w": [784, 10]}, "nodes": [{"name": "fc", "op": "matmul", "inputs": ["x", "w"]},'
    b' {"name": "probs", "op": "softmax", "inputs": ["fc"]}]}'
)


def wrk_rate(port: int, seconds: int) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(f"wrk.method = 'POST'\nwrk.body = [[{FIRST_CALL.decode()}]]\n")
        script.flush()
        command = ["wrk", "-t1", "-c32", f"-d{seconds}s", "-s", script.name, f"http://127.0.0.1:{port}/infer"]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        raise RuntimeError(report)
    return float(re.findall(r"Requests/sec: *([\d.]+)", report)[0])


@contextlib.contextmanager
def bare_server(*arguments: str) -> Iterator[int]:
    """Runs echo.c, and gives its port."""
    with subprocess.Popen([Path(PROGRAM).with_name("echo"), *arguments], stdout=subprocess.PIPE) as echo:
        try:
            assert echo.stdout
            yield int(echo.stdout.readline())
        finally:
            echo.terminate()


def rates_beside_echo(seconds: int) -> tuple[float, float]:
    with running() as daemon, bare_server() as bare_port:
        turns = [[wrk_rate(port, seconds) for port in (daemon.port, bare_port)] for _ in range(3)]
    own, bare = (statistics.median(rates) for rates in zip(*turns, strict=True))
    return own, bare


def post_for(port: int, body: bytes, seconds: float) -> int:
    call, deadline, count = FirstCalls(Client(port), "/infer", body), time.perf_counter() + seconds, 0
    while time.perf_counter() < deadline:
        call()
        count += 1
    return count


def p99_beside(body: bytes, seconds: float) -> float:
    """Of the first call, sent every millisecond on each of two connections while another client posts `body`."""
    with running() as daemon, multiprocessing.Pool(1) as pool:
        other = pool.apply_async(post_for, (daemon.port, body, seconds + 0.5))
        time.sleep(0.25)
        clients, message, times = [Client(daemon.port) for _ in range(2)], request("/infer", FIRST_CALL), []
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            for client in clients:
                time.sleep(0.0005)
                start = time.perf_counter()
                client.exchange(message)
                times.append(time.perf_counter() - start)
        other.get()
    return statistics.quantiles(times, n=100)[-1]


def peak_memory(pid: int) -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def cost_at_scale(nodes: int, seconds: float) -> dict[str, tuple[float, int]]:
    """For each form: the time of a first call, and the memory that it adds to an idle daemon's."""
    model, costs = model_from("layers", layered_model(nodes)), {}
    for form, body in (("`.onnx`", model.binary), ("JSON", model.text)):
        with running("--cache", "0") as daemon:
            idle, call = peak_memory(daemon.process.pid), FirstCalls(Client(daemon.port), "/infer", body)
            call()
            memory = peak_memory(daemon.process.pid) - idle
            costs[form] = median_time(call, seconds, 3), memory
    return costs


def rate_with_workers(model: Model, workers: int, seconds: float) -> float:
    """First calls a second, from two clients."""
    with running("--threads", str(workers)) as daemon, multiprocessing.Pool(2) as pool:
        return sum(pool.starmap(post_for, [(daemon.port, model.binary, seconds)] * 2)) / seconds
