"""Runs each file in test/tesh/ with the real tesh. A file finds the command in $RANKLINE, and
test/programs/NAME.c, compiled, as $PROGRAMS/NAME."""

import re

import pytest
from harness import RANKLINE, ROOT, program, run

FILES = sorted((ROOT / "test" / "tesh").glob("*.tesh"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_tesh_passes(path, tmp_path):
    names = re.findall(r"\$\{PROGRAMS\}/(\w+)", path.read_text())
    [folder] = {program(f"{name}.c").parent for name in names}
    result = run(["tesh", path], tmp_path, {"RANKLINE": RANKLINE, "PROGRAMS": folder})
    assert result.stdout.rstrip().endswith("OK")
