"""convert --mpi writes the bytes of the serial command."""

import pytest
from harness import BUILD, RANKLINE, launch_line, program, rankline, run, trace


def generate(folder, *shape):
    run([BUILD / "test" / "tools" / "generate", folder / "trace.rankline", *shape])


def convert_together(folder, processes, *flags, mpi="openmpi", status=0):
    return run(launch_line([RANKLINE, "convert", "--mpi", "--to", "paje", *flags], processes, mpi),
               folder, status=status)


def assert_same_as_serial(folder, processes, *flags, mpi="openmpi"):
    serial = rankline("convert", "-o", "serial.paje", *flags, cwd=folder)
    together = convert_together(folder, processes, "-o", "together.paje", *flags, mpi=mpi)
    assert (folder / "together.paje").read_bytes() == (folder / "serial.paje").read_bytes()
    assert together.stderr == serial.stderr


@pytest.mark.parametrize("mpi, processes, shape, flags", [
    ("openmpi", 3, [6, 60000], []),
    ("mpich", 2, [6, 60000, 2], ["--group", "host"]),
    ("openmpi", 2, [6, 60000], ["--ranks", "1-4", "--window", "2ms:500ms"]),
])
def test_many_chunks_make_the_same_file(tmp_path, mpi, processes, shape, flags):
    generate(tmp_path, *shape)
    assert_same_as_serial(tmp_path, processes, *flags, mpi=mpi)
    assert (tmp_path / "serial.paje").stat().st_size > 1 << 19


def test_a_missing_rank_is_noted_once(tmp_path):
    generate(tmp_path, 4, 20000)
    sorted((tmp_path / "trace.rankline").glob("*.events"))[-1].unlink()
    assert_same_as_serial(tmp_path, 2)
    assert "is missing" in (tmp_path / "together.paje").read_text()


def test_a_pause_found_on_the_way_makes_it_write_again(tmp_path):
    trace([program("paje_tour.c")], tmp_path, FORMAT="none")
    assert_same_as_serial(tmp_path, 2, "--group", "cpu", "--paje-fields", "location")


def test_a_compressed_output_is_refused_once_and_nothing_is_left(tmp_path):
    generate(tmp_path, 2, 100)
    result = convert_together(tmp_path, 2, "-o", "out.paje.gz", status=2)
    assert result.stderr.count("--mpi writes a plain file") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["trace.rankline"]
