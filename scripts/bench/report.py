"""The report on ten million calls, and on ten times that."""

import json
import shutil
import statistics

from .measuring import Bench, Row, Usage, spread

RANKS = 64
CALLS = 10_000_000
SECONDS_TARGET = 5
MEMORY_TARGET = 500 << 20
SLOWDOWN_TARGET = 12.5


def measure_size(bench: Bench, calls: int, repeats: int) -> list[Usage]:
    recording = bench.scratch / "report.rankline"
    bench.run([bench.build / "test/tools/generate", recording, RANKS, calls])
    usages = [bench.run([bench.rankline, "report", recording, "--json"]) for _ in range(repeats)]
    shutil.rmtree(recording)
    # Notes on stderr follow the JSON.
    result, _ = json.JSONDecoder().raw_decode(usages[0].output)
    counted = sum(row["calls"] for row in result["functions"])
    if abs(counted - calls) > calls / 100:
        raise SystemExit(f"the report counted {counted} calls of {calls}")
    return usages


def measure(bench: Bench) -> list[Row]:
    small = measure_size(bench, CALLS, min(bench.repeats, 3))
    large, = measure_size(bench, CALLS * 10, 1)
    times = [usage.seconds for usage in small]
    seconds = statistics.median(times)
    peak = max(usage.peak_bytes for usage in small)
    slowdown = large.seconds / seconds
    return [
        Row(f"report on {CALLS:,} calls of {RANKS} ranks", f"{spread(times)} s",
            f"under {SECONDS_TARGET} s", seconds < SECONDS_TARGET),
        Row("its peak memory",
            f"{peak >> 20} MiB; {large.peak_bytes >> 20} MiB at ten times the calls",
            f"under {MEMORY_TARGET >> 20} MiB", peak < MEMORY_TARGET),
        Row("time at ten times the calls", f"{slowdown:.1f} times: {large.seconds:.1f} s",
            f"linear: at most {SLOWDOWN_TARGET}", slowdown <= SLOWDOWN_TARGET),
    ]
