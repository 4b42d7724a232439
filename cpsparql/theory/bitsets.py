"""Sets of small numbers as the bits of an integer, and graphs made of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence


def bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(members: Iterable[int]) -> int:
    mask = 0
    for member in members:
        mask |= 1 << member
    return mask


def union(masks: Iterable[int]) -> int:
    result = 0
    for mask in masks:
        result |= mask
    return result


def closure(successors: Sequence[int]) -> list[int]:
    """For each node, the nodes that a walk of one or more edges reaches."""
    reach = list(successors)
    order = postorder(successors)
    changed = True
    while changed:  # One pass settles an acyclic graph.
        changed = False
        for node in order:
            reached, pending = reach[node], successors[node]
            while pending:
                lowest = pending & -pending
                beyond = reach[lowest.bit_length() - 1]
                reached |= beyond
                # What a settled successor reaches needs no visit of its own.
                pending &= ~(lowest | (0 if beyond & (lowest | 1 << node) else beyond))
            changed |= reached != reach[node]
            reach[node] = reached
    return reach


def postorder(successors: Sequence[int]) -> list[int]:
    """Every node, after all that it reaches (cycles aside)."""
    order: list[int] = []
    unseen = (1 << len(successors)) - 1
    stack: list[int] = []
    while unseen or stack:
        ahead = successors[stack[-1]] & unseen if stack else unseen
        if ahead:
            lowest = ahead & -ahead
            unseen ^= lowest
            stack.append(lowest.bit_length() - 1)
        else:
            order.append(stack.pop())
    return order
