"""A small graph as Mermaid or DOT text. Labels stay text in both."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cpsparql.theory.diagnostics import InputError, did_you_mean, printable


class Edge(NamedTuple):
    tail: int
    head: int
    label: Sequence[str] = ()
    dashed: bool = False


@dataclass(frozen=True)
class Diagram:
    nodes: Sequence[Sequence[str]]  # the lines of each label
    edges: Sequence[Edge]


def _mermaid(diagram: Diagram) -> Iterator[str]:
    def label(lines: Sequence[str]) -> str:
        escaped = (re.sub(r"""[^\w .,:=()'-]""", lambda m: f"#{ord(m[0])};", printable(line)) for line in lines)
        return '"' + "<br>".join(escaped) + '"'

    yield "flowchart TD"
    yield from (f"  n{number}[{label(lines)}]" for number, lines in enumerate(diagram.nodes))
    for tail, head, lines, dashed in diagram.edges:
        yield f"  n{tail} {'-.->' if dashed else '-->'}{f'|{label(lines)}|' if lines else ''} n{head}"


def _dot(diagram: Diagram) -> Iterator[str]:
    def label(lines: Sequence[str]) -> str:
        escaped = (re.sub(r'["\\]', r"\\\g<0>", printable(line)).replace("&", "&amp;") for line in lines)
        return 'label="' + "\\n".join(escaped) + '"'

    yield "digraph {"
    yield "  node [shape=box];"
    yield from (f"  n{number} [{label(lines)}];" for number, lines in enumerate(diagram.nodes))
    for tail, head, lines, dashed in diagram.edges:
        attributes = ", ".join([label(lines)] * bool(lines) + ["style=dashed"] * dashed)
        yield f"  n{tail} -> n{head}{f' [{attributes}]' if attributes else ''};"
    yield "}"


WRITERS: dict[str, Callable[[Diagram], Iterator[str]]] = {"mermaid": _mermaid, "dot": _dot}


def write(diagram: Diagram, form: str) -> str:
    if form.lower() not in WRITERS:
        raise InputError(f"unknown format `{form}`", hint=did_you_mean(form, WRITERS, "use `mermaid` or `dot`"))
    return "\n".join(WRITERS[form.lower()](diagram)) + "\n"
