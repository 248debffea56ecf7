"""From a recording to Paje: against pj_dump, at ten times the length, and on two processes."""

import filecmp
import statistics
from pathlib import Path

from .measuring import Bench, Row, Usage, spread

RANKS = 4
SMALL_CALLS = 2_000_000
LARGE_CALLS = 10 * SMALL_CALLS
READING_TARGET = 25
GROWTH_TARGET = 1.25
PARALLEL_TARGET = 1.6
CLUSTER_RANKS = 256
CLUSTER_HOSTS = 16


def generate(bench: Bench, calls: int, ranks: int = RANKS, hosts: int = 1) -> Path:
    recording = bench.scratch / f"{calls}-{ranks}.rankline"
    bench.run([bench.build / "test/tools/generate", recording, ranks, calls, ranks // hosts])
    return recording


def convert(bench: Bench, recording: Path, processes: int = 0) -> Usage:
    """Writes N.paje, with --mpi on N processes unless N is 0."""
    output = bench.scratch / f"{processes}.paje"
    output.unlink(missing_ok=True)
    command = [str(bench.rankline), "convert", str(recording), "-o", str(output)]
    if processes:
        command = ["mpirun", "-np", str(processes), *command, "--mpi"]
    return bench.run(command)


def against_pj_dump(bench: Bench, recording: Path) -> Row:
    writing, reading = [], []
    for _ in range(min(bench.repeats, 5)):
        writing.append(statistics.median(convert(bench, recording).seconds for _ in range(3)))
        reading.append(bench.run(["pj_dump", "-q", "0.paje"]).seconds)
    gains = [read / written for written, read in zip(writing, reading)]
    return Row(f"converting {SMALL_CALLS:,} calls, against `pj_dump -q` reading the result",
               f"{spread(gains, 0)} times as fast: {statistics.median(writing):.2f} s and "
               f"{statistics.median(reading):.1f} s",
               f"at least {READING_TARGET}", statistics.median(gains) >= READING_TARGET)


def against_two_processes(bench: Bench, recording: Path, ranks: str) -> tuple[list[Row], int]:
    """Also returns the serial command's peak memory."""
    pairs = [(convert(bench, recording), convert(bench, recording, 2))
             for _ in range(min(bench.repeats, 5))]
    if not filecmp.cmp(bench.scratch / "0.paje", bench.scratch / "2.paje", shallow=False):
        raise SystemExit("convert --mpi wrote other bytes than the serial command")
    gains = [one.seconds / two.seconds for one, two in pairs]
    size = (bench.scratch / "0.paje").stat().st_size
    return [
        Row(f"converting {LARGE_CALLS:,} calls of {ranks} to {size >> 20:,} MiB",
            f"{spread([usage.seconds for usage, _ in pairs])} s"),
        Row("the same with `--mpi` on 2 processes, mpirun included",
            f"{spread(gains, 2)} times as fast", f"at least {PARALLEL_TARGET}",
            statistics.median(gains) >= PARALLEL_TARGET),
    ], max(usage.peak_bytes for usage, _ in pairs)


def measure(bench: Bench) -> list[Row]:
    recording = generate(bench, SMALL_CALLS)
    reading = against_pj_dump(bench, recording)
    tenth = convert(bench, recording).peak_bytes
    one_host, peak = against_two_processes(bench, generate(bench, LARGE_CALLS), f"{RANKS} ranks")
    cluster, _ = against_two_processes(
        bench, generate(bench, LARGE_CALLS, CLUSTER_RANKS, CLUSTER_HOSTS),
        f"{CLUSTER_RANKS} ranks on {CLUSTER_HOSTS} hosts")
    return [reading,
            Row(f"peak memory at {LARGE_CALLS:,} calls",
                f"{peak >> 20} MiB; {tenth >> 20} MiB at a tenth of the calls", "does not grow",
                peak <= GROWTH_TARGET * tenth),
            *one_host, *cluster]
