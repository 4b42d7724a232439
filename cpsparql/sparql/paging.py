"""Which rows of a ranking are wanted."""

from __future__ import annotations

from operator import index

from cpsparql.theory.diagnostics import InputError

ALL_ROWS = 2**31 - 1  # the most that every engine reads in LIMIT and OFFSET


def window(limit: int | None, offset: int = 0) -> tuple[int | None, int]:
    """A checked limit, None for all, and offset."""
    limit, offset = index(limit or 0), index(offset)
    if limit < 0 or offset < 0:
        raise InputError("a limit and an offset cannot be negative", hint="a limit of 0 means all")
    return limit if 0 < limit <= ALL_ROWS else None, min(offset, ALL_ROWS)
