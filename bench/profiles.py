"""What is left to gain: the ratio of a server that does nothing, and how much of the daemon's time is not ours."""

import re
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import load
from client import Client, request
from harness import PROGRAM, running
from models import Model
from tables import Row, times
from targets import WORKS, WRK, Work

CONNECTION_KIB = 64  # as in src/server/server.c


def share_outside(pid: int, action: Callable[[], object]) -> float:
    """The share of perf's samples, while `action` runs, that are in the kernel or in a shared library."""
    with tempfile.TemporaryDirectory() as folder:
        # perf starts its command once it is recording, and stops when that ends.
        command = ["perf", "record", "-q", "-N", "-F", "10000", "-o", f"{folder}/data", "-p", str(pid)]
        command += ["--", "sh", "-c", "echo; cat"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as perf:
            if not (perf.stdout and perf.stdout.readline()):
                raise RuntimeError("perf cannot record the daemon")
            action()
        report = subprocess.check_output(["perf", "report", "-i", f"{folder}/data", "--stdio", "-s", "dso"], text=True)
    shares = {name: float(share) for share, name in re.findall(r"^ *([\d.]+)% +(\S+)", report, re.MULTILINE)}
    if "[kernel.kallsyms]" not in shares:
        raise RuntimeError("perf does not see the kernel; run as root, or set kernel.perf_event_paranoid to 1")
    return 1 - shares[Path(PROGRAM).name] / 100


def profile_work(work: Work, models: list[Model], seconds: float) -> Row:
    with running() as daemon, load.bare_server(str(CONNECTION_KIB)) as bare_port:
        client = Client(daemon.port)
        share = share_outside(daemon.process.pid, lambda: [work.time(client, model, seconds) for model in models])
        ratios = []
        for model in models:
            client = Client(daemon.port)
            client.exchange(request("/infer", model.binary))
            ratios.append(work.time(Client(bare_port), model, seconds, f"/{len(client.body())}").ratio)
    return [work.label, times(geometric_mean(ratios)), f"{share:.0%}"]


def profile_targets(models: list[Model], seconds: float) -> list[Row]:
    rows = [profile_work(work, taken, seconds) for work in WORKS if (taken := list(filter(work.takes, models)))]
    with running() as daemon:
        share = share_outside(daemon.process.pid, partial(load.wrk_rate, daemon.port, 2))
    return [*rows, [WRK, "", f"{share:.0%}"]]
