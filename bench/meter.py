"""Runs a command, and writes what it and all its descendants cost into a file, as JSON. Linux only.

Usage: meter.py REPORT COMMAND [ARGUMENT...]
"""

from __future__ import annotations

import ctypes
import json
import os
import resource
import select
import subprocess
import sys
import time
from contextlib import suppress
from glob import glob
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.05
BLOCK_BYTES = 512
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


def resident_bytes(pid: int) -> int:
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * PAGE_BYTES
    return 0


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    for path in glob(f"/proc/{pid}/task/*/children"):
        with suppress(OSError):
            children += map(int, Path(path).read_text().split())
    return [each for child in children for each in (child, *descendants(child))]


def own_cpu_seconds(pid: int) -> float:
    """Of a process that has ended and is not reaped yet, without its children."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / TICKS_PER_SECOND


def main(report: str, *command: str) -> int:
    # Whatever outlives its parent comes to this process, so that its cost is counted too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    started = time.perf_counter()
    child = subprocess.Popen(command)
    ended = os.pidfd_open(child.pid)
    peak = own_peak = 0
    while not select.select([ended], [], [], SAMPLE_SECONDS)[0]:
        own_peak = max(own_peak, resident_bytes(child.pid))
        peak = max(peak, sum(map(resident_bytes, descendants(os.getpid()))))
    seconds = time.perf_counter() - started
    own_cpu = own_cpu_seconds(child.pid)
    code = child.wait()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = {
        "seconds": seconds,
        "cpuSeconds": usage.ru_utime + usage.ru_stime,
        "ownCpuSeconds": own_cpu,
        # A short command can end before the first sample.
        "peakBytes": max(peak, usage.ru_maxrss * 1024),
        "ownPeakBytes": own_peak,
        "writtenBytes": usage.ru_oublock * BLOCK_BYTES,
    }
    Path(report).write_text(json.dumps(cost))
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
