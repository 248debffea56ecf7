"""Bytes and peers of each family of functions beyond plain point-to-point."""

import pytest

from harness import MPIS, program
from tracer_jobs import check_case, run_traced

BUILDS = [("openmpi", ""), ("mpich", ""), ("mpich", "_c")]

# Bytes (sent, received) on world ranks 0, 1 and 2, which are at positions 1, 2 and 0 of the
# communicator. The root is world rank 0.
ROOTED = {
    "Bcast": [(20, 0), (0, 20), (0, 20)],
    "Reduce": [(20, 20), (20, 0), (20, 0)],
    "Gather": [(8, 24), (8, 0), (8, 0)],
    "Gatherv": [(8, 24), (12, 0), (4, 0)],
    "Scatter": [(24, 8), (0, 8), (0, 8)],
    "Scatterv": [(24, 8), (0, 12), (0, 4)],
}
UNROOTED = {
    "Allreduce": [(20, 20)] * 3,
    "Scan": [(20, 20)] * 3,
    "Exscan": [(20, 20)] * 3,
    "Allgather": [(8, 24)] * 3,
    "Allgatherv": [(8, 24), (12, 24), (4, 24)],
    "Alltoall": [(24, 24)] * 3,
    "Alltoallv": [(24, 24), (36, 24), (12, 24)],
    "Alltoallw": [(24, 24), (24, 36), (24, 12)],
    "Reduce_scatter": [(24, 8), (24, 12), (24, 4)],
    "Reduce_scatter_block": [(24, 8)] * 3,
}
IN_ALL_FORMS = {
    "rooted": ROOTED,
    "unrooted": UNROOTED,
    "neighbours": {
        "Neighbor_allgather": [(8, 8), (0, 16), (8, 0)],
        "Neighbor_allgatherv": [(8, 4), (0, 12), (4, 0)],
        "Neighbor_alltoall": [(8, 8), (0, 16), (16, 0)],
        "Neighbor_alltoallv": [(8, 4), (0, 12), (8, 0)],
    },
    "neighbours_with_types": {"Neighbor_alltoallw": [(8, 4), (12, 4), (8, 20)]},
}
IN_PLACE = {
    **{name: sizes for name, sizes in ROOTED.items() if name != "Bcast"},
    **{name: UNROOTED[name] for name in ["Allreduce", "Allgather", "Allgatherv", "Alltoall"]},
    "Alltoallv": [(24, 24)] * 3,
    "Alltoallw": [(24, 24)] * 3,
}
# The groups are {0} and {1, 2}; rank 1 is the root, and rank 2 stands idle beside it.
UP, DOWN = [(8, 0), (0, 8), (0, 0)], [(0, 8), (8, 0), (0, 0)]
ROOTED_ACROSS = {"Bcast": DOWN, "Reduce": UP, "Gather": UP, "Gatherv": UP, "Scatter": DOWN,
                 "Scatterv": DOWN}
UNROOTED_ACROSS = {
    "Allreduce": [(20, 20)] * 3,
    "Allgather": [(8, 16), (8, 8), (8, 8)],
    "Allgatherv": [(8, 16), (8, 8), (8, 8)],
    "Alltoall": [(16, 16), (8, 8), (8, 8)],
    "Alltoallv": [(16, 16), (8, 8), (8, 8)],
    "Reduce_scatter": [(8, 8), (8, 4), (8, 4)],
    "Reduce_scatter_block": [(8, 8), (8, 4), (8, 4)],
}


@pytest.fixture(params=BUILDS, ids="".join)
def collectives(request, shared_job):
    mpi, suffix = request.param
    return shared_job("cases_collectives.c", 3, mpi, *["-DLARGE"] * bool(suffix)), mpi, suffix


def collective_line(name, sizes, root, blocking=True):
    """A dump shows what a call sends, else what it receives; and both, once both are known."""
    sent, received = sizes
    line = f"{name}{'' if root is None else f' root={root}'} bytes={sent or received}"
    both = blocking and sent and received not in (0, sent)
    return f"{line} received={received}" if both else line


def calls_with_bytes(traced, case, rank):
    return [line for line in traced.lines(case, rank) if line[0].isupper() and "bytes=" in line]


