"""The commands of docs/walkthrough.md run as they stand, and find what it says they find."""

import json
import os
import re

import pytest

from harness import RANKLINE, ROOT, rankline, run

TEXT = (ROOT / "docs" / "walkthrough.md").read_text()


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkthrough")
    (folder / "examples").symlink_to(ROOT / "examples")
    script = "".join(re.findall(r"```sh\n(.*?)```", TEXT, re.DOTALL))
    path = f"{RANKLINE.parent}{os.pathsep}{os.environ['PATH']}"
    return folder, run(["sh", "-ec", script], folder, env={"PATH": path}).stdout


def report(session, name):
    return json.loads(rankline("report", name, "--json", cwd=session[0]).stdout)


def test_the_report_blames_the_rank_and_the_lines_that_the_text_shows(session):
    before = report(session, "before")
    finding, = (each for each in before["findings"]
                if (each["kind"], each["function"]) == ("late_sender", "MPI_Waitall"))
    assert finding["caused_by"] == 0
    assert f"MPI_Waitall at {finding['site']}, " in TEXT
    assert re.search("between .*:", finding["advice"])[0] in " ".join(TEXT.split())
    assert (before["iterations"]["source"], before["iterations"]["count"]) == ("detected", 100)
    assert (session[0] / "before.html").stat().st_size > 0


def test_the_fix_evens_out_the_load_and_keeps_the_result(session):
    first, second = re.findall("heat after .*", session[1])
    assert first == second
    before, after = (report(session, name)["efficiency"] for name in ("before", "after"))
    assert after["load_balance"] > before["load_balance"]
    assert re.search(rf"load balance +{before['load_balance']:.0%} +{after['load_balance']:.0%}",
                     session[1])
