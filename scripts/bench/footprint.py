"""What the tracer costs besides time a call: disk, memory, pauses, start and end."""

import os
import time
from pathlib import Path
from statistics import median

from .measuring import Bench, Command, Row, spread
from .tracers import RANKLINE, UNTRACED, compile_program, job_folder, recorded_calls, run_job

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
LONG_SECONDS = 100e-6


def disk_rows(bench: Bench, loops: Path) -> list[Row]:
    job = run_job(bench, RANKLINE, 2, ["lmp", "-log", "none", "-in", MELT])
    lammps = job.trace_bytes / recorded_calls(bench)
    polling, lenient = (run_job(bench, RANKLINE, 1, [loops, "poll-for", 1, 10000], {},
                                CPU_THRESHOLD=threshold).trace_bytes / 1000
                        for threshold in ("1us", "100us"))
    return [Row("recording of LAMMPS", f"{lammps:.2f} bytes a call", "at most 5", lammps <= 5),
            Row("recording of a 10 s poll loop", f"{polling:.0f} KB", "under 100", polling < 100),
            Row("the same with CPU_THRESHOLD=100us, which timer interrupts do not reach",
                f"{lenient:.0f} KB")]


def memory_rows(bench: Bench, loops: Path) -> list[Row]:
    rows = []
    for batches in (10, 100):
        bare, traced = (run_job(bench, tracer, 2, [loops, "halo", batches, 10000])
                        for tracer in (UNTRACED, RANKLINE))
        mebibytes = (traced["peak_kb"] - bare["peak_kb"]) / 1024
        rows.append(Row(f"memory of a rank after {traced['calls'] / 2:,.0f} calls",
                        f"{mebibytes:.1f} MiB added", "at most 8", mebibytes <= 8))
    return rows


def count_long_states(paje: Path) -> tuple[int, int]:
    """How many MPI_Send and computing states last LONG_SECONDS or more."""
    names, counts, start, name = {}, {"PMPI_Send": 0, "computing": 0}, 0.0, ""
    with paje.open() as lines:
        for words in (line.split() for line in lines):
            if words[0] == "5":
                names[words[1]] = words[3].strip('"')
            elif words[0] == "12":
                start, name = float(words[1]), names[words[4]]
            elif words[0] == "13" and name in counts:
                counts[name] += float(words[1]) - start >= LONG_SECONDS
    return counts["PMPI_Send"], counts["computing"]


def pause_rows(bench: Bench, loops: Path) -> list[Row]:
    command: Command = [loops, "pause", 15, 50000]
    bare = run_job(bench, UNTRACED, 1, command).figures["longest_ns"]
    traced = run_job(bench, RANKLINE, 1, command, {}, FORMAT="paje").figures["longest_ns"]
    in_calls, in_computing = count_long_states(job_folder(bench) / "trace.paje")
    return [Row("longest call of each 50,000, with tags that never repeat",
                f"{spread([each / 1e6 for each in traced], 2)} ms; untraced "
                f"{spread([each / 1e6 for each in bare], 2)}", "under 1", median(traced) < 1e6),
            Row("pauses over 0.1 ms in that trace, the machine's own included",
                f"{in_calls} in calls, {in_computing} in computing")]


def start_seconds(variables: dict[str, str]) -> float:
    start = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/true", ["true"], variables), 0)
    return time.perf_counter() - start


def start_rows(bench: Bench, loops: Path) -> list[Row]:
    ends = []
    for _ in range(3 * bench.repeats):
        bare, traced = (run_job(bench, tracer, 2, [loops, "send", 1, 1], {}, FORMAT="paje")
                        for tracer in (UNTRACED, RANKLINE))
        ends.append((traced["ends_ns"] - bare["ends_ns"]) / 1e6)
    starts = [(start_seconds({"LD_PRELOAD": str(bench.libtrace)}) - start_seconds({})) * 1e3
              for _ in range(300)]
    return [Row("Init plus Finalize, writing Paje included", f"{spread(ends)} ms added",
                "under 20", median(ends) < 20),
            Row("a process with no MPI", f"{spread(starts, 2)} ms added", "under 1",
                median(starts) < 1)]


def measure(bench: Bench) -> list[Row]:
    loops = compile_program(bench, "loops.c")
    return [row for rows in (disk_rows, memory_rows, pause_rows, start_rows)
            for row in rows(bench, loops)]
