"""The reference tables of docs/commands.md and docs/settings.md."""

import re
import textwrap

from .tables import Command, all_settings

BEGIN = "<!-- Made by `make docs` from the tables in the source; edit those. -->"
END = "<!-- End of what `make docs` makes. -->"


def escaped(text: str) -> str:
    """Leaves `code` as it is."""
    return re.sub(r"`[^`]*`|([*<])", lambda match: f"\\{match[1]}" if match[1] else match[0], text)


def table(head: list[str], rows: list[list[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |"
                     for line in lines)


def command_section(command: Command) -> str:
    parts = [f"## {command.name}", f"`{command.usage}`"]
    parts += [f"```sh\n{textwrap.dedent(text)}\n```" if text.startswith(" ") else escaped(text)
              for text in command.paragraphs]
    if command.own_flags:
        parts.append(table(["flag", "meaning"],
                           [[f"`{flag.usage}`", escaped(flag.help)] for flag in command.own_flags]))
    if command.settings:
        flags = ", ".join(f"`--{flag.name}`" for flag in command.settings)
        parts.append(f"It takes these [settings](settings.md) as flags: {flags}.")
    return "\n\n".join(parts)


def commands_text(commands: list[Command]) -> str:
    overview = table(["command", "does"],
                     [[f"[{each.name}](#{each.name})", escaped(each.summary)] for each in commands])
    return "\n\n".join([overview, *map(command_section, commands)])


def settings_text(commands: list[Command]) -> str:
    later = {flag.name for command in commands if command.name == "convert"
             for flag in command.settings}
    return table(["`RANKLINE_…`", "flag", "default", "afterwards", "meaning"],
                 [[f"`{flag.variable}`", f"`{flag.usage}`", flag.default and f"`{flag.default}`",
                   "yes" if flag.name in later else "", escaped(flag.help)]
                  for flag in all_settings(commands)])


def with_made_part(page: str, text: str) -> str:
    return f"{page[:page.index(BEGIN)]}{BEGIN}\n\n{text}\n\n{page[page.index(END):]}"
