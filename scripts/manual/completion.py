"""The tables that packaging/completion.bash works from."""

from typing import Callable

from .tables import Command


def flag_words(command: Command) -> list[str]:
    return [f"--{prefix}{flag.name}" for flag in command.flags
            for prefix in (("", "no-") if flag.negatable else ("",))]


def valued_words(command: Command) -> list[str]:
    valued = [flag for flag in command.flags if flag.value]
    return ([f"--{flag.name}" for flag in valued]
            + [f"-{flag.letter}" for flag in valued if flag.letter])


def by_command(name: str, commands: list[Command], words: Callable[[Command], list[str]]) -> str:
    cases = "".join(f"    {command.name}) printf '%s ' {' '.join(words(command))} ;;\n"
                    for command in commands)
    return f"{name}() {{\n    case $1 in\n{cases}    esac\n}}\n"


def completion_tables(commands: list[Command]) -> str:
    names = " ".join(command.name for command in commands)
    launchers = " ".join(command.name for command in commands if command.launches)
    return (f"_rankline_commands() {{ echo {names}; }}\n"
            f"_rankline_launchers() {{ echo {launchers}; }}\n"
            + by_command("_rankline_flags", commands, flag_words)
            + by_command("_rankline_valued", commands, valued_words))
