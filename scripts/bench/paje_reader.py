"""Reading a Paje file and playing it once, beside pj_dump, which only validates it."""

import statistics

from .measuring import Bench, Row, spread

RANKS = 16
CALLS = 200_000


def measure(bench: Bench) -> list[Row]:
    tools = bench.build / "test" / "tools"
    bench.run([tools / "generate", "halo.rankline", RANKS, CALLS])
    bench.run([bench.rankline, "convert", "halo.rankline", "--to", "paje", "-o", "halo.paje"])
    size = (bench.scratch / "halo.paje").stat().st_size
    rounds = [(bench.run([tools / "read_paje", "halo.paje"]),
               bench.run([bench.rankline, "report", "halo.paje"]),
               bench.run(["pj_dump", "-q", "halo.paje"])) for _ in range(bench.repeats)]
    ratios = [peer.seconds / ours.seconds for ours, _, peer in rounds]
    ours, _, peer = rounds[0]
    return [
        Row(f"reading {size / 1e6:.0f} MB of Paje, times as fast as `pj_dump -q`", spread(ratios),
            "at least 20", statistics.median(ratios) >= 20),
        Row("the same with the whole report",
            spread([peer.seconds / report.seconds for _, report, peer in rounds])),
        Row("memory, ours and pj_dump's, MiB",
            f"{ours.peak_bytes / 2**20:.0f} and {peer.peak_bytes / 2**20:.0f}"),
    ]
