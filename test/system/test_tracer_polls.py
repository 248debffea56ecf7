"""Folding of fruitless polls, and the threshold for computing states."""

import re
from collections import Counter

import pytest

from harness import MPIS, program, rankline
from tracer_jobs import run_traced

TESTS = ["MPI_Test", "MPI_Testany", "MPI_Testall", "MPI_Testsome"]
NO_GAP_COUNTS = "1000"  # seconds, so that a busy machine cannot break a run of polls


def run_polls(folder, cases, mpi="openmpi", **settings):
    return run_traced([program("cases_polls.c", mpi), *cases], folder, 1, mpi, **settings)


def polls_of(traced):
    """How many polls have states of their own, and the counts in each fold."""
    single, folds = Counter(), []
    for line in rankline("dump", "--polls", traced.recording).stdout.splitlines():
        if "folded polls" in line:
            folds.append(Counter())
        elif folded := re.search(r"(MPI_\w+) fruitless count=(\d+)", line):
            folds[-1][folded[1]] += int(folded[2])
        elif "fruitless" in line:
            single[re.search(r"MPI_\w+", line)[0]] += 1
    return single, folds


@pytest.mark.parametrize("mpi", MPIS)
def test_the_first_100_polls_are_states_and_the_rest_one_fold(mpi, tmp_path):
    traced = run_polls(tmp_path, ["one_function"], mpi, CPU_THRESHOLD=NO_GAP_COUNTS)
    assert polls_of(traced) == ({"MPI_Iprobe": 100}, [{"MPI_Iprobe": 900}])
    assert sum(state.depth == 1 for state in traced.paje.states) == 101
    assert traced.call_counts()["MPI_Iprobe"] == 1000


@pytest.mark.parametrize("mpi", MPIS)
def test_alternating_functions_fold_together_with_exact_counts(mpi, tmp_path):
    traced = run_polls(tmp_path, ["alternating_functions"], mpi, CPU_THRESHOLD=NO_GAP_COUNTS)
    assert polls_of(traced) == (dict.fromkeys(TESTS, 25), [dict.fromkeys(TESTS, 975)])
    assert traced.messages() == ["0:Send > 0:Wait tag=6 bytes=3"]


@pytest.mark.parametrize("setting,kept", [("0", 0), ("7", 7), ("999", 999), ("off", 1000)])
def test_fold_polls_applies_to_each_run_anew(setting, kept, tmp_path):
    traced = run_polls(tmp_path, ["two_runs"], CPU_THRESHOLD=NO_GAP_COUNTS, FOLD_POLLS=setting)
    single, folds = polls_of(traced)
    assert single["MPI_Iprobe"] == 2 * kept
    assert folds == ([{"MPI_Iprobe": 1000 - kept}] * 2 if kept < 1000 else [])


def test_counts_stay_exact_with_default_settings(tmp_path):
    counts = run_polls(tmp_path, []).call_counts()
    assert [counts[name] for name in ["MPI_Iprobe", *TESTS]] == [7000, 1000, 1000, 1000, 1000]


def test_a_move_to_another_cpu_starts_a_new_run(tmp_path):
    traced = run_polls(tmp_path, ["move"], CPU_THRESHOLD=NO_GAP_COUNTS)
    assert polls_of(traced) == ({"MPI_Iprobe": 200}, [{"MPI_Iprobe": 900}] * 2)


def test_computing_ends_a_fold(tmp_path):
    traced = run_polls(tmp_path, ["long_gap"], CPU_THRESHOLD="10ms")
    inside = [state for state in traced.paje.states if state.depth == 1]
    assert any(state.name == "computing" and state.end - state.start >= 0.0199
               for state in inside[1:-1])
    assert traced.call_counts()["MPI_Iprobe"] == 2000


@pytest.mark.parametrize("threshold", [1e-6, 0.01])
def test_a_gap_is_a_computing_state_exactly_when_it_reaches_the_threshold(threshold, tmp_path):
    traced = run_polls(tmp_path, ["long_gap"], CPU_THRESHOLD=threshold, FOLD_POLLS="off")
    polls = [state for state in traced.paje.states if state.name == "PMPI_Iprobe"]
    gaps = [(before.end, after.start) for before, after in zip(polls, polls[1:])
            if round((after.start - before.end) * 1e9) >= round(threshold * 1e9)]
    assert gaps == [(state.start, state.end) for state in traced.paje.states
                    if state.name == "computing" and polls[0].end <= state.start < polls[-1].start]
    assert (polls[999].end, polls[1000].start) in gaps
