"""The stated limits. Past one of them the answer is a quick refusal."""

from cpsparql.theory.diagnostics import LimitError, Span

THEORY_BYTES = 20_000_000
TOKENS = 2_000_000  # words and marks of a theory, or of its SPARQL
VARIABLES = 200
STATEMENTS = 50_000
VALUES = 5_000  # listed values of one variable
DOMAIN_STEPS = 1_000_000  # of a declared domain
NESTING = 32  # brackets in a path or a pattern
PATTERN_PARTS = 500  # triples, operators and groups of one pattern; engines recurse on each
PATTERN_JOINS = 120  # its triples and groups alone; Oxigraph takes seconds to plan more
QUERY_DEPTH = 2_500  # parts that an engine recurses through, in a query that is run as it is
RDF_NESTING = 128  # of triple terms, of JSON, and of the definitions in a JSON-LD context
XML_NESTING = 2_000
ENTITY_BYTES = 1_000_000  # of all the entities that an XML file declares, once expanded
TERM_BYTES = 1 << 24  # of one IRI or literal; Oxigraph's parsers hold no more
CHECK_STEPS = 3_000_000  # conditions tested by the check
CIRCUIT_NODES = 100_000
CIRCUIT_STEPS = 2_500_000  # variables and conditional edges, summed over those nodes
OUTCOME_ROWS = 20_000_000  # outcomes of items held at one time
ANSWER_BYTES = 2_000_000_000  # of one answer from an endpoint
KEPT_BYTES = 256 << 20  # of lists that a catalogue keeps in memory
KEPT_TERMS = 30_000_000  # that it has numbered, before it starts afresh
INDEX_BYTES = 1 << 30  # of lists saved beside a store
TABLE_CHARACTERS = 1_000_000_000  # of a file of ratings
FEATURE_FACTS = 50_000_000  # about the items of a recommender
RECOMMENDED_ROWS = 50_000_000  # for all users at once
TITLES = 1_000_000  # to link
TITLE_CHARACTERS = 2_000
NAMES = 20_000_000  # labels and redirects that titles are compared with
EXPLAINED_ITEMS = 1_000  # of one list
DRAWN_OUTCOMES = 500
SURVEYED_ITEMS = 50_000  # whose properties `suggest` counts, unless told otherwise
LISTED_CHARACTERS = 100  # of a text that `suggest` and `learn` would list as a value
SWAPS = 200_000  # tried in the search for a chain, before the answer is "unknown"
LISTED_STEPS = 3_000  # of a declared domain, where its values are listed one by one
PLAIN_STATEMENTS = 20_000  # that a theory is lowered to, for a full graph
DERIVED_FACTS = 150_000  # that the rules add to a full graph
RULE_STEPS = 500_000  # pairs of facts that the rules try to join
ORDERED_OUTCOMES = 1_000_000  # rows of an ordering query
STORED_OUTCOMES = 100_000  # that a pipeline inserts
PAIRED_OUTCOMES = 2_048  # that are listed for the pairwise query


def passed(limit: int, what: str, span: Span | None = None, hint: str = "") -> LimitError:
    return LimitError(f"more than {limit:,} {what}, which is the limit", span, hint=hint)


def require(count: int, limit: int, what: str, span: Span | None = None, hint: str = "") -> None:
    if count > limit:
        raise passed(limit, what, span, hint)
