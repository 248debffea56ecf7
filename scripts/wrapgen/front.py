"""Writes the functions that libtrace.so exports: those of every MPI that it is built for."""

from .signature import Signature


def front_source(signatures: list[Signature]) -> str:
    lines = ['#include "preload/front/front.h"', ""]
    for name, count in {each.function.name: len(each.parameters) for each in signatures}.items():
        words = [f"word{at}" for at in range(count)]
        parameters = ", ".join(f"word {each}" for each in words) or "void"
        lines += [f"FRONT_ENTRY({prefix}_{name}, FN_{name}, AS_{prefix}, ({parameters}), "
                  f"({', '.join(words)}))" for prefix in ("MPI", "PMPI")]
    return "\n".join(lines) + "\n"
