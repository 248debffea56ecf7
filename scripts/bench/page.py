"""The size of the HTML page for big traces, and how long Chromium takes to show it."""

import statistics

from .browser import open_page, start_browser
from .measuring import Bench, Row, spread

RANKS_AND_CALLS = [(16, 10_000_000), (1000, 2_000_000)]


def measure(bench: Bench) -> list[Row]:
    rows = []
    for ranks, calls in RANKS_AND_CALLS:
        name = f"halo-{ranks}"
        page = bench.scratch / f"{name}.html"
        bench.run([bench.build / "test" / "tools" / "generate", f"{name}.rankline", ranks, calls])
        writing = bench.run([bench.rankline, "report", f"{name}.rankline", "--html", page])
        with start_browser(bench.scratch / f"{name}-profile") as browser:
            seconds = []
            for _ in range(bench.repeats):
                browser.get("about:blank")
                seconds.append(open_page(browser, page))
        size = page.stat().st_size / 1e6
        what = f"page of {calls:,} calls on {ranks:,} ranks"
        rows += [
            Row(f"{what}: MB", f"{size:.1f}", "under 20", size < 20),
            Row(f"{what}: seconds to open", spread(seconds, 2), "at most 2",
                statistics.median(seconds) <= 2),
            Row(f"{what}: seconds and MiB to write",
                f"{writing.seconds:.1f} and {writing.peak_bytes / 2**20:.0f}"),
        ]
    return rows