@pytest.mark.parametrize("case", IN_ALL_FORMS)
def test_collectives_have_the_same_root_and_bytes_in_every_form(collectives, case):
    traced, mpi, suffix = collectives
    root = 0 if case == "rooted" else None
    for rank in range(3):
        expected = []
        for name, sizes in IN_ALL_FORMS[case].items():
            forms = [name, f"I{name.lower()}"] + [f"{name}_init"] * (mpi == "mpich")
            expected += [collective_line(form + suffix, sizes[rank], root, form == name)
                         for form in forms]
            expected += [collective_line("Start", sizes[rank], None, False)] * (mpi == "mpich")
        assert calls_with_bytes(traced, case, rank) == expected
    assert "never completes" not in traced.dump


def test_collectives_draw_no_links(collectives):
    traced, mpi, _ = collectives
    persistent = " Barrier_init Start Wait Request_free" if mpi == "mpich" else ""
    check_case(traced, "barriers", ["all: Barrier Ibarrier Wait" + persistent])
    assert traced.paje.links == []


def test_in_place_counts_as_if_buffers_were_given(collectives):
    traced, _, suffix = collectives
    for rank in range(3):
        assert traced.lines("in_place", rank) == [
            collective_line(name + suffix, sizes[rank], 0 if name in ROOTED else None)
            for name, sizes in IN_PLACE.items()]


def test_types_beside_zero_counts_are_left_alone(collectives):
    traced, _, suffix = collectives
    assert traced.lines("null_types_beside_zero_counts", 1) == [
        f"Alltoallw{suffix} bytes=8", f"Send{suffix} to=null bytes=0"]


def test_cartesian_and_graph_neighbours_are_counted(collectives):
    """Nothing goes to the MPI_PROC_NULL at each end of the line."""
    traced, _, suffix = collectives
    for rank, sizes in enumerate([(16, 8), (8, 8), (8, 16)]):
        assert traced.lines("other_topologies", rank) == [
            f"Neighbor_alltoall{suffix} bytes={size}" for size in sizes]


def test_collectives_on_an_intercommunicator_count_the_other_group(collectives):
    traced, _, suffix = collectives
    for rank, root in enumerate([1, 1, "null"]):
        assert traced.lines("rooted_across_groups", rank) == [
            collective_line(name + suffix, sizes[rank], root)
            for name, sizes in ROOTED_ACROSS.items()]
        assert traced.lines("unrooted_across_groups", rank) == [
            collective_line(name + suffix, sizes[rank], None)
            for name, sizes in UNROOTED_ACROSS.items()]


@pytest.mark.parametrize("mpi", MPIS)
def test_one_sided_calls_have_world_targets_and_bytes(shared_job, mpi):
    traced = shared_job("cases_windows_files.c", 2, mpi)
    assert traced.lines("fenced", 0) == [
        "Win_fence", "Put target=1 bytes=8", "Accumulate target=1 bytes=12",
        "Put target=null bytes=0", "Win_fence", "Get target=1 bytes=20", "Win_fence"]
    assert traced.lines("atomics", 0) == [
        "Win_lock target=1 exclusive", "Get_accumulate target=1 bytes=8", "Win_flush target=1",
        "Get_accumulate target=1 bytes=8", "Fetch_and_op target=1 bytes=4",
        "Compare_and_swap target=1 bytes=4", "Win_unlock target=1"]
    started = [f"{name} target=1 bytes={size}" for name, size in
               [("Rput", 4), ("Rget", 8), ("Raccumulate", 12), ("Rget_accumulate", 16)]]
    assert traced.lines("with_requests", 0) == [
        "Win_lock_all", *started, "Waitall", *(f"completes {line.lower()}" for line in started),
        "Win_flush_all", "Win_unlock_all"]
    check_case(traced, "exposure_epoch", ["0: Win_start Put Win_complete", "1: Win_post Win_wait"])
    check_case(traced, "window_made", ["all: Win_allocate"])
    check_case(traced, "window_freed", ["all: Win_free"])


