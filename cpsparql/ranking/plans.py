"""Choose where a ranking runs: inside an endpoint if one query can do it safely, and otherwise here."""

from __future__ import annotations

from cpsparql.ranking.lists import Lists
from cpsparql.ranking.local import rank_locally
from cpsparql.ranking.ranked import Ranked
from cpsparql.ranking.request import Request
from cpsparql.sources.source import PLAN


def rank(request: Request, lists: Lists) -> Ranked:
    plan = "read the values, and rank here"
    if engine := lists.source.engine:
        from cpsparql.ranking.remote import rank_remotely  # Only an endpoint needs the compiler.

        if not isinstance(answer := rank_remotely(request, lists.source, engine), str):
            return answer
        plan = f"fetch the values, and rank here, because {answer}"
    PLAN.info("# Plan: %s", plan)
    return rank_locally(request, lists, plan)
