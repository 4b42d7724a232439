"""The ways in which one IRI is percent-encoded. To RDF they are different IRIs."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

# What is left as it is: by DBpedia and browsers, by Wikipedia, by JavaScript, and by Python and old DBpedia.
_KEPT = ("!$&'()*+,;=@/:", "!$()*,;@/:", "!'()*/:", "/:", "")
_ESCAPE = re.compile("%[0-9A-F]{2}")


def decoded(iri: str) -> str:
    return unquote(iri, errors="surrogateescape")


def other_encodings(iri: str) -> list[str]:
    """Of the IRI's last part."""
    start = max(iri.rfind("/"), iri.rfind("#")) + 1
    head, name = iri[:start], decoded(iri[start:])
    found: dict[str, None] = {}
    for kept in _KEPT if not re.fullmatch(r"[\w.-]*", iri[start:], re.ASCII) else ():
        escaped = [quote(character, kept, errors="replace") for character in name]
        whole = "".join(escaped)
        letters = "".join(
            text if character.isascii() else character for character, text in zip(name, escaped, strict=True)
        )
        found |= dict.fromkeys((letters, whole, _ESCAPE.sub(lambda match: match[0].lower(), whole)))
    return [head + text for text in found if head + text != iri]
