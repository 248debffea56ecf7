"""The commands, flags and settings, as the rankline command describes them."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Flag:
    name: str
    letter: str
    value: str
    help: str
    variable: str
    default: str

    @property
    def negatable(self) -> bool:
        return bool(self.variable and not self.value)

    @property
    def usage(self) -> str:
        short = f"-{self.letter}, " if self.letter else ""
        return f"{short}--{'[no-]' if self.negatable else ''}{self.name} {self.value}".strip()


@dataclass(frozen=True)
class Command:
    name: str
    operands: str
    summary: str
    description: str
    launches: bool
    flags: list[Flag]

    @property
    def usage(self) -> str:
        return f"rankline {self.name} [flags] {self.operands}".strip()

    @property
    def paragraphs(self) -> list[str]:
        """One that starts with a space is an example."""
        return self.description.strip("\n").split("\n\n")

    @property
    def settings(self) -> list[Flag]:
        return [flag for flag in self.flags if flag.variable]

    @property
    def own_flags(self) -> list[Flag]:
        return [flag for flag in self.flags if not flag.variable and flag.name != "help"]


def ask(rankline: Path, word: str) -> str:
    return subprocess.run([rankline.absolute(), word], check=True, stdout=subprocess.PIPE,
                          encoding="utf-8").stdout


def read_commands(rankline: Path) -> list[Command]:
    return [Command(flags=[Flag(**flag) for flag in command.pop("flags")], **command)
            for command in json.loads(ask(rankline, "describe"))]


def all_settings(commands: list[Command]) -> list[Flag]:
    return max((command.settings for command in commands), key=len)
