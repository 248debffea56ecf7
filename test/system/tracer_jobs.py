"""Traced jobs for the tests of the tracer, and their traces in forms that are easy to compare.

Calls read "Irecv Wait Comm_free(Send)", with nested calls in brackets. A message reads
"0:Send > 1:Wait#2 tag=5 bytes=8": it leaves rank 0's first Send and arrives in rank 1's second
Wait. A thread's container is "1.2", for rank-1-thread-2.
"""

import json
import re
from collections import Counter
from functools import cached_property

from harness import LIBTRACE, program, rankline, read_paje, run, trace

SHARED_LIBRARY = ("-O1", "-g", "-shared", "-fPIC")
POLLS = re.compile("PMPI_(Test|Iprobe|Improbe|Request_get_status|Parrived)")


def preload(mpi, *libraries):
    """An environment that preloads the libraries, and keeps MPICH from hogging the cores."""
    if mpi == "mpich":
        libraries += (program("mpich_yield.c", mpi, SHARED_LIBRARY),)
    return {"LD_PRELOAD": " ".join(map(str, libraries))}


def said_by_tracer(result):
    return [line for line in result.stderr.splitlines() if line.startswith("rankline")]


def short_name(container):
    return container.removeprefix("rank-").replace("-thread-", ".")


class Traced:
    """What a job left. `case` is the name of a region, or None for the whole trace."""

    def __init__(self, folder, result=None, name="trace"):
        self.recording = folder / f"{name}.rankline"
        self.paje_file = folder / f"{name}.paje"
        self.result = result

    @cached_property
    def paje(self):
        return read_paje(self.paje_file)

    @cached_property
    def report(self):
        return json.loads(rankline("report", self.recording, "--json").stdout)

    @cached_property
    def dump(self):
        return rankline("dump", self.recording).stdout

    def call_counts(self):
        return {row["name"]: row["calls"] for row in self.report["functions"]}

    def states(self, case, thread):
        """Of a run of the same poll, only the last and those that received a message are kept."""
        states = [state for state in self.paje.states if short_name(state.container) == str(thread)]
        if case:
            region, = (state for state in states if state.name == case)
            states = [state for state in states
                      if state.depth > region.depth and region.start <= state.start <= region.end]
        calls = sorted((state for state in states if state.name.startswith("PMPI_")),
                       key=lambda state: (state.start, state.depth))
        arrivals = {(link.dest, link.end) for link in self.paje.links}
        return [call for call, following in zip(calls, calls[1:] + [None])
                if not (POLLS.match(call.name) and following and following.name == call.name)
                or (call.container, call.end) in arrivals]

    def calls(self, case, thread):
        states = self.states(case, thread)
        text = ""
        for state, following in zip(states, states[1:] + states[:1]):
            step = following.depth - state.depth
            text += state.name.removeprefix("PMPI_") + ("(" if step > 0 else ")" * -step + " ")
        return text.strip()

    def messages(self, case=None):
        """Sorted. A link must start with a call's entry and end with a call's return."""
        entries, returns = {}, {}
        for container in filter(lambda name: name.startswith("rank-"), self.paje.containers):
            seen = Counter()
            for state in self.states(case, short_name(container)):
                seen[state.name] += 1
                label = f"{short_name(container)}:{state.name.removeprefix('PMPI_')}"
                label += f"#{seen[state.name]}" if seen[state.name] > 1 else ""
                entries[container, state.start] = returns[container, state.end] = label
        messages = []
        for link in self.paje.links:
            ends = entries.get((link.source, link.start)), returns.get((link.dest, link.end))
            source, dest, tag, _ = link.key.split("_")
            assert [source, dest] == [name.split("-")[1] for name in (link.source, link.dest)]
            if any(ends) or not case:
                messages.append(f"{ends[0]} > {ends[1]} tag={tag} bytes={link.extra[0]}")
        return sorted(messages)

    def lines(self, case, rank):
        """What `rankline dump` says of a case, less "MPI_" and the names of communicators."""
        inside = re.search(rf'^rank-{rank} region "{case}".*\n((rank-{rank}  .*\n)*)', self.dump,
                           re.MULTILINE)
        return [re.sub(r"^rank-\d+ +(MPI_)?| (comm|new)=\S+", "", line)
                for line in inside[1].splitlines()]


def run_traced(command, folder, ranks=2, mpi="openmpi", status=0, env=None, **settings):
    env = {**preload(mpi, LIBTRACE), **(env or {})}
    return Traced(folder, trace(command, folder, ranks, mpi, status, env, **settings))


def check_case(traced, case, expected):
    """`expected` lists "RANK: CALLS" for each rank that makes any, and every message."""
    calls = dict(line.split(": ") for line in expected if " > " not in line)
    for container in filter(lambda name: name.startswith("rank-"), traced.paje.containers):
        rank = short_name(container)
        assert traced.calls(case, rank) == calls.get(rank, calls.get("all", "")), container
    assert traced.messages(case) == sorted(line for line in expected if " > " in line)


def check_every_command(recording, note):
    """Each command succeeds and says something that matches `note`. Outputs are named out.*."""
    out = recording.with_name("out")
    commands = [["dump"], ["diff", recording], ["report"], ["report", "--html", f"{out}.html"],
                ["convert", "--logical-time", "--to", "paje", "-o", f"{out}-logical.paje"],
                *(["convert", "--to", to, "-o", f"{out}.{to}"]
                  for to in ["paje", "ti", "otf2", "json"])]
    for name, *arguments in commands:
        result = rankline(name, recording, *arguments)
        assert re.search(note, result.stdout + result.stderr), result
    assert "rank" in rankline("status", recording).stdout
    read_paje(f"{out}.paje")
    read_paje(f"{out}-logical.paje")
    run(["otf2-print", "--silent", "-Werror", *recording.parent.glob("out.otf2/*.otf2")])
