"""Time and memory of the TI, OTF2 and JSON exports, by the length and the width of a job."""

from .measuring import Bench, Row, Usage

FORMATS = ("ti", "otf2", "json")
OPEN_FILES = 32


def convert_all(bench: Bench, ranks: int, calls: int) -> dict[str, Usage]:
    bench.run([bench.build / "test" / "tools" / "generate", "job.rankline", ranks, calls])
    usages = {}
    for name in FORMATS:
        usages[name] = bench.run(["sh", "-c", f'ulimit -n {OPEN_FILES} && exec "$@"', "sh",
                                  bench.rankline, "convert", "job.rankline", "--to", name, "-o",
                                  "output"])
        bench.run(["rm", "-r", "output"])
    bench.run(["rm", "-r", "job.rankline"])
    return usages


def describe(usage: Usage) -> str:
    return f"{usage.seconds:.1f} s, {usage.peak_bytes / 2**20:.0f} MiB"


def measure(bench: Bench) -> list[Row]:
    short, long = convert_all(bench, 4, 200_000), convert_all(bench, 4, 2_000_000)
    wide = convert_all(bench, 10_000, 400_000)
    rows = []
    for name in FORMATS:
        growth = long[name].peak_bytes / short[name].peak_bytes
        rows += [Row(f"{name}: 2 million calls of 4 ranks", describe(long[name])),
                 Row(f"{name}: memory, against a tenth of the calls", f"{growth:.2f} times",
                     "at most 1.5", growth <= 1.5),
                 Row(f"{name}: 400,000 calls of 10,000 ranks, with {OPEN_FILES} open files",
                     describe(wide[name]), "under 2 GiB", wide[name].peak_bytes < 2**31)]
    return rows
