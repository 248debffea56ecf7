"""Every language and every thread gives the same states and links."""

import re

import pytest

from harness import MPIS, PROGRAMS, program, rankline, run
from tracer_jobs import check_case, run_traced

CALLS = ("Init Comm_split Irecv Isend Waitall Allreduce Gatherv Recv_init Start Send Waitany "
         "Request_free File_open File_write_all File_close Comm_free Finalize")
BINDINGS = ["MPIFH", "USEMPI", "F08"]


def check_same_trace(traced):
    check_case(traced, None, [
        f"all: {CALLS}", "0:Isend > 1:Waitall tag=5 bytes=12", "1:Isend > 0:Waitall tag=5 bytes=12",
        "0:Send > 1:Waitany tag=6 bytes=8", "1:Send > 0:Waitany tag=6 bytes=8"])
    sized = re.findall(r"^rank-1 MPI_(\w+).* bytes=(.*)", traced.dump, re.MULTILINE)
    assert sized == [("Irecv", "32"), ("Isend", "12"), ("Allreduce", "8"),
                     ("Gatherv", "4 received=12"), ("Recv_init", "32"), ("Start", "32"),
                     ("Send", "8"), ("File_write_all", "12")]


def sites_of(traced):
    dump = rankline("dump", "--sites", traced.recording).stdout
    return re.findall(r"^rank-0 MPI_.* @ (\S+)", dump, re.MULTILINE)


def sites_in_debug_data(binary):
    """gfortran 12 gives some calls through a module the line of `program`, so ask objdump."""
    sites, site = {}, None
    for line in run(["objdump", "-dl", binary]).stdout.splitlines():
        if found := re.search(r"\w+\.f90:\d+", line):
            site = found[0]
        elif found := re.search(r"<mpi_(\w+?)_(f08\w*)?@plt>$", line):
            sites[found[1]] = site
    return [sites[name.lower()] for name in CALLS.split()]


@pytest.mark.parametrize("mpi", MPIS)
def test_c(shared_job, mpi):
    traced = shared_job("language.c", 2, mpi)
    check_same_trace(traced)
    lines = (PROGRAMS / "language.c").read_text().splitlines()
    assert sites_of(traced) == [f"language.c:{number}" for name in CALLS.split()
                                for number, line in enumerate(lines, 1) if f"MPI_{name}(" in line]


@pytest.mark.parametrize("mpi", MPIS)
def test_cxx_keeps_its_exceptions_and_thread_cancellation(mpi, tmp_path):
    binary = program("language_cxx.cpp", mpi, ("-g", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"))
    check_same_trace(run_traced([binary], tmp_path, 2, mpi, CALL_DEPTH=8))


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize("mpi", MPIS)
def test_fortran_has_its_own_lines_as_call_sites(mpi, binding, tmp_path):
    binary = program("language_fortran.f90", mpi, ("-g", "-cpp", f"-D{binding}"))
    traced = run_traced([binary], tmp_path, 2, mpi)
    check_same_trace(traced)
    assert sites_of(traced) == sites_in_debug_data(binary)


def test_mpi4py(tmp_path):
    check_same_trace(run_traced(["/usr/bin/python3", PROGRAMS / "language.py"], tmp_path))


@pytest.mark.parametrize("mpi", MPIS)
def test_threads_have_containers_and_exact_links_while_handles_pass_between_them(shared_job, mpi):
    def nth(number):
        return f"#{number}" if number > 1 else ""

    expected = ["all: Wait" + " Irecv Isend Waitall Wait" * 200]
    for rank in range(2):
        expected.append(f"{rank}: Init_thread" + " Irecv Send" * 4 + " Finalize")
        for thread in range(1, 5):
            peer = f"{1 - rank}.{thread}"
            expected.append(f"{rank}:Send{nth(thread)} > {peer}:Wait tag=99 bytes={thread}")
            expected += [f"{rank}.{thread}:Isend{nth(n + 1)} > {peer}:Wait#{n + 2} tag={thread} "
                         f"bytes={1 + n % 64}" for n in range(200)]
    traced = shared_job("many_threads.c", 2, mpi)
    check_case(traced, None, expected)
    assert "never completes" not in traced.dump
