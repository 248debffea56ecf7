"""Every message is one link between the right two calls, with world ranks and its real size."""

import pytest

from harness import MPIS, program
from tracer_jobs import check_case, run_traced

pytestmark = pytest.mark.parametrize("mpi", MPIS)
COMPLETERS = ["Wait", "Waitall", "Waitany", "Waitsome", "Test", "Testall", "Testany", "Testsome"]


def two_sends(calls, *receivers):
    """Rank 0 sends 1 byte and then 2; `receivers` are the calls of rank 1 that complete them."""
    return ["0: Send Send", f"1: {calls}"] + [
        f"0:{send} > 1:{receiver} tag=5 bytes={size}"
        for send, size, receiver in zip(["Send", "Send#2"], [1, 2], receivers)]


MATCHING = {
    "completed_in_reverse": two_sends("Irecv Irecv Wait Wait", "Wait#2", "Wait"),
    "blocking_behind_pending": two_sends("Irecv Recv Wait", "Wait", "Recv"),
    "copied_handles": two_sends("Irecv Irecv Wait Wait", "Wait#2", "Wait"),
    "matching_probe": two_sends("Mprobe Recv Mrecv", "Mrecv", "Recv"),
    "polled_matching_probe": two_sends("Improbe Mprobe Mrecv Imrecv Wait", "Wait", "Mrecv"),
    "plain_probes": two_sends("Probe Iprobe Recv Recv", "Recv", "Recv#2"),
    "cancelled_too_late": two_sends("Irecv Recv Cancel Wait", "Wait", "Recv"),
    "peeked_status": two_sends("Irecv Request_get_status Wait Recv", "Request_get_status", "Recv"),
    "no_process": ["0: Send Recv Mprobe Mrecv"],
    "shared_handles": [
        "0: Isend Isend Isend Isend Irecv Wait Waitall", "1: Recv Recv Recv",
        "0:Isend > 1:Recv#3 tag=0 bytes=1", "0:Isend#2 > 1:Recv#2 tag=1 bytes=2",
        "0:Isend#3 > 1:Recv tag=2 bytes=3"],
    "persistent": [
        "0: Send_init Send_init Start Start Wait Wait Startall Waitall Request_free Request_free",
        "1: Recv_init Recv_init Start Start Wait Wait Startall Waitall Request_free Request_free",
        "0:Start > 1:Wait#2 tag=5 bytes=1", "0:Start#2 > 1:Wait tag=5 bytes=2",
        "0:Startall > 1:Waitall tag=5 bytes=1", "0:Startall > 1:Waitall tag=5 bytes=2"],
    "restarted_while_buffered": [
        "0: Bsend_init Start Wait Start Wait Start Wait Request_free Barrier Buffer_detach",
        "1: Barrier Recv Recv Recv", "2: Barrier",
        *(f"0:Start{n} > 1:Recv{n} tag=5 bytes=100000" for n in ["", "#2", "#3"])],
    "cancelled_receive": [
        "0: Barrier Send Send", "1: Irecv Cancel Wait Barrier Recv Recv", "2: Barrier",
        "0:Send > 1:Recv tag=5 bytes=1", "0:Send#2 > 1:Recv#2 tag=5 bytes=2"],
    "freed_send": ["0: Issend Request_free", "1: Recv", "0:Issend > 1:Recv tag=5 bytes=3"],
    "send_modes": [
        "0: Barrier Ssend Bsend Rsend Issend Ibsend Irsend Waitall Buffer_detach",
        "1: Irecv Irecv Irecv Irecv Irecv Irecv Barrier Waitall", "2: Barrier",
        *(f"0:{send} > 1:Waitall tag={tag} bytes={tag + 1}"
          for tag, send in enumerate(["Ssend", "Bsend", "Rsend", "Issend", "Ibsend", "Irsend"]))],
    "sendrecv_ring": [
        "all: Sendrecv Sendrecv_replace",
        *(f"{r}:Sendrecv > {(r + 1) % 3}:Sendrecv tag={r} bytes={r + 1}" for r in range(3)),
        *(f"{r}:Sendrecv_replace > {r + 1}:Sendrecv_replace tag=7 bytes=4" for r in range(2))],
}

CROSSED = ["0:Isend > 1:Recv#2 tag=5 bytes=1", "0:Send > 1:Recv tag=5 bytes=2"]
PEERS = {
    "split_and_reused": ["1:Send > 2:Recv tag=5 bytes=3", "2:Send > 0:Recv tag=5 bytes=3"],
    "made_from_groups": [*(f"2:Send{n} > 1:Recv{n} tag=5 bytes=3" for n in ["", "#2", "#3"]),
                         "2:Send#4 > 0:Recv tag=5 bytes=3"],
    "cartesian": [f"2:Send{n} > 1:Recv{n} tag=5 bytes=3" for n in ["", "#2"]],
    "duplicate": CROSSED,
    "duplicates_completed_in_any_order": CROSSED,
    "intercommunicator": [*CROSSED, "2:Send > 0:Recv tag=6 bytes=4",
                          "2:Send#2 > 0:Recv#2 tag=5 bytes=3"],
    "communicator_freed_while_pending": ["2:Send > 0:Wait tag=5 bytes=7"],
    "datatypes_freed_and_reused": ["0:Isend > 1:Waitall tag=5 bytes=8",
                                   "0:Isend#2 > 1:Waitall tag=5 bytes=12"],
    "to_self": ["2:Sendrecv > 2:Sendrecv tag=5 bytes=1", "2:Send > 2:Wait tag=5 bytes=2"],
    "shorter_than_posted": ["0:Send > 1:Recv tag=5 bytes=12", "0:Send#2 > 1:Recv#2 tag=6 bytes=0"],
    "over_2_gib": [f"0:Send > 1:Recv tag=5 bytes={2049 << 20}"],
}

