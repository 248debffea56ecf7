"""Ten thousand ranks: memory, and time against a tenth of the calls.

It takes minutes, so the two commands run side by side.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor

from .measuring import Bench, Row, Usage

RANKS = 10_000
RANKS_PER_HOST = 50
CALLS = 100_000_000
OPEN_FILES = 32
MEMORY_TARGET = 2 << 30
SLOWDOWN_TARGET = 12.5


def measure_size(bench: Bench, calls: int) -> tuple[int, dict[str, Usage]]:
    recording = bench.scratch / "scale.rankline"
    bench.run([bench.build / "test/tools/generate", recording, RANKS, calls, RANKS_PER_HOST])
    stored = sum(path.stat().st_size for path in recording.iterdir())
    limited = ["prlimit", f"--nofile={OPEN_FILES}", str(bench.rankline)]
    commands = {"convert": [*limited, "convert", str(recording), "--to", "paje", "-o", "/dev/null"],
                "report": [*limited, "report", str(recording)]}
    with ThreadPoolExecutor() as pool:
        usages = dict(zip(commands, pool.map(bench.run, commands.values())))
    shutil.rmtree(recording)
    return stored, usages


def measure(bench: Bench) -> list[Row]:
    _, tenth = measure_size(bench, CALLS // 10)
    stored, whole = measure_size(bench, CALLS)
    rows = [Row(f"recording of {RANKS:,} ranks on {RANKS // RANKS_PER_HOST} hosts, {CALLS:,} calls",
                f"{stored / (1 << 20):.0f} MiB")]
    for name, usage in whole.items():
        slowdown = usage.seconds / tenth[name].seconds
        rows += [
            Row(f"{name}: peak memory, with at most {OPEN_FILES} open files",
                f"{usage.peak_bytes >> 20} MiB; {tenth[name].peak_bytes >> 20} MiB at a tenth",
                "under 2 GiB", usage.peak_bytes < MEMORY_TARGET),
            Row(f"{name}: time against a tenth of the calls",
                f"{slowdown:.1f} times: {usage.seconds:.1f} s against {tenth[name].seconds:.1f} s",
                f"linear: at most {SLOWDOWN_TARGET}", slowdown <= SLOWDOWN_TARGET),
        ]
    return rows
