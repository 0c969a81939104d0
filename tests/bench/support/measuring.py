"""What the benchmarks share."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
GPULINE = ROOT / "build/bin/gpuline"
SHARED = ROOT.parent / "shared"
MAKE_TRACE = Path(os.environ.get("GPULINE_MAKE_TRACE", SHARED / "tools/make-trace"))
CORPUS = Path(os.environ.get("GPULINE_CORPUS", SHARED / "corpus"))
Command = Sequence[str | Path | int]


def measure(command: Command, runs: int = 1) -> tuple[float, float, bytes]:
    """The shortest wall time, the peak memory in MB and the output."""
    times = []
    for _ in range(runs):
        with tempfile.NamedTemporaryFile("r") as memory:
            start = time.perf_counter()
            result = subprocess.run(
                ["/usr/bin/time", "-f", "%M", "-o", memory.name, *map(str, command)],
                env={**os.environ, "GPULINE_CACHE_MB": "0"},
                capture_output=True,
                check=True,
            )
            times.append(time.perf_counter() - start)
            megabytes = int(memory.read()) * 1024 / 1e6
    return min(times), megabytes, result.stdout


def children_cpu_seconds() -> float:
    """Of all the child processes that have ended so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def make_trace(kind: str, events: int, trace: Path) -> dict[str, int]:
    """Writes a synthetic training run, and gives its true totals."""
    command = [sys.executable, str(MAKE_TRACE), "--format", kind, "--events", str(events), str(trace)]
    totals: dict[str, int] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return totals
