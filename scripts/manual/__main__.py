"""Makes the manual pages and the completion, or refreshes docs/, from the command's own tables."""

import argparse
from pathlib import Path

from .completion import completion_tables
from .markdown import commands_text, settings_text, with_made_part
from .roff import command_page, overview_page
from .tables import ask, read_commands

COMPLETION = Path(__file__).resolve().parents[2] / "packaging" / "completion.bash"


def write_pages(rankline: Path, folder: Path) -> None:
    commands = read_commands(rankline)
    version = ask(rankline, "--version").strip()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "rankline").write_text(completion_tables(commands) + "\n" + COMPLETION.read_text())
    for command in commands:
        (folder / f"rankline-{command.name}.1").write_text(command_page(command, version))
    (folder / "rankline.1").write_text(overview_page(commands, version))


def refresh_docs(rankline: Path, folder: Path) -> None:
    commands = read_commands(rankline)
    for name, text in ("commands", commands_text(commands)), ("settings", settings_text(commands)):
        page = folder / f"{name}.md"
        page.write_text(with_made_part(page.read_text("utf-8"), text), "utf-8")


def main() -> None:
    jobs = {"pages": write_pages, "docs": refresh_docs}
    parser = argparse.ArgumentParser(prog="manual", description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("rankline", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    jobs[arguments.job](arguments.rankline, arguments.folder)


main()
