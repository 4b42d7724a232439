"""The W3C formats of SPARQL results."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from math import isnan

from cpsparql.sources.table import Table, decode
from cpsparql.theory.diagnostics import CpsparqlError
from cpsparql.theory.terms import XSD, Blank, Iri, Term

_ROWS_AT_ONCE = 20_000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CSV_SPECIAL = re.compile('[",\r\n]')
_FORMULA = re.compile(r"[\t\r\n ]*(?:[=@]|[+-](?![0-9.,]*(?:[eE][+-]?[0-9]+)?$))")
_string = json.JSONEncoder(ensure_ascii=False).encode


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" + text if _FORMULA.match(text) else text


def float_cells(values: Iterable[float], rounded: bool = False) -> list[str]:
    """Nine digits tell any two single floats apart, and the exponent makes each an xsd:double. NaN is unbound."""
    spelling = "{:.4f}" if rounded else "{:.8e}"
    return ["" if isnan(value) else spelling.format(value) for value in values]


def _rows(table: Table, write: Callable[[str, Term], str]) -> Iterator[Iterable[tuple[str, ...]]]:
    """Batches of rows, with each distinct cell of a batch written once."""
    for start in range(0, len(table), _ROWS_AT_ONCE):
        columns = []
        for variable, column in zip(table.variables, table.columns, strict=True):
            cells = column[start : start + _ROWS_AT_ONCE]
            written = {cell: write(variable, decode(cell)) if cell else "" for cell in set(cells)}
            columns.append(map(written.__getitem__, cells))
        yield zip(*columns, strict=True)


def _tsv(table: Table) -> Iterator[str]:
    yield "\t".join(f"?{variable}" for variable in table.variables) + "\n"
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = zip(*(column[start : start + _ROWS_AT_ONCE] for column in table.columns), strict=True)
        yield "\n".join(map("\t".join, rows)) + "\n"


def _csv(table: Table) -> Iterator[str]:
    def field(_: str, term: Term) -> str:
        text = "_:" + term.value if isinstance(term, Blank) else term.value
        return '"' + text.replace('"', '""') + '"' if _CSV_SPECIAL.search(text) else text

    yield ",".join(table.variables) + "\r\n"
    for rows in _rows(table, field):
        yield "\r\n".join(map(",".join, rows)) + "\r\n"


def _parts(term: Term) -> tuple[str, str, str]:
    """A term's kind, and the name and value of its attribute if it has one."""
    if isinstance(term, Iri | Blank):
        return "uri" if isinstance(term, Iri) else "bnode", "", ""
    if term.language:
        return "literal", "xml:lang", term.language
    return ("literal", "", "") if term.datatype == XSD + "string" else ("literal", "datatype", term.datatype)


def _json(table: Table) -> Iterator[str]:
    def binding(variable: str, term: Term) -> str:
        kind, attribute, value = _parts(term)
        extra = f', "{attribute}": {_string(value)}' if attribute else ""
        return f'"{variable}": {{"type": "{kind}", "value": {_string(term.value)}{extra}}}'

    yield f'{{"head": {{"vars": {_string(list(table.variables))}}},\n"results": {{"bindings": ['
    for number, rows in enumerate(_rows(table, binding)):
        yield "," * bool(number) + ",".join("\n{" + ", ".join(filter(None, row)) + "}" for row in rows)
    yield "\n]}}\n"


def _xml(table: Table) -> Iterator[str]:
    def binding(variable: str, term: Term) -> str:
        kind, attribute, value = _parts(term)
        extra = f' {attribute}="{escape(value)}"' if attribute else ""
        text = escape(term.value, quote=False).replace("\r", "&#13;")
        return f'<binding name="{variable}"><{kind}{extra}>{text}</{kind}></binding>'

    for cell in {cell for column in table.columns for cell in column if cell[:1] == '"'}:
        if _NOT_XML.search(decode(cell).value):
            raise CpsparqlError(f"XML cannot hold the control character in {cell[:80]}", hint="use `--format json`")
    variables = "".join(f'<variable name="{variable}"/>' for variable in table.variables)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<sparql xmlns="http://www.w3.org/2005/sparql-results#">\n'
    yield f"<head>{variables}</head>\n<results>\n"
    for rows in _rows(table, binding):
        yield "".join(f"<result>{''.join(row)}</result>\n" for row in rows)
    yield "</results>\n</sparql>\n"


WRITERS: dict[str, Callable[[Table], Iterator[str]]] = {"csv": _csv, "tsv": _tsv, "json": _json, "xml": _xml}
