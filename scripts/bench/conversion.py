"""From a recording to Paje: against pj_dump, at ten times the length, and on two processes."""

import hashlib
import statistics
from pathlib import Path

from .measuring import Bench, Row, Usage, spread

RANKS = 4
SMALL_CALLS = 2_000_000
LARGE_CALLS = 10 * SMALL_CALLS
READING_TARGET = 25
GROWTH_TARGET = 1.25
PARALLEL_TARGET = 1.6
# Calls, ranks and hosts.
CLUSTERS = [(LARGE_CALLS, 256, 16), (LARGE_CALLS // 2, 10_000, 200)]
OUTPUT = "converted.paje"


def generate(bench: Bench, calls: int, ranks: int = RANKS, hosts: int = 1) -> Path:
    recording = bench.scratch / f"{calls}-{ranks}.rankline"
    bench.run([bench.build / "test/tools/generate", recording, ranks, calls, ranks // hosts])
    return recording


def convert(bench: Bench, recording: Path, processes: int = 0) -> Usage:
    """Writes OUTPUT, with --mpi unless `processes` is 0."""
    output = bench.scratch / OUTPUT
    output.unlink(missing_ok=True)
    command = [str(bench.rankline), "convert", str(recording), "-o", str(output)]
    if processes:
        command = ["mpirun", "-np", str(processes), *command, "--mpi"]
    return bench.run(command)


def against_pj_dump(bench: Bench, recording: Path) -> Row:
    writing, reading = [], []
    for _ in range(min(bench.repeats, 5)):
        writing.append(statistics.median(convert(bench, recording).seconds for _ in range(3)))
        reading.append(bench.run(["pj_dump", "-q", OUTPUT]).seconds)
    gains = [read / written for written, read in zip(writing, reading)]
    return Row(f"converting {SMALL_CALLS:,} calls, against `pj_dump -q` reading the result",
               f"{spread(gains, 0)} times as fast: {statistics.median(writing):.2f} s and "
               f"{statistics.median(reading):.1f} s",
               f"at least {READING_TARGET}", statistics.median(gains) >= READING_TARGET)


def digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def against_two_processes(bench: Bench, calls: int, ranks: int,
                          hosts: int) -> tuple[list[Row], int]:
    """Also returns the serial command's peak memory."""
    recording = generate(bench, calls, ranks, hosts)
    output = bench.scratch / OUTPUT
    convert(bench, recording)
    expected = digest(output)
    convert(bench, recording, 2)
    if digest(output) != expected:
        raise SystemExit("convert --mpi wrote other bytes than the serial command")
    pairs = [(convert(bench, recording), convert(bench, recording, 2))
             for _ in range(bench.repeats)]
    gains = [one.seconds / two.seconds for one, two in pairs]
    where = f" on {hosts} hosts" if hosts > 1 else ""
    return [
        Row(f"converting {calls:,} calls of {ranks:,} ranks{where} to "
            f"{output.stat().st_size >> 20:,} MiB",
            f"{spread([usage.seconds for usage, _ in pairs])} s"),
        Row("the same with `--mpi` on 2 processes, mpirun included",
            f"{spread(gains, 2)} times as fast", f"at least {PARALLEL_TARGET}",
            statistics.median(gains) >= PARALLEL_TARGET),
    ], max(usage.peak_bytes for usage, _ in pairs)


def measure(bench: Bench) -> list[Row]:
    recording = generate(bench, SMALL_CALLS)
    reading = against_pj_dump(bench, recording)
    tenth = convert(bench, recording).peak_bytes
    few_ranks, peak = against_two_processes(bench, LARGE_CALLS, RANKS, 1)
    return [reading,
            Row(f"peak memory at {LARGE_CALLS:,} calls",
                f"{peak >> 20} MiB; {tenth >> 20} MiB at a tenth of the calls", "does not grow",
                peak <= GROWTH_TARGET * tenth),
            *few_ranks,
            *(row for cluster in CLUSTERS for row in against_two_processes(bench, *cluster)[0])]