ERRORS = {
    "bad_arguments": ["0: Send Send Send Send Isend Bcast Comm_free Send",
                      "1: Recv Irecv Comm_dup Recv", "0:Send#5 > 1:Recv#2 tag=5 bytes=3"],
    "null_pointers": ["0: Wait Waitall Waitany Test Start Request_free Isend"],
    "errno_and_status_untouched": ["0: Send Send", "1: Recv", "0:Send#2 > 1:Recv tag=5 bytes=3"],
    "error_handler_sends": ["0: Send(Send)", "1: Recv", "0:Send#2 > 1:Recv tag=5 bytes=6"],
    "error_handler_jumps": ["0: Ssend Send", "1: Recv", "0:Send > 1:Recv tag=5 bytes=6"],
    "attribute_deleted": ["0: Comm_dup Comm_free(Send)", "1: Comm_dup Comm_free(Recv)",
                          "0:Send > 1:Recv tag=8 bytes=7"],
    "generalized_request": [
        "0: Send Send", "1: Irecv Grequest_start Grequest_complete Waitall(Irecv Waitall)",
        "0:Send > 1:Waitall tag=5 bytes=1", "0:Send#2 > 1:Waitall#2 tag=6 bytes=2"],
}


@pytest.mark.parametrize("completer", COMPLETERS)
def test_a_wildcard_receive_gets_its_real_source_tag_and_size(shared_job, mpi, completer):
    traced = shared_job("cases_completion.c", 3, mpi)
    for case in "status_ignored", "status_kept", "long_array":
        assert traced.messages(f"{case}_{completer}") == [f"2:Send > 0:{completer} tag=21 bytes=10"]
        assert [line for line in traced.lines(f"{case}_{completer}", 0) if "completes" in line] == [
            "completes receive from=any:2 tag=any:21 bytes=10"]


@pytest.mark.parametrize("completer", COMPLETERS)
def test_null_inactive_and_no_requests_complete_nothing(shared_job, mpi, completer):
    traced = shared_job("cases_completion.c", 3, mpi)
    for case in ["nothing_active"] + ([] if completer in ("Wait", "Test") else ["empty_array"]):
        assert completer in traced.calls(f"{case}_{completer}", 0).split()
        assert not [line for line in traced.lines(f"{case}_{completer}", 0) if "completes" in line]


def test_one_call_completes_100000_receives(mpi, tmp_path):
    traced = run_traced([program("many_requests.c", mpi)], tmp_path, 1, mpi)
    ends = [line.split()[1] for line in traced.paje_file.open() if line.startswith("16 ")]
    assert (len(ends), len(set(ends))) == (100000, 1)
    assert traced.report["messages"] == [{"from": 0, "to": 0, "count": 100000, "bytes": 400000}]


@pytest.mark.parametrize("case", MATCHING)
def test_messages_match_in_the_order_of_posting(shared_job, mpi, case):
    check_case(shared_job("cases_matching.c", 3, mpi), case, MATCHING[case])


def test_requests_that_share_a_handle_are_told_apart(shared_job, mpi):
    traced = shared_job("cases_matching.c", 3, mpi)
    assert traced.lines("shared_handles", 0)[5:] == [
        "Wait", "completes send to=1 tag=2 bytes=3", "Waitall", "completes send to=1 tag=0 bytes=1",
        "completes send to=1 tag=1 bytes=2", "completes send to=null bytes=0",
        "completes receive from=null bytes=0"]
    assert "never completes" not in traced.dump


def test_a_freed_receive_still_takes_its_message(shared_job, mpi):
    messages = shared_job("cases_matching.c", 3, mpi).messages("freed_receive")
    assert [each for each in messages if "1:Recv" in each] == ["0:Send#2 > 1:Recv tag=5 bytes=2"]


@pytest.mark.parametrize("case", PEERS)
def test_peers_are_world_ranks_and_sizes_are_bytes(shared_job, mpi, case):
    assert shared_job("cases_peers.c", 3, mpi).messages(case) == sorted(PEERS[case])


def test_a_receive_state_has_the_size_that_arrived(shared_job, mpi):
    traced = shared_job("cases_peers.c", 3, mpi)
    assert [state.extra for state in traced.states("shorter_than_posted", 1)] == [["12"], ["0"]]
    assert [state.extra for state in traced.states("over_2_gib", 1)] == [[str(2049 << 20)]]


@pytest.mark.parametrize("case", ERRORS)
def test_failed_calls_draw_no_link_and_callbacks_nest(shared_job, mpi, case):
    check_case(shared_job("cases_errors.c", 2, mpi), case, ERRORS[case])


def test_a_truncated_receive_uses_up_its_message_and_draws_no_link(shared_job, mpi):
    traced = shared_job("cases_errors.c", 2, mpi)
    assert traced.messages("truncated") == ["0:Send#2 > 1:Recv#2 tag=5 bytes=3"]
    assert traced.lines("truncated", 1)[0] == "Recv from=0 tag=5 failed"


def test_an_error_in_status_completes_only_some_requests(shared_job, mpi):
    assert shared_job("cases_errors.c", 2, mpi).messages("error_in_status") == [
        "0:Send > 1:Waitsome tag=1 bytes=1",
        "0:Send#3 > 1:Recv tag=4 bytes=4", "0:Send#4 > 1:Wait tag=3 bytes=3"]


def test_calls_from_a_callback_nest_inside_finalize(shared_job, mpi):
    traced = shared_job("cases_errors.c", 2, mpi)
    assert traced.calls(None, 0).endswith("Barrier Finalize(Send)")
    assert traced.calls(None, 1).endswith("Barrier Finalize(Recv)")
    assert traced.paje.links[-1].extra == ["7"]
