"""Runs the benchmarks and prints a Markdown table for each."""

import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

from .measuring import Bench


def main() -> None:
    modules = {info.name: importlib.import_module(f"{__package__}.{info.name}")
               for info in pkgutil.iter_modules([str(Path(__file__).parent)])
               if info.name != "__main__"}
    known = [name for name, module in modules.items() if hasattr(module, "measure")]
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--scratch", type=Path, help="where files are written; --build by default")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=LIBRARY",
                        help="another preload library to measure")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
    if not all("=" in peer for peer in arguments.peer):
        parser.error("a peer is given as NAME=LIBRARY")
    peers = dict(peer.split("=", 1) for peer in arguments.peer)
    build = arguments.build.resolve()
    parent = (arguments.scratch or build).resolve()
    if not parent.is_dir():
        parser.error(f"{parent} is not a folder")

    for name in arguments.names or known:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=parent) as scratch:
            rows = modules[name].measure(Bench(build, Path(scratch), arguments.repeats, peers))
        print(f"\n### {name}\n\n| what | measured | target |\n|---|---|---|")
        for row in rows:
            verdict = "" if row.met else " (**missed**)"
            print(f"| {row.what} | {row.measured} | {row.target}{verdict} |", flush=True)


main()
