"""flight_recorder.py [EVENTS]: memory and file size of `record --keep-last 2` through a long stand-in run."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.measuring import GPULINE, ROOT, children_cpu_seconds

BUILD = ROOT / "build"
ROUNDS = 100
PARTS = 5


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()


def main() -> None:
    events = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000_000
    each = events // ROUNDS
    # A launch is two events, the call and the kernel.
    steps = [f"ranges:{each * 8 // 10}", f"launch:{each // 10}", "sync", "say:round"] * ROUNDS
    with tempfile.TemporaryDirectory() as folder:
        session = Path(folder) / "flight.gpuline"
        command: list[str | Path] = [GPULINE, "record", "-o", session, "--keep-last", "2", "--"]
        command += [BUILD / "tests/capture/puppet", "cuda", *steps]
        environment = dict(os.environ, LD_LIBRARY_PATH=str(BUILD / "standin"))
        start = time.monotonic()
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as recorder:
            assert recorder.stdout
            readings = [(resident_bytes(recorder.pid), session.stat().st_size) for _ in recorder.stdout]
        if recorder.returncode != 0 or len(readings) != ROUNDS:
            sys.exit(f"the recording ended with status {recorder.returncode} after {len(readings)} rounds")
        print("| Events so far | Collector's memory, at most | File, at most |\n|---|---|---|")
        for end in range(ROUNDS // PARTS, ROUNDS + 1, ROUNDS // PARTS):
            memory, size = map(max, zip(*readings[end - ROUNDS // PARTS : end], strict=True))
            print(f"| {end * each:,} | {memory / 1e6:.0f} MB | {size / 1e6:.1f} MB |")
        cpu = children_cpu_seconds()
        print(f"\n{time.monotonic() - start:.0f} s, and {cpu:.0f} s of CPU with the program's")


if __name__ == "__main__":
    main()
