"""Time and memory of dump, diff, logical time and status, at two lengths of a recording."""

import shutil

from .measuring import Bench, Row, Usage

RANKS = 16
CALLS = 400_000
GROWTH_TARGET = 1.5
COMMANDS = {
    "dump": "dump big -o /dev/null",
    "dump --unordered": "dump big --unordered -o /dev/null",
    "diff": "diff big big",
    "convert --logical-time": "convert big --logical-time --to paje -o /dev/null",
    "status": "status big",
}


def measure_size(bench: Bench, calls: int) -> list[Usage]:
    recording = bench.scratch / "big.rankline"
    bench.run([bench.build / "test/tools/generate", recording, RANKS, calls])
    usages = [bench.run([bench.rankline, *words.split()]) for words in COMMANDS.values()]
    shutil.rmtree(recording)
    return usages


def measure(bench: Bench) -> list[Row]:
    return [
        Row(f"{name} on {CALLS * 10:,} calls",
            f"{large.seconds:.1f} s and {large.peak_bytes >> 20} MiB; "
            f"{small.seconds:.1f} s and {small.peak_bytes >> 20} MiB on a tenth",
            f"at most {GROWTH_TARGET} times the memory",
            large.peak_bytes <= GROWTH_TARGET * small.peak_bytes)
        for name, small, large in
        zip(COMMANDS, measure_size(bench, CALLS), measure_size(bench, CALLS * 10))
    ]
