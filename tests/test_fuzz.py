"""The fuzzers' targets still fit the code: each takes a good input, and refuses a bad one with a message."""

import io
import zipfile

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


def test_a_damaged_model_is_refused():
    """One seems to be encrypted, and the header of the other's array does not end."""
    encrypted, unended = bytearray(GOOD["model"]), io.BytesIO()
    encrypted[encrypted.index(b"PK\x01\x02") + 8] = 1
    with zipfile.ZipFile(unended, "w") as archive:
        archive.writestr("header.npy", b"\x93NUMPY\x01\x00\x03\x00{(\n")
    for content in (bytes(encrypted), unended.getvalue()):
        assert "is not a whole cpsparql model" in survives("model", content)
