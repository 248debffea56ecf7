"""However a job ends, every call that had returned is recorded, and the one each rank was in."""

import os
import random
import signal
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, MPIS, launch_line, program, rankline, read_paje, run
from tracer_jobs import Traced, check_every_command, preload, run_traced

ENDINGS = ["SIGKILL", "SIGSEGV", "SIGTERM", "abort", "MPI_Abort", "exit", "_exit"]
FIVE = [f"0:Send{n} > 1:Recv{n} tag=5 bytes={size}"
        for size, n in enumerate(["", "#2", "#3", "#4", "#5"], 1)]
KILLS = int(os.environ.get("KILLS", 4))


def run_to_sudden_end(folder, mpi, how, who):
    launch = launch_line([program("sudden_end.c", mpi), how, who], 2, mpi)
    result = rankline("run", "--", *launch, cwd=folder, env=preload(mpi), status=None)
    assert result.returncode != 0
    return Traced(folder, result)


@pytest.mark.parametrize("how", ENDINGS)
@pytest.mark.parametrize("mpi", MPIS)
def test_one_rank_ends_while_the_other_waits(mpi, how, tmp_path):
    traced = run_to_sudden_end(tmp_path, mpi, how, "one")
    assert traced.calls(None, 0) == "Init" + " Send" * 5 + " Sendrecv"
    last = " Abort" if how == "MPI_Abort" else ""
    assert traced.calls(None, 1) == "Init" + " Recv" * 5 + " Send Recv" + last
    assert traced.messages() == FIVE + ["0:Sendrecv > 1:Recv#6 tag=7 bytes=7"]
    assert "rank-0 MPI_Sendrecv to=1 tag=7 from=1 recvtag=8 comm=world unfinished" in traced.dump
    assert "incomplete" in traced.result.stderr


@pytest.mark.parametrize("how", ENDINGS)
def test_all_ranks_end(how, tmp_path):
    traced = run_to_sudden_end(tmp_path, "openmpi", how, "all")
    assert traced.calls(None, 0).removesuffix(" Abort") == "Init" + " Send" * 5 + " Barrier"
    assert traced.calls(None, 1).removesuffix(" Abort") == "Init" + " Recv" * 5 + " Send Barrier"
    assert traced.messages() == FIVE
    if how in ("MPI_Abort", "exit", "_exit"):
        assert traced.result.returncode == 7


@pytest.mark.parametrize("how", ["SIGKILL", "MPI_Abort", "exit"])
def test_every_command_works_on_what_is_left(how, tmp_path):
    traced = run_traced([program("sudden_end.c"), how, "one"], tmp_path, status=None)
    check_every_command(traced.recording, "incomplete")
    assert len(read_paje(tmp_path / "out.paje").links) == 6
    assert "never received" in rankline("report", traced.recording).stdout
    assert not traced.report["complete"]


def read_board(folder):
    """The pid of each rank, and how many calls it has seen return; zeros until it has begun."""
    board = folder / "board"
    numbers = struct.unpack("4q", (board.read_bytes() if board.exists() else b"").ljust(32, b"\0"))
    return numbers[::2], numbers[1::2]


@pytest.mark.parametrize("seed", range(KILLS))
def test_no_call_is_lost_to_a_kill_at_a_random_moment(seed, tmp_path):
    """KILLS=200 in the environment makes this a long run."""
    chance = random.Random(seed)
    mpi = MPIS[seed % 2]
    command = [program("counted_calls.c", mpi), seed]
    with ThreadPoolExecutor() as pool:
        job = pool.submit(run_traced, command, tmp_path, 2, mpi, None)
        while not all(read_board(tmp_path)[1]):
            assert not job.done(), job.result().result
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.08))
        os.kill(chance.choice(read_board(tmp_path)[0]), signal.SIGKILL)
    rows = run([BUILD / "test/tools/count_calls", job.result().recording]).stdout.splitlines()
    for row, counted in zip(rows, read_board(tmp_path)[1], strict=True):
        returned, still_open = map(int, row.split())
        # A call can have returned without the program having counted it yet.
        assert (returned - counted, still_open) in [(0, 0), (0, 1), (1, 0)]
