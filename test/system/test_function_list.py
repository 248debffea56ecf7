"""The table of functions against the installed MPIs, and the generator against newer headers."""

import re
from fnmatch import fnmatchcase

import pytest

from harness import BUILD, LIBTRACE, MPIS, ROOT, program, run
from wrapgen.header import parameter_type
from wrapgen.table import read_table

TABLE = ROOT / "wrappers" / "functions.txt"
RECORDED = {function.name for function in read_table(TABLE)}
LOCAL = [pattern for line in (ROOT / "wrappers" / "local.txt").read_text().splitlines()
         if not line.startswith("#") for pattern in line.split()]


def is_local(name):
    return any(fnmatchcase(name, pattern) for pattern in LOCAL)


def functions_of(library):
    """Those with a profiling name; the all-capital ones are Fortran's."""
    symbols = run(["nm", "-D", "--defined-only", library]).stdout
    return set(re.findall(r" [TW] PMPI_([A-Z]\w*[a-z]\w*)$", symbols, re.MULTILINE))


@pytest.mark.parametrize("mpi", MPIS)
def test_every_function_of_the_library_is_recorded_or_listed_as_local(mpi):
    linked = run(["ldd", program("annotated.c", mpi)]).stdout
    exported = functions_of(re.search(r"libmpi(?:ch)?\.so\S* => (\S+)", linked)[1])
    assert len(exported) > 400
    assert {name for name in exported if not is_local(name)} == exported & RECORDED

    source, = BUILD.glob(f"generated/{mpi}*/wrappers.c")
    assert set(re.findall(r"{FN_(\w+), {wrap_", source.read_text())) == exported & RECORDED
    assert exported & RECORDED <= functions_of(LIBTRACE)


def test_no_function_is_both_recorded_and_local():
    assert not set(filter(is_local, RECORDED))


def generate(tmp_path, header, table=TABLE, status=0):
    (tmp_path / "mpi.i").write_text(header)
    return run(["/usr/bin/python3", "-B", "-m", "wrapgen", "backend", table, "out.c", "mpi.i"],
               tmp_path, {"PYTHONPATH": ROOT / "scripts"}, status)


def test_a_function_that_a_newer_header_adds_or_changes_is_passed_over(tmp_path):
    result = generate(tmp_path, "int PMPI_Teleport(int (*how)(void), int ranges[][3]);\n"
                                "int PMPI_Vanish(MPI_Comm comm);\n"
                                "int PMPI_Barrier(MPI_Comm comm, int softly);\n"
                                "int PMPI_Cancel(MPI_Request *);\n")
    assert "MPI_Barrier is not recorded" in result.stderr
    assert re.findall(r"{FN_(\w+), {wrap_", (tmp_path / "out.c").read_text()) == ["Cancel"]


def test_an_id_that_is_used_twice_is_refused(tmp_path):
    (tmp_path / "table.txt").write_text("other: _\n    One=4* Two=5\n")
    result = generate(tmp_path, "", tmp_path / "table.txt", status=1)
    assert "table.txt:2: Two has the id of One_c" in result.stderr


@pytest.mark.parametrize("declaration, type", [
    ("const int counts[]", "const int *"), ("MPI_Comm", "MPI_Comm"),
    ("char **argv[]", "char * * *"), ("const MPI_Count", "const MPI_Count"),
    ("const void*", "const void *"), ("MPI_Status *status", "MPI_Status *")])
def test_a_parameter_may_come_with_or_without_its_name(declaration, type):
    assert parameter_type(declaration) == type
