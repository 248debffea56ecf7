"""The Paje reader beside pj_dump: reading alone, and reading and going through it all."""

import statistics

from .measuring import Bench, Command, Row, spread

RANKS = 16
CALLS = 400_000


def measure(bench: Bench) -> list[Row]:
    tools = bench.build / "test" / "tools"
    bench.run([tools / "generate", "halo.rankline", RANKS, CALLS])
    bench.run([bench.rankline, "convert", "halo.rankline", "--to", "paje", "-o", "halo.paje"])
    size = (bench.scratch / "halo.paje").stat().st_size
    rows = []
    contests: list[tuple[str, Command, Command]] = [
        ("reading and playing {}, times as fast as `pj_dump >/dev/null`",
         [tools / "read_paje", "halo.paje", "play"], ["sh", "-c", "pj_dump halo.paje >/dev/null"]),
        ("only reading {}, times as fast as `pj_dump -q`",
         [tools / "read_paje", "halo.paje"], ["pj_dump", "-q", "halo.paje"]),
    ]
    for what, ours, theirs in contests:
        rounds = [(bench.run(ours), bench.run(theirs)) for _ in range(bench.repeats)]
        ratios = [peer.seconds / own.seconds for own, peer in rounds]
        rows.append(Row(what.format(f"{size / 1e6:.0f} MB of Paje"), spread(ratios), "at least 20",
                        statistics.median(ratios) >= 20))
    own, peer = rounds[0]
    return [*rows, Row("memory, ours and pj_dump's, MiB",
                       f"{own.peak_bytes / 2**20:.0f} and {peer.peak_bytes / 2**20:.0f}")]
