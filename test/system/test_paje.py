"""The Paje file of one real job, under each setting, as pj_dump reads it."""

import re

import pytest
from harness import PROGRAMS, program, rankline, read_paje, run, trace

ALL_LINKS = [1, 4, 5, 6]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    trace([program("paje_tour.c")], folder)
    return folder


def convert(job, *flags):
    rankline("convert", "--to", "paje", "-o", "view.paje", *flags, cwd=job)
    assert run(["pj_dump", "-q", job / "view.paje"]).stdout == ""
    return read_paje(job / "view.paje")


def tags(paje):
    return [int(link.key.split("_")[2]) for link in paje.links if link.type == "MPI_LINK"]


def named(paje, name, container="rank-0"):
    return [state for state in paje.states if (state.name, state.container) == (name, container)]


def test_the_file_is_sorted_and_has_smpis_definitions_and_colours(job):
    text = (job / "trace.paje").read_text()
    assert re.findall(r"^%EventDef Paje\w+ (\d+)$", text, re.M) == [str(n) for n in range(18)]
    assert "0 1 0 MPI\n2 2 1 MPI_STATE\n4 3 0 1 1 MPI_LINK\n4 4 0 1 1 MIGRATE_LINK\n" in text
    colours = dict(re.findall(r'^5 \d+ 2 (\w+) "(.*)"$', text, re.M))
    names = ("PMPI_Send", "PMPI_Init_thread", "PMPI_Iprobe", "sleeping")
    assert [colours[name] for name in names] == ["0 0 1", "0 1 0", "0.5 0.5 0.5", "0 0.5 0.5"]
    times = re.findall(r"^(?:[67]|1\d) (\S+) ", text, re.M)
    assert all(re.fullmatch(r"\d+\.\d{9}", time) for time in times)
    assert times == sorted(times, key=float)


def test_links_join_the_right_calls_and_skip_a_pause_at_either_end(job):
    paje = read_paje(job / "trace.paje")
    assert [(link.key, link.extra) for link in paje.links] == \
        [(f"0_1_{tag}_{tag}", [str(10 * tag)]) for tag in ALL_LINKS]
    sends, receives = named(paje, "PMPI_Send"), named(paje, "PMPI_Recv", "rank-1")
    assert [state.extra for state in sends] == [["10"], ["30"], ["40"], ["60"]]
    assert [state.extra for state in receives] == [["10"], ["20"], ["40"], ["60"]]
    assert (paje.links[1].start, paje.links[1].end) == (sends[2].start, receives[2].end)
    assert (paje.links[2].source, paje.links[2].dest) == ("rank-0-thread-1", "rank-1-thread-1")


def test_users_names_stay_text_and_nest(job):
    paje = read_paje(job / "trace.paje")
    assert [named(paje, name)[0].depth
            for name in ("iteration", "a 'b' #c 13 0 2 1", "6 ", "PMPI_Send", "sleeping")] \
        == [0, 1, 1, 2, 2]
    assert float(named(paje, "sleeping")[0].extra[0]) >= 0.02
    category, = named(paje, "halo cells")
    assert category.type == "CATEGORY"
    assert paje.links[0].start < category.start <= paje.links[1].start


def test_folded_polls_are_counted_exactly(job):
    folds = re.findall(r"^# fold PMPI_Iprobe (\d+) \d+$", (job / "trace.paje").read_text(), re.M)
    states = [state for state in read_paje(job / "trace.paje").states
              if state.name == "PMPI_Iprobe"]
    assert len(states) - len(folds) + sum(map(int, folds)) == 2 * 5000


def test_a_move_is_marked_and_makes_the_container_anew_under_its_cpu(job):
    paje = convert(job, "--group", "cpu")
    move, = [link for link in paje.links if link.type == "MIGRATE_LINK"]
    assert (move.source, move.dest, move.end) == ("rank-0", "rank-0", move.start)
    assert tags(paje) == ALL_LINKS
    before, after = named(paje, "moving")
    assert before.end == after.start == move.start
    assert [(state.container, state.name) for state in paje.states
            if state.type == "MIGRATE_STATE" and state.container == "rank-0"] \
        == [("rank-0", "moved"), ("rank-0", "migrate")]
    parents = re.findall(r"^Container, (\S+), MPI, .*, rank-0$",
                         run(["pj_dump", job / "view.paje"]).stdout, re.M)
    assert len(set(parents)) == 2 and all("-cpu-" in parent for parent in parents)


@pytest.mark.parametrize("group, levels", [("none", 0), ("host", 1), ("numa", 2)])
def test_a_move_within_a_group_keeps_the_container(job, group, levels):
    paje = convert(job, "--group", group)
    assert len(paje.containers) == 1 + levels + 4
    assert tags(paje) == ALL_LINKS and len(paje.links) == len(ALL_LINKS)
    assert len(named(paje, "moved")) == 1


def test_hidden_functions_keep_their_links(job):
    paje = convert(job, "--include", "recv,barrier,send", "--exclude", "MPI_S*",
                   "--computing=off", "--sleeping=off")
    names = {state.name for state in paje.states}
    assert {name for name in names if name.startswith("PMPI")} == {"PMPI_Recv", "PMPI_Barrier"}
    assert not names & {"computing", "sleeping"}
    assert tags(paje) == ALL_LINKS


def test_start_off_shows_nothing_before_pcontrol(job):
    paje = convert(job, "--start=off")
    assert tags(paje) == [4, 5, 6]
    assert not named(paje, "PMPI_Init_thread") and not named(paje, "iteration")


def test_ranks_and_window_leave_states_and_links_consistent(job):
    paje = convert(job, "--ranks", "1")
    assert sorted(paje.containers) == ["0", "rank-1", "rank-1-thread-1"] and not paje.links

    whole = read_paje(job / "trace.paje")
    start, end = named(whole, "sleeping")[0].start + 0.01, whole.links[3].end - 1e-9
    paje = convert(job, "--window", f"{start:.9f}:{end:.9f}")
    assert tags(paje) == [4, 5]
    assert named(paje, "iteration")[0].start == pytest.approx(start, abs=1e-10)
    assert max(state.end for state in paje.states) == pytest.approx(end, abs=1e-10)


@pytest.mark.parametrize("precision, pattern", [(0, r"\d+"), (4, r"\d+\.\d{4}")])
def test_precision_sets_the_decimals(job, precision, pattern):
    assert sorted(tags(convert(job, "--precision", precision))) == ALL_LINKS
    times = re.findall(r"^1[2356] (\S+) ", (job / "view.paje").read_text(), re.M)
    assert times and all(re.fullmatch(pattern, time) for time in times)


def test_fields_are_those_asked_for(job):
    lines = (PROGRAMS / "paje_tour.c").read_text().splitlines()
    line = str(1 + next(n for n, text in enumerate(lines) if "/* SEND */" in text))
    for fields, extra in [("none", []), ("location", ["paje_tour.c", line]),
                          ("size,location", ["10", "paje_tour.c", line])]:
        paje = convert(job, "--paje-fields", fields, "--group", "cpu")
        assert named(paje, "PMPI_Send")[0].extra == extra


def test_computing_is_sized_in_flops(job):
    paje = convert(job, "--host-speed", "2Gf")
    longest = max(named(paje, "computing"), key=lambda state: state.end - state.start)
    assert int(longest.extra[0]) == round((longest.end - longest.start) * 2e9)
