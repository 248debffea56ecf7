"""Reads wrappers/functions.txt: what each recorded function means."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator

GROUP = re.compile(r"(\w+)(?:/(\w+))?([\w ]*):([\w ]*)(?:-> (\w+))?")
MEMBER = re.compile(r"(\w+)=(\d+)(\*?)(\+?)")


@dataclass(frozen=True)
class Function:
    id: int
    name: str
    role: str
    operation: str
    traits: tuple[str, ...]
    kinds: tuple[str, ...]
    observer: str

    @property
    def by_hand(self) -> bool:
        return self.observer == "by_hand"


def collective_forms(blocking: Function) -> list[Function]:
    return [
        blocking,
        replace(blocking, id=blocking.id + 2, name="I" + blocking.name.lower(),
                traits=blocking.traits + ("nonblocking",),
                kinds=blocking.kinds + ("new_request",)),
        replace(blocking, id=blocking.id + 4, name=blocking.name + "_init",
                traits=blocking.traits + ("persistent",),
                kinds=blocking.kinds + ("_", "new_request")),
    ]


def expand(group: Function, word: str) -> Iterator[Function]:
    member = MEMBER.fullmatch(word)
    if not member:
        raise ValueError(f"'{word}' is not Name=ID")
    name, number, large, forms = member.groups()
    first = replace(group, id=int(number), name=name)
    for function in collective_forms(first) if forms else [first]:
        yield function
        if large:
            yield replace(function, id=function.id + 1, name=function.name + "_c")


def parse_group(line: str) -> Function:
    group = GROUP.fullmatch(line)
    if not group:
        raise ValueError("expected ROLE TRAIT...: PARAMETER... -> OBSERVER")
    role, operation, traits, kinds, observer = group.groups()
    return Function(0, "", role, operation or "none", tuple(traits.split()),
                    tuple(kinds.split()), observer or "")


def read_table(path: Path) -> list[Function]:
    functions: dict[int, Function] = {}
    group = parse_group("other:")
    for number, line in enumerate(path.read_text().splitlines(), 1):
        try:
            if line.startswith(" "):
                for function in (each for word in line.split() for each in expand(group, word)):
                    if functions.setdefault(function.id, function) is not function:
                        raise ValueError(f"{function.name} has the id of "
                                         f"{functions[function.id].name}")
            elif line and not line.startswith("#"):
                group = parse_group(line)
        except ValueError as error:
            raise SystemExit(f"{path}:{number}: {error}") from None
    return list(functions.values())
