"""Manual pages: rankline(1), and one for each command."""

import re

from .tables import Command, Flag, all_settings

OVERVIEW = """\
Rankline traces unmodified MPI programs, and says why a job is slow or stuck. A job that has \
libtrace.so in LD_PRELOAD leaves the recording trace.rankline and the Paje file trace.paje. \
TRACE is either of them, and defaults to trace.rankline."""
EXIT_STATUS = """\
0 if all is well, 1 for a finding (traces differ, a deadlock), 2 for bad usage or bad input. \
`rankline run` returns the status of the job."""


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)
    text = re.sub(r"[^\x00-\x7f]", lambda match: f"\\[u{ord(match[0]):04X}]", text)
    return re.sub(r"(?m)^\.", r"\\&.", text)


def paragraph(text: str) -> list[str]:
    if text.startswith(" "):
        return [".PP", ".EX", escaped(text), ".EE"]
    return [".PP", escaped(text)]


def item(term: str, meaning: str) -> list[str]:
    return [".TP", rf"\fB{escaped(term)}\fR", escaped(meaning)]


def section(title: str, parts: list[list[str]]) -> list[str]:
    return [f".SH {title}", *(line for part in parts for line in part)] if parts else []


def meaning_of(flag: Flag) -> str:
    return f"{flag.help} (default: {flag.default})" if flag.default else flag.help


def page(name: str, summary: str, version: str, sections: list[list[str]]) -> str:
    head = [f'.TH {name.upper()} 1 "" "{version}" "Rankline manual"', ".nh", ".ad l", ".SH NAME",
            escaped(f"{name} - {summary}")]
    return "\n".join(head + [line for each in sections for line in each]) + "\n"


def command_page(command: Command, version: str) -> str:
    return page(f"rankline-{command.name}", command.summary, version, [
        section("SYNOPSIS", [[escaped(command.usage)]]),
        section("DESCRIPTION", [paragraph(text) for text in command.paragraphs]),
        section("FLAGS", [item(flag.usage, flag.help) for flag in command.own_flags]),
        section("SETTINGS", [item(f"{flag.usage}, RANKLINE_{flag.variable}", meaning_of(flag))
                             for flag in command.settings]),
        section("SEE ALSO", [[".BR rankline (1)"]])])


def overview_page(commands: list[Command], version: str) -> str:
    variables = [item(f"RANKLINE_{flag.variable}", meaning_of(flag))
                 for flag in all_settings(commands)]
    return page("rankline", "trace MPI programs, and find why a job is slow or stuck", version, [
        section("SYNOPSIS", [["rankline COMMAND [flags] [TRACE]"]]),
        section("DESCRIPTION", [paragraph(OVERVIEW), paragraph(
            "  rankline run -- mpirun -np 4 ./app\n  rankline report")]),
        section("COMMANDS", [item(f"rankline-{command.name}(1)", command.summary)
                             for command in commands]),
        section("ENVIRONMENT", variables + [item("NO_COLOR", "if not empty, no colour is used")]),
        section("EXIT STATUS", [[escaped(EXIT_STATUS)]]),
        section("SEE ALSO", [["The full manual is in share/doc/rankline of the installation."]])])
