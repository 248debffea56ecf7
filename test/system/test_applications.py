"""Debian's LAMMPS and hpcc, unmodified, under the tracer."""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness import launch_line, read_paje, run, trace

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
MONITORING = {"OMPI_MCA_pml": "ob1,monitoring", "OMPI_MCA_pml_monitoring_enable": 2,
              "OMPI_MCA_pml_monitoring_enable_output": 3, "OMPI_MCA_pml_monitoring_filename": "P"}


def monitored(folder):
    """Open MPI's own count of the program's messages and bytes, for each pair of ranks."""
    rows = re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs",
                      "".join(path.read_text() for path in folder.glob("P.*.prof")), re.M)
    return {(f"rank-{source}", f"rank-{dest}"): (int(count), int(size))
            for source, dest, size, count in rows}


@pytest.mark.parametrize("ranks", [2, 4])
def test_lammps_has_its_own_results_and_open_mpis_count_of_links(tmp_path, ranks):
    (tmp_path / "in.melt").write_text(re.sub(r"(?m)^run\s+\d+", "run 100", MELT.read_text()))
    command = ["lmp", "-in", "in.melt", "-log", "none"]
    plain = run(launch_line(command, ranks), tmp_path, MONITORING).stdout
    traced = trace(command, tmp_path, ranks).stdout
    thermo = re.compile(r"^ *Step .*?^Loop time", re.M | re.S)
    assert thermo.search(traced)[0] == thermo.search(plain)[0]

    counts, sizes = Counter(), Counter()
    for link in read_paje(tmp_path / "trace.paje").links:
        assert link.start <= link.end
        counts[link.source, link.dest] += 1
        sizes[link.source, link.dest] += int(link.extra[0])
    assert len(counts) >= ranks
    assert {pair: (counts[pair], sizes[pair]) for pair in counts} == monitored(tmp_path)


def hpcc_results(folder):
    """What hpcc computed, without how fast."""
    summary = (folder / "hpccoutf.txt").read_text()
    (folder / "hpccoutf.txt").unlink()
    names = r"Success|HPL_\w*norm\w*|PTRANS_residual|\w+_Errors|MPIFFT_maxErr"
    return dict(re.findall(f"^({names})=(.*)", summary, re.M))


def test_hpcc_has_its_own_results_and_every_message_is_received(tmp_path):
    lines = HPCC_INPUT.read_text().splitlines()
    lines[5], lines[7], lines[10], lines[11] = "100 Ns", "20 NBs", "1 Ps", "2 Qs"
    (tmp_path / "hpccinf.txt").write_text("\n".join(lines) + "\n")
    run(launch_line(["hpcc"]), tmp_path)
    plain = hpcc_results(tmp_path)
    traced = trace(["hpcc"], tmp_path, FOLD_POLLS=1, CPU_THRESHOLD="1ms")
    assert plain["Success"] == "1" and len(plain) > 5
    assert hpcc_results(tmp_path) == plain
    assert "never received" not in traced.stderr and "no link" not in traced.stderr
    assert run(["pj_dump", "-q", tmp_path / "trace.paje"]).stdout == ""
