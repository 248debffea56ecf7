"""The annotations of rankline.h for Python. They do nothing without the tracer.

    with rankline.iteration(), rankline.region("solve"):
        ...
"""

import ctypes
from contextlib import contextmanager
from functools import lru_cache
from typing import Callable, Iterator, Optional


@lru_cache(maxsize=None)
def _tracer(name: str) -> Callable[..., object]:
    function: Callable[..., object] = getattr(ctypes.CDLL(None), f"rankline_{name}", lambda *_: 0)
    return function


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace").replace(b"\0", b"\\0")


def iteration_in() -> None:
    _tracer("iteration_in")()


def iteration_out() -> None:
    _tracer("iteration_out")()


def region_in(name: str) -> None:
    _tracer("region_in")(_encoded(name))


def region_out() -> None:
    _tracer("region_out")()


def category(name: Optional[str]) -> None:
    """Labels the thread's later computing and messages; None ends the category."""
    _tracer("category")(_encoded(name or ""))


def migrate() -> None:
    _tracer("migrate")()


@contextmanager
def iteration() -> Iterator[None]:
    iteration_in()
    try:
        yield
    finally:
        iteration_out()


@contextmanager
def region(name: str) -> Iterator[None]:
    region_in(name)
    try:
        yield
    finally:
        region_out()
