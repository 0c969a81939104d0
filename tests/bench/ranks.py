"""ranks.py [RANKS [EVENTS]]: the time and memory that opening and analysing a synthetic job take."""

import json
import subprocess
import sys
import tempfile
from typing import Any

from support.measuring import GPULINE, ROOT, children_cpu_seconds, measure

RANKS = sys.argv[1] if len(sys.argv) > 1 else "256"
EVENTS = sys.argv[2] if len(sys.argv) > 2 else "200000"


def report(title: str, *arguments: str) -> Any:
    before = children_cpu_seconds()
    seconds, megabytes, output = measure([GPULINE, *arguments])
    print(
        f"{title}: {seconds:.2f} s, {children_cpu_seconds() - before:.2f} s of CPU time, {megabytes:.0f} MB"
    )
    return json.loads(output)


with tempfile.TemporaryDirectory() as job:
    subprocess.run([ROOT / "build/tests/bin/synthetic_ranks", job, RANKS, EVENTS], check=True)
    print(f"{RANKS} ranks of {EVENTS} events")
    report("open and align", "sql", job, "SELECT 1", "--json")
    ranks = report("ranks", "ranks", job, "--json")
    findings = report("analyze", "analyze", job, "--json")["findings"]
    error = max(abs(clock["offset_ns"] + 50_000_000 * host) for host, clock in enumerate(ranks["clocks"]))
    print(f"planted clock offsets recovered within {error} ns")
    if ranks["straggler"]["rank"] != 5 or "straggler" not in [finding["code"] for finding in findings]:
        sys.exit("The planted straggler was not found.")
