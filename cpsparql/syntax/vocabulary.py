"""The terms in which Turtle states a theory: the thesis's two ontologies, and our own."""

LITE = "http://sisinflab.poliba.it/semanticweb/lod/ontologies/cpt_light.owl#"
FULL = "http://sisinflab.poliba.it/semanticweb/lod/ontologies/cpt_full.owl#"
OWN = "urn:cpsparql:terms#"
INDIVIDUALS = "urn:cpsparql:theory#"
FORMAT_VERSION = 1


def _terms(prefix: str, names: str) -> frozenset[str]:
    return frozenset(f"{prefix}:{name}" for name in names.split())


# `cpt:` stands for either of the thesis's namespaces, `cps:` for ours.
THESIS_PROPERTIES = _terms("cpt", "attribute value contains given prefer over irrespectiveOf variableDomain bound")
PROPERTIES = THESIS_PROPERTIES | _terms(
    "cps",
    "formatVersion item per where priority tier thenBy position variable name path pattern target member range "
    "low high step test anyOf noneOf continues otherwise irrespectiveOfAll order",
)
CLASSES = _terms("cpt", "Variable Value Condition Preference") | _terms("cps", "Theory")

# What the full ontology adds. It follows from the rest, so it is derived again and never read.
DERIVED_CLASSES = _terms("cpt", "InstanceOfRelativeImportance instanceOfRelativeImportance") | {"cps:Derived"}
DERIVED_PROPERTIES = _terms(
    "cpt", "moreImportantThan conditionallyMoreImportantThan hasCondition hasLessImportantVariable hasScore"
)
