"""The tracer's ways on a network file system, which a preloaded library imitates, and LOCAL_DIR."""

import pytest

from harness import LIBTRACE, RANKLINE, program, read_paje, run, trace

ROUNDS = 10


def job(folder, *arguments, env=None, status=0, **settings):
    return trace([program("all_pairs.c", "mpich"), ROUNDS, *arguments], folder, mpi="mpich",
                 env=env, status=status, **settings)


@pytest.mark.parametrize("locks", [(), ("-DNO_LOCKS",)], ids=["locks", "no_locks"])
def test_two_runs_leave_whole_traces_and_nothing_in_local_dir(tmp_path, locks):
    disk = program("network_disk.c", "mpich", ("-shared", "-fPIC", "-Wl,--as-needed", *locks))
    local = tmp_path / "local"
    local.mkdir()
    for settings in {}, {"LOCAL_DIR": local}:
        result = job(tmp_path, env={"LD_PRELOAD": f"{LIBTRACE}:{disk}"}, **settings)
        assert len(result.stderr.splitlines()) == 1
    for name in "trace.paje", "trace.paje.old":
        assert len(read_paje(tmp_path / name).links) == 2 * ROUNDS
    assert not list(local.iterdir()) and not list(tmp_path.glob("trace.rankline*/*.open"))


def test_killed_ranks_leave_their_last_calls_in_local_dir_until_they_are_gathered(tmp_path):
    local = tmp_path / "local"
    local.mkdir()
    job(tmp_path, "kill", status=None, LOCAL_DIR=local)
    links = list(tmp_path.glob("trace.rankline/*.open"))
    assert [link.resolve().parent for link in links] == [local] * 2
    run(["mpirun.mpich", "-n", 1, RANKLINE, "gather"], tmp_path)
    assert not any(link.is_symlink() for link in links)
    assert len(read_paje(tmp_path / "trace.paje").links) == 2 * ROUNDS


def test_a_missing_local_dir_gets_one_warning_and_the_job_runs(tmp_path):
    result = job(tmp_path, LOCAL_DIR=tmp_path / "absent")
    assert len(result.stdout.splitlines()) == 2
    assert result.stderr.count(f"{tmp_path}/absent") == 1
