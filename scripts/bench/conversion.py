"""From a recording to Paje: against pj_dump, at ten times the length, and on two processes."""

import filecmp
import statistics
from pathlib import Path

from .measuring import Bench, Row, Usage, spread

RANKS = 4
SMALL_CALLS = 1_000_000
LARGE_CALLS = 10 * SMALL_CALLS
READING_TARGET = 25
GROWTH_TARGET = 1.25
PARALLEL_TARGET = 1.6


def generate(bench: Bench, calls: int) -> Path:
    recording = bench.scratch / f"{calls}.rankline"
    bench.run([bench.build / "test/tools/generate", recording, RANKS, calls])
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
    writing = statistics.median(convert(bench, recording).seconds for _ in range(bench.repeats))
    reading = bench.run(["pj_dump", "-q", "0.paje"]).seconds
    return Row(f"converting {SMALL_CALLS:,} calls, against `pj_dump -q` reading the result",
               f"{reading / writing:.0f} times as fast: {writing:.2f} s and {reading:.1f} s",
               f"at least {READING_TARGET}", reading / writing >= READING_TARGET)


def measure(bench: Bench) -> list[Row]:
    recording = generate(bench, SMALL_CALLS)
    reading = against_pj_dump(bench, recording)
    tenth = convert(bench, recording).peak_bytes
    recording = generate(bench, LARGE_CALLS)
    pairs = [(convert(bench, recording), convert(bench, recording, 2))
             for _ in range(min(bench.repeats, 3))]
    if not filecmp.cmp(bench.scratch / "0.paje", bench.scratch / "2.paje", shallow=False):
        raise SystemExit("convert --mpi wrote other bytes than the serial command")

    serial = [usage.seconds for usage, _ in pairs]
    peak = max(usage.peak_bytes for usage, _ in pairs)
    gains = [one.seconds / two.seconds for one, two in pairs]
    size = (bench.scratch / "0.paje").stat().st_size
    return [
        reading,
        Row(f"converting {LARGE_CALLS:,} calls to {size >> 20} MiB", f"{spread(serial)} s"),
        Row("its peak memory", f"{peak >> 20} MiB; {tenth >> 20} MiB at a tenth of the calls",
            "does not grow", peak <= GROWTH_TARGET * tenth),
        Row("`convert --mpi` on 2 processes, mpirun included", f"{spread(gains, 2)} times as fast",
            f"at least {PARALLEL_TARGET}", statistics.median(gains) >= PARALLEL_TARGET),
    ]
