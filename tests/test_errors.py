"""Whole messages, as users see them. `UPDATE_SNAPSHOTS=1 pytest tests/test_errors.py` writes them anew."""

import os
import re
from pathlib import Path

import pytest

import cpsparql

SNAPSHOTS = Path(__file__).with_name("errors.txt")
CASES = re.findall(r"^=== (.*)\n((?:(?!---).*\n)*)---\n((?:(?!===).*\n)*)", SNAPSHOTS.read_text(), re.MULTILINE)


def message(name, text):
    form = "ttl" if name.startswith("Turtle") else "prefs"
    with pytest.raises(cpsparql.CpsparqlError) as caught:
        cpsparql.to_sparql(cpsparql.parse(text, form, f"my.{form}"))
    return f"{caught.type.__name__}\n{caught.value}\n\n"


if os.environ.get("UPDATE_SNAPSHOTS"):
    CASES = [(name, text, message(name, text)) for name, text, _ in CASES]
    SNAPSHOTS.write_text("".join(f"=== {name}\n{text}---\n{expected}" for name, text, expected in CASES))


@pytest.mark.parametrize(("name", "text", "expected"), CASES, ids=[name for name, _, _ in CASES])
def test_message(name, text, expected):
    assert message(name, text) == expected
