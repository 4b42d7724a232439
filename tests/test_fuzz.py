"""The fuzzers' targets still fit the code: each takes a good input, and refuses a bad one with a message."""

import pytest

from fuzz.targets import TARGETS, survives
from tests.support import EXAMPLES, ROOT

GOOD = {
    "prefs": (EXAMPLES / "giorgio.prefs").read_bytes(),
    "turtle": (EXAMPLES / "giorgio.ttl").read_bytes(),
    "sparql": (EXAMPLES / "films.rq").read_bytes(),
    "drafts": (EXAMPLES / "films.prefs").read_bytes(),
    "tables": (EXAMPLES / "ratings.csv").read_bytes(),
    "results": b'{"head": {"vars": ["a"]}, "results": {"bindings": [{"a": {"type": "literal", "value": "x"}}]}}',
    "model": (ROOT / "tests/saved/als.npz").read_bytes(),
}


@pytest.mark.parametrize("name", TARGETS)
def test_a_target(name):
    assert survives(name, GOOD[name]) is None and survives(name, b"\xff{")
