"""Reads the prototypes out of a preprocessed mpi.h."""

import re
from pathlib import Path

PROTOTYPE = re.compile(r"\bint\s+PMPI_(\w+)\s*\(([^()]*)\)")
TYPE_WORDS = {"char", "const", "int", "long", "unsigned", "void"}


def parameter_type(declaration: str) -> str:
    """`const int counts[]` gives `const int *`. The name may be missing."""
    words = re.findall(r"\w+|\*", re.sub(r"\[[^]]*]", "", declaration))
    if len(words) > 1 and words[-1] not in TYPE_WORDS | {"*"} and words[:-1] != ["const"]:
        words.pop()
    return " ".join(words + ["*"] * declaration.count("["))


def read_prototypes(path: Path) -> dict[str, list[str]]:
    """The parameter types of each function, by its name without MPI_."""
    return {
        name: [parameter_type(each) for each in parameters.split(",")
               if each.strip() not in ("void", "...", "")]
        for name, parameters in PROTOTYPE.findall(path.read_text(errors="replace"))
    }
