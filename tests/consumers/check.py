"""Has other people's tools read gpuline's exports, and compares what they find with gpuline's own totals.

check.py [TRACE...]; with no trace, it records the example on the stand-in. Run it with `./dev consumers`.
"""

import collections
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"


def run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, env=env).stdout


def export(trace: Path, kind: str, output: Path) -> Path:
    output.parent.mkdir(exist_ok=True)
    run(BUILD / "bin/gpuline", "export", trace, "--format", kind, "-o", output)
    return output


def holistic_trace_analysis(trace: Path, folder: Path) -> dict[str, int]:
    from hta.trace_analysis import TraceAnalysis

    analysis = TraceAnalysis(
        trace_dir=str(export(trace, "chrome", folder / "hta/rank.json").parent),
        include_last_profiler_step=True,
    )
    assert not analysis.get_temporal_breakdown(visualize=False).empty
    (events,) = analysis.t.get_all_traces().values()
    categories = analysis.t.symbol_table.get_sym_id_map()
    return {"kernels": int((events["cat"] == categories["kernel"]).sum())}


def nsys_ai(trace: Path, folder: Path) -> dict[str, int]:
    from nsys_ai import profile

    # profile.open() has DuckDB download an extension; a plain connection needs no network.
    opened = profile.Profile._from_conn(sqlite3.connect(export(trace, "sqlite", folder / "nsys-ai.sqlite")))
    kernels = [kernel for device in opened.meta.devices for kernel in opened.kernels(device)]
    return {"kernels": len(kernels), "kernel_ns": sum(kernel["end"] - kernel["start"] for kernel in kernels)}


def perfetto_protos(trace: Path, folder: Path) -> dict[str, int]:
    from google.protobuf.unknown_fields import UnknownFieldSet
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

    packets = Trace.FromString(export(trace, "perfetto", folder / "trace.pftrace").read_bytes()).packet
    found: collections.Counter[str] = collections.Counter(kernels=0)
    tracks: set[int] = set()
    names: set[int] = set()
    begun = {}
    for packet in packets:
        event = packet.track_event
        assert not any(UnknownFieldSet(message) for message in (packet, event, packet.track_descriptor))
        tracks.add(packet.track_descriptor.uuid)
        names.update(name.iid for name in packet.interned_data.event_names)
        if not packet.HasField("track_event"):
            continue
        assert event.track_uuid in tracks and (not event.name_iid or event.name_iid in names)
        found["kernels"] += "kernel" in event.categories
        if event.type == TrackEvent.TYPE_SLICE_BEGIN:
            assert event.track_uuid not in begun
            begun[event.track_uuid] = packet
        elif event.type == TrackEvent.TYPE_SLICE_END:
            first = begun.pop(event.track_uuid)
            found["kernel_ns"] += (packet.timestamp - first.timestamp) * (
                "kernel" in first.track_event.categories
            )
    assert not begun
    return dict(found)


def main() -> None:
    consumers = [holistic_trace_analysis, nsys_ai, perfetto_protos]
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        traces = list(map(Path, sys.argv[1:])) or [Path(scratch) / "example.gpuline"]
        if not sys.argv[1:]:
            standin = {**os.environ, "LD_LIBRARY_PATH": str(BUILD / "standin")}
            run(
                BUILD / "bin/gpuline",
                "record",
                "-o",
                traces[0],
                "--",
                BUILD / "workloads/example",
                env=standin,
            )
        for trace in traces:
            totals = json.loads(run(BUILD / "bin/gpuline", "summary", "--json", trace))["totals"]
            for consumer in consumers:
                found = consumer(trace, Path(tempfile.mkdtemp(dir=scratch)))
                ours = {key: totals[key] for key in found}
                failed |= found != ours
                print(
                    f"{trace.name}: {consumer.__name__} {found}",
                    "agrees" if found == ours else f"BUT {ours}",
                )
    sys.exit(failed)


if __name__ == "__main__":
    main()
