"""The drawing of a theory, with its clash if it has one."""

from __future__ import annotations

from collections.abc import Callable

from cpsparql.explaining.pictures import clash_edges, theory_picture
from cpsparql.theory.check import Clash, Kind
from cpsparql.theory.core import Core
from cpsparql.theory.model import Value
from cpsparql.web.messages import Arrow, Drawing, Node


def drawing_of(core: Core, clash: Clash | None) -> Drawing:
    picture = theory_picture(core)
    edges = clash_edges(clash, picture) if clash else set()
    nodes = {edge.tail for edge in edges} or ({clash.cycle[0].rule.variable} if clash else set())
    return Drawing(
        nodes=[Node(label=lines[0], clashing=n in nodes) for n, lines in enumerate(picture.nodes)],
        arrows=[
            Arrow(tail=e.tail, head=e.head, outweighs=e.dashed, conditions=list(e.label[1:]), clashing=e in edges)
            for e in picture.edges
        ],
    )


def circle_of(core: Core, clash: Clash, label: Callable[[Value], str]) -> Drawing | None:
    if clash.kind is not Kind.VALUES:
        return None
    values, count = core.domains[clash.cycle[0].rule.variable].values, len(clash.cycle)
    return Drawing(
        nodes=[Node(label=label(values[link.tail]), clashing=True) for link in clash.cycle],
        arrows=[Arrow(tail=n, head=(n + 1) % count, clashing=True) for n in range(count)],
    )
