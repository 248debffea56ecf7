"""What the benchmarks share. Each is a module here with `measure(bench: Bench) -> list[Row]`."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence, Union

Command = Sequence[Union[str, int, Path]]


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    target: str = ""
    met: bool = True


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int
    output: str


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path
    repeats: int
    peers: dict[str, str] = field(default_factory=dict)

    @property
    def rankline(self) -> Path:
        return self.build / "rankline"

    @property
    def libtrace(self) -> Path:
        return self.build / "libtrace.so"

    def run(self, command: Command, **variables: str) -> Usage:
        """Runs a command in the scratch folder; `output` is its stdout and stderr."""
        env = dict(os.environ, OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader",
                   OMPI_MCA_oob_tcp_if_include="lo", **variables)
        if os.geteuid() == 0:
            env.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
        words = [str(word) for word in command]
        # A child of ours would start with Python's own peak memory, so GNU time stands between.
        with tempfile.NamedTemporaryFile("r") as peak:
            start = time.perf_counter()
            result = subprocess.run(["time", "-f", "%M", "-o", peak.name, *words], cwd=self.scratch,
                                    env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                    stderr=subprocess.STDOUT, text=True, errors="replace")
            seconds = time.perf_counter() - start
            if result.returncode:
                raise SystemExit(f"{' '.join(words)} failed:\n{result.stdout[-4000:]}")
            return Usage(seconds, int(peak.read()) * 1024, result.stdout)


def spread(values: Sequence[float], digits: int = 1) -> str:
    """The median, with the least and the greatest."""
    return (f"{statistics.median(values):.{digits}f} "
            f"({min(values):.{digits}f} to {max(values):.{digits}f})")
