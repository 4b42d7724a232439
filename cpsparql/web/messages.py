"""The JSON that the page and the server exchange. Values and paths are spelled as in `.prefs`."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from cpsparql.syntax.requiring import Test
from cpsparql.theory.limits import VARIABLES
from cpsparql.web import limits


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Place(Message):
    """A stretch of a text, in code points."""

    name: str
    start: int
    end: int
    line: int
    column: int


class Problem(Message):
    reason: str
    hint: str = ""
    places: list[Place] = []
    rejected: bool = False
    """The theory was read, and its statements clash."""


class Start(Message):
    title: str
    text: str
    """The theory that the page first shows."""
    version: str


class Value(Message):
    text: str
    label: str = ""


class Condition(Message):
    variable: str
    values: list[Value] = Field(min_length=1)
    negated: bool = False


class Order(Message):
    kind: Literal["highest", "lowest", "around", "between"]
    low: str = ""
    high: str = ""


class Sentence(Message):
    variable: str
    chain: list[Annotated[list[Value], Field(min_length=1)]] = []
    order: Order | None = None
    """In place of a chain."""
    given: list[Condition] = []
    otherwise: bool = False
    irrespective: list[str] = []
    irrespective_of_all: bool = False


class Priority(Message):
    tiers: list[Annotated[list[str], Field(min_length=1)]] = Field(min_length=2)


class TieBreak(Message):
    path: str
    highest: bool
    label: str = ""
    dated: bool = False


class Variable(Message):
    name: str
    definition: str
    kind: Literal["listed", "yes/no", "ordered"]
    values: list[Value]
    """Those that the theory names."""
    used: bool
    dated: bool
    """It is ordered, and its values are dates."""


class Form(Message):
    where: str
    groups: list[str]
    """The SPARQL variables after `per`."""
    groupable: list[str]
    """The others that the requirements bind."""
    variables: list[Variable]
    statements: list[Sentence]
    priorities: list[Priority]
    tie_breaks: list[TieBreak]
    faulty: list[int]
    """The statements that the problem is about."""


class Node(Message):
    label: str
    clashing: bool


class Arrow(Message):
    tail: int
    head: int
    outweighs: bool = False
    """Otherwise the preference on the head depends on the tail."""
    conditions: list[str] = []
    clashing: bool


class Drawing(Message):
    nodes: list[Node]
    arrows: list[Arrow]


class Reading(Message):
    text: str
    form: Form | None = None
    """Absent if the text does not parse."""
    problem: Problem | None = None
    blank: bool = False
    """The only problem is that nothing is stated yet."""
    notes: list[str] = []
    drawing: Drawing | None = None
    circle: Drawing | None = None
    """The values of one variable, where they go round in a circle."""


class Theory(Message):
    text: str = Field(examples=["let country = dbo:country\nprefer country: dbr:France > dbr:United_Kingdom\n"])
    closed: bool = False


class Put(Message):
    do: Literal["put"]
    entry: Sentence | Priority | TieBreak
    index: int | None = None
    """Of the entry of the same kind that it replaces."""


class Remove(Message):
    do: Literal["remove"]
    kind: Literal["variable", "statement", "priority", "tie_break"]
    index: int


class Define(Message):
    do: Literal["define"]
    name: str
    path: str
    has: bool = False


class Rename(Message):
    do: Literal["rename"]
    name: str
    to: str


class Where(Message):
    do: Literal["where"]
    pattern: str


class Require(Message):
    do: Literal["require"]
    path: str
    test: Test
    value: str | None = None


class Per(Message):
    do: Literal["per"]
    groups: list[str]


class Declare(Message):
    """Gives an ordered variable a domain."""

    do: Literal["declare"]
    name: str
    low: str
    high: str
    step: str


class Domain(Message):
    definition: str
    """The variable's `let`, after the change."""
    change: Declare


class Domains(Message):
    domains: list[Domain]


Change = Annotated[Put | Remove | Define | Rename | Where | Require | Per | Declare, Field(discriminator="do")]


class Edit(Theory):
    changes: list[Change] = Field([], max_length=VARIABLES)


class Upload(Message):
    name: str
    """Its extension gives the format. No file is opened."""
    content: str


class Export(Theory):
    form: Literal["lite", "full", "query"]
    limit: int = Field(10, ge=0)


class Document(Message):
    text: str


class Search(Theory):
    find: str = Field("", max_length=200)


class ValueSearch(Search):
    variable: str | None = None
    path: str | None = None
    """In place of a variable."""


class Choice(Value):
    items: int
    path: str = ""
    """For a kind of item, the property that has it as a value."""


class Property(Choice):
    name: str
    """For a new variable."""
    kind: Literal["values", "number", "date"]
    examples: list[str]


class Choices(Message):
    choices: list[Choice]
    more: bool


class Properties(Message):
    choices: list[Property]
    more: bool
    examined: int
    """How many items were counted."""
    total: int


class Rank(Theory):
    limit: int = Field(10, ge=1, le=limits.SHOWN_ROWS)
    best: bool = False
    notes: bool = True
    """Say which listed values no item has, and the nearest that some item has. That takes longer."""


class Row(Message):
    item: str
    """As a term, which `/api/explain` takes."""
    label: str
    link: str | None
    """Only an http(s) IRI is one."""
    rank: int
    score: str
    """An integer of any size."""
    group: str
    values: dict[str, str]


class Ranking(Message):
    rows: list[Row]
    footer: str
    notes: list[str]
    notes_left_out: bool


class Explain(Theory):
    items: list[str] = Field(min_length=1, max_length=2)


class Explanation(Message):
    text: str
    verdict: str | None
    table: list[list[str]]
    """Of two items' values: the paragraph of the text that starts with a space."""
