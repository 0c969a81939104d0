"""Times gpuline's importers beside their peers: import.py [EVENTS]

Traces come from the make-trace program ($GPULINE_MAKE_TRACE). A peer that is not on PATH is skipped.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.measuring import CORPUS, GPULINE, MAKE_TRACE, children_cpu_seconds, make_trace, measure

LOAD_JSON = "import json, sys; json.load(open(sys.argv[1]))"
PEERS = {
    "nvprof": ("nvprof -i", ["nvprof", "-i"]),
    "chrome": ("json.load", [sys.executable, "-c", LOAD_JSON]),
}
SUFFIXES = {"nvprof": ".nvvp", "nsys": ".sqlite", "chrome": ".json"}


def describe(trace: Path, folder: Path) -> tuple[float, dict[str, int], str]:
    seconds, megabytes, output = measure([GPULINE, "summary", "--json", trace], runs=3)
    session = folder / "session"
    measure([GPULINE, "import", trace, "--force", "-o", session])
    events = json.loads(measure([GPULINE, "sql", session, "SELECT count(*) n FROM events", "--json"])[2])[0][
        "n"
    ]
    size = session.stat().st_size / events
    text = f"{events:,} events, {seconds:.2f} s, {megabytes:.0f} MB, {size:.1f} B/event"
    return seconds, json.loads(output)["totals"], text


def beside_peer(name: str, command: list[str], trace: Path, our_seconds: float) -> str:
    if not shutil.which(command[0]):
        return f"{command[0]} is not on PATH, so it was skipped"
    seconds, megabytes, _ = measure([*command, trace])
    return f"{name} {seconds:.2f} s, {megabytes:.0f} MB: {seconds / our_seconds:.1f} times as fast"


def synthetic(kind: str, events: int, folder: Path, with_peer: bool) -> float:
    trace = folder / ("trace" + SUFFIXES[kind])
    truth = make_trace(kind, events, trace)
    seconds, totals, text = describe(trace, folder)
    wrong = {key: value for key, value in truth.items() if totals.get(key, value) != value}
    if wrong:
        sys.exit(f"{kind}: gpuline's totals differ from the true ones: {wrong}")
    if with_peer:
        text += "; " + beside_peer(*PEERS[kind], trace, seconds)
    print(f"{kind} ({trace.stat().st_size / 1e6:.0f} MB): {text}", flush=True)
    trace.unlink()
    return seconds


def gzipped_and_in_a_folder(folder: Path) -> None:
    trace = folder / "trace.json"
    make_trace("chrome", 1_000_000, trace)
    subprocess.run(["gzip", trace], check=True)
    packed = folder / "trace.json.gz"
    ours = measure([GPULINE, "summary", "--json", packed], runs=3)[0]
    theirs = measure(["sh", "-c", 'gzip -dc "$0" >/dev/null', packed], runs=3)[0]
    ratio = f"{ours / theirs:.2f} times as long (target 1.5)"
    print(f"chrome, gzipped: {ours:.2f} s; gzip -d {theirs:.2f} s: {ratio}")

    ranks = folder / "ranks"
    ranks.mkdir()
    make_trace("chrome", 50_000, trace)
    for rank in range(32):
        header = b'{"distributedInfo": {"rank": %d, "world_size": 32},' % rank
        text = re.sub(rb'"distributedInfo"', b'"unused"', trace.read_bytes(), count=1).replace(
            b"{", header, 1
        )
        (ranks / f"rank-{rank}.json.gz").write_bytes(gzip.compress(text, 1))
    before = children_cpu_seconds()
    seconds, megabytes, _ = measure([GPULINE, "summary", "--json", ranks])
    busy = (children_cpu_seconds() - before) / seconds
    cores = f"{busy:.2f} of {len(os.sched_getaffinity(0))} cores busy"
    print(f"32 gzipped ranks of 50,000 events: {seconds:.2f} s, {megabytes:.0f} MB, {cores}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        largest = sorted(CORPUS.glob("*/*.gz"), key=lambda file: -file.stat().st_size)[:3]
        for trace in largest:
            print(f"{trace.name}: {describe(trace, folder)[2]}", flush=True)
        if not MAKE_TRACE.exists():
            print(f"Skipped the synthetic traces: {MAKE_TRACE} is absent. Set GPULINE_MAKE_TRACE.")
            return
        for kind in SUFFIXES:
            seconds = synthetic(kind, 1_000_000, folder, with_peer=kind in PEERS)
            for events in map(int, sys.argv[1:]):
                ratio = synthetic(kind, events, folder, with_peer=False) / seconds
                print(f"{kind}: {events / 1e6:g} times the events took {ratio:.1f} times as long", flush=True)
        gzipped_and_in_a_folder(folder)


if __name__ == "__main__":
    main()