@pytest.mark.parametrize("mpi,io", [("openmpi", "ompio"), ("openmpi", "romio321"), ("mpich", "")])
def test_file_calls_have_their_bytes_and_hide_what_mpi_calls_inside(mpi, io, tmp_path):
    cases = ["file_opened", "writes", "reads", "file_closed"]
    traced = run_traced([program("cases_windows_files.c", mpi), *cases], tmp_path, 2, mpi,
                        env={"OMPI_MCA_io": io})
    check_case(traced, "file_opened", ["all: File_open File_set_view"])
    assert traced.lines("writes", 1) == [
        "File_write bytes=4", "File_write_all bytes=8", "File_write_at bytes=12",
        "File_write_at_all bytes=16", "File_iwrite_at bytes=20", "Wait",
        "completes file_iwrite_at bytes=20", "File_write_at_all_begin bytes=24",
        "File_write_at_all_end", "File_seek_shared", "File_write_ordered bytes=8",
        "File_write_shared bytes=4", "File_sync"]
    assert traced.lines("reads", 1) == [
        "File_seek", "File_read bytes=4", "File_read_all bytes=8", "File_read_at_all bytes=16",
        "File_iread_at bytes=20", "Wait", "completes file_iread_at bytes=20",
        "File_read_at_all_begin bytes=24", "File_read_at_all_end", "File_read_at bytes=12"]
    assert traced.lines("file_closed", 1) == ["File_close", "File_open failed"]
    assert traced.paje.links == []


MPI_4 = {
    "large_counts": ["0: Send_c Send_init_c Request_free", "1: Irecv_c Wait",
                     "0:Send_c > 1:Wait tag=5 bytes=3"],
    "nonblocking_sendrecv": [
        "all: Isendrecv Wait Isendrecv_replace Wait",
        *(f"{r}:Isendrecv > {1 - r}:Wait tag={5 + r} bytes={r + 1}" for r in range(2)),
        *(f"{r}:Isendrecv_replace > {1 - r}:Wait#2 tag=7 bytes=4" for r in range(2))],
    "partitioned": [
        "0: Psend_init Start Send Pready Pready_range Wait Start Pready Pready_range Wait "
        "Request_free",
        "1: Precv_init Recv Start Parrived Wait Start Parrived Wait Request_free",
        "0:Send > 1:Recv tag=5 bytes=1", "0:Start > 1:Wait tag=5 bytes=12",
        "0:Start#2 > 1:Wait#2 tag=5 bytes=12"],
    "persistent_collective_restarted": ["all: Allreduce_init Start Wait Start Wait Request_free"],
}


@pytest.mark.parametrize("case", MPI_4)
def test_the_calls_of_mpi_4_draw_their_links(shared_job, case):
    check_case(shared_job("cases_mpi4.c", 2, "mpich"), case, MPI_4[case])


def test_a_count_beyond_32_bits_is_kept(shared_job):
    lines = shared_job("cases_mpi4.c", 2, "mpich").lines("large_counts", 0)
    assert "Send_init_c to=1 tag=5 bytes=5000000000" in lines


def test_a_program_with_only_a_session_is_traced_to_its_end(shared_job):
    traced = shared_job("session_only.c", 2, "mpich")
    check_case(traced, None, [
        "0: Session_init Comm_create_from_group Send Comm_free Session_finalize",
        "1: Session_init Comm_create_from_group Recv Comm_free Session_finalize",
        "0:Send > 1:Recv tag=5 bytes=3"])
    assert traced.report["complete"]


def test_spawned_ranks_follow_their_parents_and_messages_cross_over(shared_job):
    """Debian's MPICH can neither spawn nor open a port."""
    traced = shared_job("spawn_connect.c", 2, "openmpi")
    check_case(traced, None, [
        "0: Init Open_port Bcast Comm_accept Recv Close_port Comm_disconnect Comm_spawn Recv "
        "Comm_disconnect Finalize",
        "1: Init Bcast Comm_connect Send Comm_disconnect Comm_spawn Send Comm_disconnect Finalize",
        "all: Init Recv Send Comm_disconnect Finalize",
        "1:Send > 0:Recv tag=1 bytes=1", "1:Send#2 > 2:Recv tag=2 bytes=2",
        "2:Send > 3:Recv tag=3 bytes=3", "3:Send > 0:Recv#2 tag=4 bytes=4"])
    assert (traced.report["complete"], traced.report["ranks"]) == (True, 4)
