"""Replays LAMMPS and hpcc in SimGrid, on the platform estimated from their own recordings."""

import json
import re
import statistics
from pathlib import Path

from .measuring import Bench, Command, Row, spread

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
SMPIRUN = "cd replay && smpirun -platform platform.xml -hostfile hosts -replay index.txt"


def simulated_share(bench: Bench, program: Command) -> float:
    """Traces two ranks; returns the simulated time as a percentage of the traced one."""
    bench.run([bench.rankline, "run", "--format", "none", "--", "mpirun", "-np", 2, *program])
    bench.run(["sh", "-c", '"$0" report --json >report.json', bench.rankline])
    elapsed = float(json.loads((bench.scratch / "report.json").read_text())["elapsed_s"])
    bench.run([bench.rankline, "convert", "--to", "ti", "-o", "replay"])
    output = bench.run(["sh", "-c", SMPIRUN]).output
    times = re.findall(r"Simulation time ([0-9.]+)", output)
    if "Deadlock" in output or not times:
        raise SystemExit(f"the replay of {program[0]} did not end:\n{output[-4000:]}")
    return 100 * float(times[-1]) / elapsed


def write_hpcc_input(folder: Path) -> None:
    text = HPCC_INPUT.read_text()
    for name, value in (("Ns", 500), ("Ps", 1), ("Qs", 2)):
        text = re.sub(rf"(?m)^\d+(\s+{name})$", rf"{value}\1", text)
    (folder / "hpccinf.txt").write_text(text)


def measure(bench: Bench) -> list[Row]:
    lammps = [simulated_share(bench, ["lmp", "-in", MELT, "-log", "none"])
              for _ in range(bench.repeats)]
    write_hpcc_input(bench.scratch)
    hpcc = simulated_share(bench, ["hpcc"])
    return [Row("LAMMPS (melt, 2 ranks): simulated time, % of the traced run's", spread(lammps),
                "95 to 105", abs(statistics.median(lammps) - 100) <= 5),
            Row("hpcc (N = 500, 2 ranks): the same", f"{hpcc:.1f}", "replays to the end")]
