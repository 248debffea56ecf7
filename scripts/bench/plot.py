"""Draws the added time of each tracer on each workload."""

from pathlib import Path
from statistics import median

from matplotlib.figure import Figure  # type: ignore[import]

OURS, PEERS = "#0072b2", "#999999"


def plot_added_time(added: dict[str, dict[str, list[float]]], floor: float, path: Path) -> None:
    """`added` holds nanoseconds by workload and then tracer, ours first."""
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    figure.suptitle("Nanoseconds added to a call: median and range; "
                    f"the dotted line is two clock reads ({floor:.0f} ns)", fontsize=11)
    for axes, (workload, tracers) in zip(figure.subplots(2, 3).flat, added.items()):
        middles = [median(times) for times in tracers.values()]
        ranges = [[median(times) - min(times) for times in tracers.values()],
                  [max(times) - median(times) for times in tracers.values()]]
        labels = [f"{name}  {middle:.0f}" for name, middle in zip(tracers, middles)]
        axes.barh(labels, middles, xerr=ranges, error_kw={"linewidth": 0.8},
                  color=[OURS] + [PEERS] * (len(tracers) - 1))
        axes.axvline(floor, color="black", linestyle=":", linewidth=1)
        axes.set_title(workload, fontsize=10)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)
