"""XML cannot hold all RDF, and Oxigraph writes it all the same."""

from __future__ import annotations

from xml.parsers import expat

from pyoxigraph import QueryResultsFormat, RdfFormat

from cpsparql.web.replies import RefusedError

XML = (QueryResultsFormat.XML, RdfFormat.RDF_XML)


class NotXmlError(RefusedError):
    def __init__(self) -> None:
        reason = "XML cannot hold this answer: it has a control character, or a property or class that is no XML name"
        super().__init__(406, reason, "accept another format, such as JSON or Turtle")


def well_formed(document: bytes) -> bytes:
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(document, True)
    except expat.ExpatError:
        raise NotXmlError from None
    return document.replace(b"\r", b"&#13;")  # A reader would turn it into a line feed.
