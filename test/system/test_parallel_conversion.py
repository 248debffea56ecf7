"""convert --mpi writes the bytes of the serial command."""

import shutil

import pytest
from harness import BUILD, RANKLINE, ROOT, launch_line, program, rankline, run, trace


def generate(folder, *shape):
    run([BUILD / "test" / "tools" / "generate", folder / "trace.rankline", *shape])


def convert_together(folder, processes, *flags, mpi="openmpi", status=0, env=None):
    return run(launch_line([RANKLINE, "convert", "--mpi", "--to", "paje", *flags], processes, mpi),
               folder, env, status)


def assert_same_as_serial(folder, processes, *flags, mpi="openmpi", env=None):
    serial = rankline("convert", "-o", "serial.paje", *flags, cwd=folder)
    together = convert_together(folder, processes, "-o", "together.paje", *flags, mpi=mpi, env=env)
    assert (folder / "together.paje").read_bytes() == (folder / "serial.paje").read_bytes()
    assert together.stderr == serial.stderr


@pytest.mark.parametrize("mpi, processes, shape, flags", [
    ("openmpi", 3, [6, 60000], []),
    ("mpich", 2, [6, 60000, 2], ["--group", "host"]),
    ("openmpi", 1, [6, 60000], []),
    ("openmpi", 5, [2, 60000, 1], []),
    ("openmpi", 3, [300, 300000, 30], ["--paje-fields", "size,location"]),
    ("openmpi", 2, [6, 60000], ["--ranks", "1-4", "--window", "2ms:500ms"]),
])
def test_many_chunks_make_the_same_file(tmp_path, mpi, processes, shape, flags):
    generate(tmp_path, *shape)
    assert_same_as_serial(tmp_path, processes, *flags, mpi=mpi)
    assert (tmp_path / "serial.paje").stat().st_size > 1 << 19


@pytest.mark.parametrize("processes, shape", [(2, [6, 200000]), (3, [300, 300000, 30])])
def test_without_shared_memory_messages_make_the_same_file(tmp_path, processes, shape):
    generate(tmp_path, *shape)
    assert_same_as_serial(tmp_path, processes, env={"OMPI_MCA_osc": "pt2pt"})


def test_slots_of_shared_memory_are_used_many_times(tmp_path):
    generate(tmp_path, 3, 600000)
    assert_same_as_serial(tmp_path, 2)


def test_a_call_that_outgrows_its_slot_makes_the_same_file(tmp_path):
    trace([program("many_requests.c")], tmp_path, 1, FORMAT="none")
    assert_same_as_serial(tmp_path, 2)
    assert (tmp_path / "together.paje").read_text().count("\n16 ") == 100000


def test_a_missing_rank_is_noted_once(tmp_path):
    generate(tmp_path, 4, 20000)
    sorted((tmp_path / "trace.rankline").glob("*.events"))[-1].unlink()
    assert_same_as_serial(tmp_path, 2)
    assert "is missing" in (tmp_path / "together.paje").read_text()


def test_a_pause_found_on_the_way_makes_it_write_again(tmp_path):
    trace([program("paje_tour.c")], tmp_path, FORMAT="none")
    assert_same_as_serial(tmp_path, 2, "--group", "cpu", "--paje-fields", "location")


@pytest.mark.parametrize("source", ["cases_matching.c", "cases_completion.c"])
def test_what_helpers_learn_of_wildcards_and_cancels_reaches_the_next_pass(
        shared_job, tmp_path, source):
    shutil.copytree(shared_job(source, 3, "openmpi").recording, tmp_path / "trace.rankline")
    assert_same_as_serial(tmp_path, 3, "--paje-fields", "size,location")
    assert_same_as_serial(tmp_path, 2, "--start", "off", "--exclude", "wait*")


def test_threads_make_the_same_file(tmp_path):
    trace([program("random_traffic.c"), 7, 30, "threads"], tmp_path, 4, FORMAT="none")
    assert_same_as_serial(tmp_path, 3)
    assert "rank-0-thread-1" in (tmp_path / "together.paje").read_text()


def test_a_killed_job_makes_the_same_file(tmp_path):
    shutil.copytree(ROOT / "test/fixtures/format-1/killed.rankline", tmp_path / "trace.rankline")
    assert_same_as_serial(tmp_path, 3)


def test_damage_that_helpers_find_is_noted_in_the_same_order(tmp_path):
    generate(tmp_path, 60, 60000)
    for path in (tmp_path / "trace.rankline").glob("*.events"):
        data = bytearray(path.read_bytes())
        data[-100] ^= 1
        path.write_bytes(data)
    assert_same_as_serial(tmp_path, 4)
    assert "more faults" in (tmp_path / "together.paje").read_text()


@pytest.mark.parametrize("flags", [["in.paje"], ["--logical-time"]])
def test_a_paje_file_and_logical_time_make_the_same_file(tmp_path, flags):
    generate(tmp_path, 4, 20000)
    rankline("convert", "-o", "in.paje", cwd=tmp_path)
    assert_same_as_serial(tmp_path, 2, *flags)


@pytest.mark.parametrize("flags, cause", [
    (["absent"], "cannot read 'absent'"),
    (["--window", "9s:10s"], "starts after the end"),
    (["-o", "absent/out.paje"], "cannot write"),
])
def test_a_fault_ends_all_processes_with_one_message(tmp_path, flags, cause):
    generate(tmp_path, 2, 100)
    assert convert_together(tmp_path, 3, *flags, status=2).stderr.count(cause) == 1


def test_a_compressed_output_is_refused_once_and_nothing_is_left(tmp_path):
    generate(tmp_path, 2, 100)
    result = convert_together(tmp_path, 2, "-o", "out.paje.gz", status=2)
    assert result.stderr.count("--mpi writes a plain file") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["trace.rankline"]
